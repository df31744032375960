"""Keeping history: what a conversation adds, what must stay out, and the vectors that follow."""
