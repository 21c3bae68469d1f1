"""English sentences, rendered from structured results."""
