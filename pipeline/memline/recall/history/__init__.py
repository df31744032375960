"""Searching history."""
