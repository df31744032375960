"""Moving rows to a file, to another store, to another project, or to another embedding model."""
