"""Entities and documents: what a user loads on purpose, beside what memline learns."""
