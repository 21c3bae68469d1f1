"""Records, their validation, and their serialization."""
