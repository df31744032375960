"""Forgetting, within a transaction. Intake needs it too, for what a user takes off the record."""
