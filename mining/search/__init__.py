"""The mining spec, and running it on the engine."""
