"""Patterns, results and datasets as files."""
