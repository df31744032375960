"""`memline serve`: the HTTP API and the review page, as a thin door onto `Memline`."""
