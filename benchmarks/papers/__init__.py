"""Reproduces the two papers. From the repository: `PYTHONPATH=benchmarks python -m papers`."""
