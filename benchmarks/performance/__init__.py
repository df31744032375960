"""memline beside mem0: `python -m benchmarks.performance`. docs/performance.md has the method."""
