"""The analyses of a game in progress, `predict` and `recommendations`, and their models."""
