"""The rules that keep a store small, and the jobs that run them."""
