"""Finding memories: a per-user index in memory, and the ranking of what it finds."""
