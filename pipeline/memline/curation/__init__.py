"""What a person can do to their memories: correct, forget, export and move them."""
