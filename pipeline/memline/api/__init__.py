"""The methods of `Memline`, one module for each kind of work."""
