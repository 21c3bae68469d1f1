"""Clustering of build orders into named openings."""
