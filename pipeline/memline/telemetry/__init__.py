"""Logs and measurements. Neither ever holds what someone wrote."""
