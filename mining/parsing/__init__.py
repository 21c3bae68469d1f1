"""Numbers, times and dates, parsed from text."""
