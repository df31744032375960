"""What running the service records: spend, measures, heartbeats and maintenance jobs."""
