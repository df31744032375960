"""A user's projects: which there are, what leads to each, and moving one into another."""
