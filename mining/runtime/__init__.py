"""Errors, resource limits, progress, and the arrays and structs that the engine exchanges."""
