"""The analysis `imbalances`."""
