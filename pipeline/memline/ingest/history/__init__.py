"""Keeping history: what a conversation adds to it, and the vectors that follow."""
