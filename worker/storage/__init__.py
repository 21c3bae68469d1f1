"""Datasets, results and models."""
