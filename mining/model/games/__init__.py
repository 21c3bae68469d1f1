"""Raw games: stored once, then filtered and encoded for each analysis."""
