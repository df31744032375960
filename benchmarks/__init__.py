"""Scripts that measure memline. Run one as `python -m benchmarks.NAME`."""
