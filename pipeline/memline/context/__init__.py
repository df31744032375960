"""Putting memory into a prompt: gather lines, fit them to a budget, and lay them out."""
