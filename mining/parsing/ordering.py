"""Natural sort order."""

import re

_DIGITS = re.compile(r"\d+")
PADDED_DIGIT_COUNT = 24


def compute_natural_key(text: str) -> tuple[str, str]:
    """Return a sort key that compares runs of digits by value, so that g2 precedes g10."""
    return _DIGITS.sub(lambda digits: digits[0].rjust(PADDED_DIGIT_COUNT, "0"), text), text
