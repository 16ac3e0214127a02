"""Benchmarks: `./run python -m benchmarks --help`. docs/performance.md has the figures and the method."""
