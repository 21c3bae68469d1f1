"""Reversible escaping of CSV cells that a spreadsheet would evaluate as formulas."""

import re

# A leading apostrophe is escaped too, so that unescaping is unambiguous.
_UNSAFE_PREFIX = re.compile(r"\s*[=+\-@]| *[\t\r']")


def escape_formula(cell: str) -> str:
    """Prefix an apostrophe if `cell` starts like a formula, or with a tab, CR or apostrophe."""
    return f"'{cell}" if _UNSAFE_PREFIX.match(cell) else cell


def unescape_formula(cell: str) -> str:
    """Invert `escape_formula`. An apostrophe that it would not have added is kept."""
    return cell[1:] if cell[:1] == "'" and _UNSAFE_PREFIX.match(cell, 1) else cell
