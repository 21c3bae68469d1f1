"""Games from tables. `formats.py` has each way from bytes to a `Table`, and `games.py` goes on."""
