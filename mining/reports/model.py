"""The document model that every report format is rendered from.

Every string is plain text. The templates escape it, so a document contains no markup.
"""

from collections.abc import Sequence
from dataclasses import dataclass

# Discord's limit for one message, in UTF-16 code units.
CHAT_MESSAGE_LENGTH = 2000


@dataclass(frozen=True)
class Paragraph:
    """Prose. A note (`is_note`) explains a table or a method, and a chat message omits it first."""

    text: str
    is_note: bool = False


@dataclass(frozen=True)
class BulletList:
    """Sentences, most important first. `omitted_count` more exist, and are not in `items`."""

    items: Sequence[str]
    omitted_count: int = 0


@dataclass(frozen=True)
class Column:
    """A table column. It is right-aligned if `is_numeric`. Markdown omits it if `is_detail`."""

    header: str
    is_numeric: bool = True
    is_detail: bool = False


@dataclass(frozen=True)
class Table:
    """Rows of formatted cells, one per column. A column whose cells are all empty is not shown.

    `ranks` has a number per row, lowest for the most important; by default it is the row's index.
    `omitted_count` more rows exist, and are not in `rows`.
    """

    columns: Sequence[Column]
    rows: Sequence[Sequence[str]]
    ranks: Sequence[float] | None = None
    omitted_count: int = 0


@dataclass(frozen=True)
class ChartPoint:
    """A rate, or a difference of rates, as a fraction, with its interval if it has one."""

    label: str
    value: float
    low: float | None = None
    high: float | None = None
    is_marked: bool = False


@dataclass(frozen=True)
class IntervalChart:
    """A forest plot with one row per point, and a line at `reference`. Only HTML shows it.

    The axis is in signed percentage points if `reference` is 0, and otherwise in percent. Without
    a reference it starts at 0%.
    """

    title: str
    points: Sequence[ChartPoint]
    reference: float | None = 0.0


@dataclass(frozen=True)
class LineChart:
    """A rate over consecutive periods, with a line at `reference`. Only HTML shows it."""

    title: str
    points: Sequence[ChartPoint]
    reference: float = 0.5


type Block = Paragraph | BulletList | Table | IntervalChart | LineChart


@dataclass(frozen=True)
class Section:
    """Blocks under a heading. A section is not shown if it has only notes and empty blocks."""

    heading: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    """A report: `finding` is its conclusion, and `sections` its evidence, most important first.

    `scope` names the dataset and the filters. Its Markdown has at most `max_markdown_length`
    characters, or any number if that is None.
    """

    title: str
    finding: str
    sections: Sequence[Section] = ()
    scope: str = ""
    max_markdown_length: int | None = CHAT_MESSAGE_LENGTH
