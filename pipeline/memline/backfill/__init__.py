"""Importing a history: estimate it, publish it as one run, and account for every conversation."""
