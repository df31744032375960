"""Typed records and pure functions: events, memories, the timeline, and what the stages pass on."""
