"""The data model: items, sequences, patterns, games and filters."""
