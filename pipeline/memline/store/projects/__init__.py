"""A user's projects: which there are, and what leads to each."""
