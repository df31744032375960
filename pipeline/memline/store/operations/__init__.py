"""What running the service records: measures, heartbeats and maintenance jobs."""
