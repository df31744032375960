"""Metrics, heartbeats and checks. They meet in the store, so they hold across processes and machines."""
