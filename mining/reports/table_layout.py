"""Tables as lines of aligned monospaced text."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

import wcwidth

from mining.reports.model import Column, Table

_COLUMN_GAP = "  "
_MIN_WRAPPED_WIDTH = 22


def format_table_lines(table: Table, max_width: int, escape: Callable[[str], str]) -> list[str]:
    """Return the header, a rule and the rows of `table`, with `escape` applied to each cell.

    Headers and text cells wrap at spaces to approach `max_width`. Numbers and words are not split.
    """
    headers = [escape(column.header) for column in table.columns]
    rows = [list(map(escape, row)) for row in table.rows]
    cells_by_column = list(zip(*rows, strict=True))
    widths = _choose_widths(table.columns, headers, cells_by_column, max_width)
    header_lines = [
        list(map(str.strip, lines)) for lines in map(_wrap_cell, headers, widths, strict=True)
    ]
    height = max(map(len, header_lines))
    header_lines = [[""] * (height - len(lines)) + lines for lines in header_lines]
    wrapped_rows = [list(map(_wrap_cell, row, widths, strict=True)) for row in rows]
    widths = [
        max(wcwidth.width(line) for lines in cells for line in lines)
        for cells in zip(header_lines, *wrapped_rows, strict=True)
    ]
    rule = [["-" * width] for width in widths]
    return [
        line
        for cells in (header_lines, rule, *wrapped_rows)
        for line in _align_row(table.columns, cells, widths)
    ]


def _choose_widths(
    columns: Sequence[Column],
    headers: list[str],
    cells_by_column: Sequence[Sequence[str]],
    max_width: int,
) -> list[int]:
    """Return each column's width. If they exceed `max_width`, headers wrap first, then text."""
    cell_widths = [max(map(wcwidth.width, cells)) for cells in cells_by_column]
    widths = list(map(max, cell_widths, map(wcwidth.width, headers), strict=True))
    available_width = max_width - len(_COLUMN_GAP) * (len(columns) - 1)
    if sum(widths) <= available_width:
        return widths
    word_widths = [max(map(wcwidth.width, header.split()), default=0) for header in headers]
    widths = list(map(max, cell_widths, word_widths, strict=True))
    text_indices = [index for index, column in enumerate(columns) if not column.is_numeric]
    while text_indices and sum(widths) > available_width:
        widest = max(text_indices, key=widths.__getitem__)
        if widths[widest] <= _MIN_WRAPPED_WIDTH:
            break
        widths[widest] = min(widths[widest] - 1, available_width)
    return widths


def _wrap_cell(text: str, width: int) -> list[str]:
    """Split `text` at spaces into lines of `width`. Continuation lines are indented."""
    if wcwidth.width(text) <= width:
        return [text]
    return textwrap.wrap(
        text, width, subsequent_indent=" ", break_long_words=False, break_on_hyphens=False
    )


def _align_row(
    columns: Sequence[Column], cells: list[list[str]], widths: list[int]
) -> Iterator[str]:
    """Yield the lines of one row, whose `cells` each have a list of lines."""
    for texts in zip_longest(*cells, fillvalue=""):
        yield _COLUMN_GAP.join(
            (wcwidth.rjust if column.is_numeric else wcwidth.ljust)(text, width)
            for column, text, width in zip(columns, texts, widths, strict=True)
        ).rstrip()
