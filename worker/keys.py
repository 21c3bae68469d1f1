"""The prefix of every Redis key, which lets other programs share the server."""

KEY_PREFIX = "stratmine:"
