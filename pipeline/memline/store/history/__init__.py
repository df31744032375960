"""History in the store: writing messages, reading them, and the index and vectors of their excerpts."""
