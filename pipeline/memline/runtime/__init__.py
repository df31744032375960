"""What one process works with: the store, the models, the back end and the broker."""
