"""A dataset's summary."""
