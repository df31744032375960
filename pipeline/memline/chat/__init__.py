"""A conversation with Claude that uses memory and adds to it."""
