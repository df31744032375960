"""Moving rows to a file, to another store, or to another embedding model."""
