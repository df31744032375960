"""Long-term memory for Claude."""
