"""Detection of a table's header among its first rows, whatever the columns are called."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice, pairwise

from mining.model.games.column_names import infer_time_unit
from mining.runtime.errors import create_data_error
from mining.runtime.limits import MAX_COLUMNS

MAX_ROWS_ABOVE_HEADER = 50
SAMPLE_ROW_COUNT = MAX_ROWS_ABOVE_HEADER + 60
DELIMITERS = ",\t;|"
LINE = re.compile(rb"([^\r\n]*)(?:\r\n|\r|\n|$)")
_MAX_SAMPLE_LINES, _MAX_COMPARED_COLUMNS = 2000, 200
_NUMBER_OR_DATE = re.compile(r"[-+]?[.,]?\d[-+\d.,:/ %TZeE]*|true|false", re.IGNORECASE)
_MISSING_WORDS = {"", "na", "n/a", "nan", "null", "none", "?", "-", "\\n"}
_UNIT = re.compile(
    r"s|secs?|seconds|pts?|points|goals|elo|mmr|count|number|no\.?|utc|[%#]"
    r"|[ymdhs]+([-/.: ][ymdhs]+)+",
    re.IGNORECASE,
)
_BRACKETED_UNIT = re.compile(r"[(\[][^\d,'\"]{1,20}[)\]]")
_SCALED_TIME_UNIT = re.compile(
    r"ms|msec|milliseconds|m|mins?|minutes|h|hours|turns?|frames|ticks", re.IGNORECASE
)
_DURATION_TITLE = re.compile("duration|length", re.IGNORECASE)
# Fewer increasing integers may be data by chance.
_MIN_CONSECUTIVE_TITLES, _MIN_INCREASING_TITLES = 3, 8

Row = list[str]
# Returns how many of the columns that a mapping needs are absent from some titles.
UnmatchedCounter = Callable[[list[str]], int]


@dataclass(frozen=True)
class DetectedHeader:
    """A table's `titles`, and the index of its first row of data among the sampled rows."""

    titles: list[str]
    body_index: int
    # Whether the file has no header, so that the titles are `column1`, `column2`…
    is_generated: bool = False
    # Whether a row of units lies between the header and `body_index`.
    has_units_row: bool = False

    @property
    def header_index(self) -> int:
        """The index of the header's row, or `body_index` if the titles are generated."""
        return self.body_index - (not self.is_generated) - self.has_units_row


def detect_header(rows: list[Row], count_unmatched: UnmatchedCounter) -> DetectedHeader:
    """Return the header of a table that starts with `rows`, whose cells are stripped.

    A row of units directly below the header is not part of the body.
    """
    header = _find_title_row(rows, count_unmatched)
    if header.is_generated or not _is_units_row(header.titles, rows[header.body_index :]):
        return header
    return DetectedHeader(header.titles, header.body_index + 1, has_units_row=True)


def _is_units_row(titles: list[str], body: list[Row]) -> bool:
    """Return whether `body[0]` has only units, and at least one is above numbers or dates."""
    is_above_numbers = False
    for index, (title, cell) in enumerate(zip(titles, body[0] if body else [], strict=False)):
        if not cell:
            continue
        below = [row[index] for row in body[1:] if index < len(row)]
        below = [other for other in below if other.lower() not in _MISSING_WORDS]
        is_numeric = 2 * sum(map(_is_number_or_date, below)) > len(below)
        is_above_numbers |= is_numeric
        unit = cell.strip("()[]")
        if is_numeric and _SCALED_TIME_UNIT.fullmatch(unit):
            # Skipping the only statement of a time's unit would rescale it silently.
            if not (infer_time_unit(title) or _DURATION_TITLE.search(title)):
                return False
        elif _BRACKETED_UNIT.fullmatch(cell):
            if any(other.startswith(cell[0]) for other in below):
                return False
        elif cell != "-" and not (is_numeric and _UNIT.fullmatch(cell)):
            return False
    return is_above_numbers


def _find_title_row(rows: list[Row], count_unmatched: UnmatchedCounter) -> DetectedHeader:
    """Choose by the structure of `rows`, unless another row has more of the required columns."""
    best = _detect_header_by_structure(rows)
    if not (unmatched_count := count_unmatched(best.titles)):
        return best
    for index, row in enumerate(rows[:MAX_ROWS_ABOVE_HEADER]):
        sample = list(filter(None, row[:_MAX_COMPARED_COLUMNS]))
        if 2 * sum(map(_is_number_or_date, sample)) >= len(sample):
            continue
        titles = make_titles_unique(row)
        if not (count := count_unmatched(titles)):
            return DetectedHeader(titles, index + 1)
        # One matching cell, such as "move", may be data.
        if count + 1 < unmatched_count:
            best, unmatched_count = DetectedHeader(titles, index + 1), count
    generated = _generate_header(rows, max(0, best.body_index - (not best.is_generated)))
    return best if count_unmatched(generated.titles) else generated


def check_column_count(column_count: int, location: str) -> None:
    """Raise InvalidData at `location` if `column_count` exceeds MAX_COLUMNS."""
    if column_count > MAX_COLUMNS:
        raise create_data_error(location, f"a table has at most {MAX_COLUMNS:,} columns")


def make_titles_unique(titles: Iterable[str]) -> list[str]:
    """Append `_2`, `_3`… to repeated `titles`. A blank title stays blank, and so is ignored."""
    titles = list(titles)
    used, occurrences, unique_titles = set(titles), Counter[str](), []
    for title in titles:
        occurrences[title] += 1
        if title and occurrences[title] > 1:
            while f"{title}_{occurrences[title]}" in used:
                occurrences[title] += 1
            used.add(title := f"{title}_{occurrences[title]}")
        unique_titles.append(title)
    return unique_titles


def split_sample_rows(text: bytes, delimiter: str) -> tuple[list[Row], list[int]]:
    """Split the first rows of the CSV `text`. Also return each row's start and the last's end."""
    matches = [m for m in islice(LINE.finditer(text), _MAX_SAMPLE_LINES) if m[0]]
    lines = [match[0].decode(errors="replace") for match in matches]
    rows: list[Row] = []
    offsets, line_index = [0], 0
    while line_index < len(lines) and len(rows) < SAMPLE_ROW_COUNT:
        remaining = islice(lines, line_index, None)
        reader = csv.reader(remaining, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells, line_count = next(reader), reader.line_num
        except csv.Error:  # A stray quote, which the reader of the whole file reports.
            cells, line_count = _split_line(lines[line_index], delimiter), 1
        line_index += line_count
        rows.append(list(map(str.strip, cells)))
        offsets.append(matches[line_index - 1].end())
    return rows, offsets


def _split_line(line: str, delimiter: str) -> Row:
    """Split one `line`, whose quotes may be unbalanced."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return line.split(delimiter)


def measure_regularity(rows: list[Row]) -> tuple[int, int]:
    """Return how many `rows` have the most common width above 1, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(row))
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _detect_header_by_structure(rows: list[Row]) -> DetectedHeader:
    """Return the first row that is as wide as the table, unless it looks like the rows below it."""
    if not (indices := [index for index, row in enumerate(rows) if any(row)]):
        return DetectedHeader([], len(rows))
    width = measure_regularity(rows)[1]
    filled = {index: sum(map(bool, rows[index])) for index in indices}
    regular = [index for index in indices if len(rows[index]) == width] or indices
    max_filled = max(filled[index] for index in regular)
    # A spreadsheet pads the title rows above its header with empty cells.
    start, *below = (index for index in regular if 2 * filled[index] > max_filled)
    if below and filled[below[0]] > filled[start] + 1 and _score_header(rows, below[0]) > 1:
        start = below[0]
    rating = _score_header(rows, start)
    above = max((index for index in indices if index < start), default=start)
    # A header may lack some titles, or have one cell too few.
    is_ragged = above + 1 == start and abs(len(rows[above]) - width) == 1
    is_uncertain = not rating or (rating == 1 and is_ragged)
    if is_uncertain and above < start and filled[above] > 1 and _score_header(rows, above):
        return DetectedHeader(_repair_titles(rows[above], rows[start:]), above + 1)
    if rating:
        return DetectedHeader(make_titles_unique(rows[start]), start + 1)
    return _generate_header(rows, regular[0] if filled[regular[0]] > 1 else start)


def _generate_header(rows: list[Row], body_index: int) -> DetectedHeader:
    """Return the titles of a table without a header, whose first row is at `body_index`."""
    width = len(rows[body_index]) if body_index < len(rows) else 0
    return DetectedHeader([f"column{n}" for n in range(1, width + 1)], body_index, True)


def _repair_titles(titles: Row, body: list[Row]) -> list[str]:
    """Add a blank title for R's row numbers, or for a final delimiter in the rows of `body`."""
    body = list(filter(any, body))
    if all(len(row) == len(titles) + 1 for row in body):
        if not any(row[-1] for row in body):
            titles = [*titles, ""]
        elif len(body) > 2 and all(row[0] == str(n) for n, row in enumerate(body, 1)):
            titles = ["", *titles]
    return make_titles_unique(titles)


def _score_header(rows: list[Row], index: int) -> int:
    """Compare `rows[index]` with the rows below it.

    Returns 2 if it has words above numbers, 1 if it merely has no sign of data, and 0 for data.
    """
    row = rows[index]
    body = [other for other in rows[index + 1 :] if other != row and any(other)]
    word_count = number_count = repeat_count = cell_count = 0
    for column, cell in enumerate(row[:_MAX_COMPARED_COLUMNS]):
        if cell.lower() in _MISSING_WORDS:
            continue
        cells = [other[column] for other in body if column < len(other)]
        cells = [other for other in cells if other.lower() not in _MISSING_WORDS]
        cell_count += 1
        repeat_count += cell in cells
        if _is_number_or_date(cell):
            number_count += 1
        elif cell not in cells:
            word_count += 2 * sum(map(_is_number_or_date, cells)) > len(cells)
    if word_count and (word_count >= number_count or word_count > repeat_count):
        return 2
    if number_count:
        return 2 * (_is_numbering(row) and not any(map(_is_numbering, body[:3])))
    return int(4 * repeat_count < cell_count or not body)


def _is_number_or_date(cell: str) -> bool:
    return bool(_NUMBER_OR_DATE.fullmatch(cell))


def _is_numbering(row: Row) -> bool:
    """Return whether the integers in `row` increase, as the titles of a column for each id do."""
    numbers = [int(cell) for cell in row if cell.isdecimal() and len(cell) < 20]
    steps = {second - first for first, second in pairwise(numbers)}
    if steps == {1}:
        return len(numbers) >= _MIN_CONSECUTIVE_TITLES
    return len(numbers) >= _MIN_INCREASING_TITLES and min(steps) > 0
