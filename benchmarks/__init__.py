"""Measurements. Run `python -m benchmarks --help`."""
