import pytest


@pytest.fixture
def monitored(database, claude, clock, open_memline):
    """Opens clients of one store that record metrics, and store them only when scraped or closed."""
    return lambda **settings: open_memline(
        **{"clock": clock, "record_metrics": True, "monitor_seconds": 3600} | settings
    )
