"""Removing what was forgotten, and keeping it from coming back."""
