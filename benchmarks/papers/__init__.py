"""Reproduces the two papers. From the repository: `python -m benchmarks.papers`."""
