"""Reducing a document to what a format shows, by dropping its least important entries.

An entry is a table's row, a list's item or a paragraph that is not a note.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from mining.reports.model import Block, BulletList, Document, Paragraph, Section, Table
from mining.text.sentences import format_count

# A block's first entry is as important as the entry with this index in the block before it.
_BLOCK_RANK_OFFSET = 2
# Fewer rows than this do not repay the space of a heading and a header.
_MIN_BLOCK_ENTRIES = 3
_MAX_NAMED_SECTIONS = 8


def count_entries(block: Block) -> int:
    """Return the number of entries in `block`. A chart and a note have none."""
    if isinstance(block, Table):
        return len(block.rows)
    if isinstance(block, BulletList):
        return len(block.items)
    return int(isinstance(block, Paragraph) and bool(block.text) and not block.is_note)


def limit_entries(block: Block, max_count: int) -> Block:
    """Return `block` with its `max_count` most important entries, in their original order."""
    dropped_count = count_entries(block) - max_count
    if dropped_count <= 0:
        return block
    if isinstance(block, Table):
        ranks = block.ranks or range(len(block.rows))
        indices = sorted(sorted(range(len(ranks)), key=ranks.__getitem__)[:max_count])
        return replace(
            block,
            rows=[block.rows[index] for index in indices],
            ranks=[ranks[index] for index in indices],
            omitted_count=block.omitted_count + dropped_count,
        )
    if isinstance(block, BulletList):
        return BulletList(block.items[:max_count], block.omitted_count + dropped_count)
    return Paragraph("")


def map_blocks(document: Document, transform: Callable[[Block], Block | None]) -> Document:
    """Return `document` with `transform` applied to each block. None removes the block."""
    sections = [
        Section(section.heading, list(filter(None, map(transform, section.blocks))))
        for section in document.sections
    ]
    return replace(document, sections=sections)


def remove_empty_parts(document: Document, with_details: bool) -> Document:
    """Remove empty columns, blocks and sections, and unless `with_details` detail columns."""

    def prune_block(block: Block) -> Block | None:
        if isinstance(block, Table):
            indices = [
                index
                for index, column in enumerate(block.columns)
                if (with_details or not column.is_detail) and any(row[index] for row in block.rows)
            ]
            rows = [[row[index] for index in indices] for row in block.rows]
            columns = [block.columns[index] for index in indices]
            return replace(block, columns=columns, rows=rows) if indices else None
        if isinstance(block, BulletList):
            return block if block.items else None
        return block if (block.text if isinstance(block, Paragraph) else block.points) else None

    sections = map_blocks(document, prune_block).sections
    return replace(document, sections=list(filter(_has_content, sections)))


def _has_content(section: Section) -> bool:
    """Return whether `section` has a block that is not a note."""
    return not all(map(_is_note, section.blocks))


def _is_note(block: Block) -> bool:
    return isinstance(block, Paragraph) and block.is_note


def fit_document(document: Document, render: Callable[[Document], str], max_length: int) -> str:
    """Return `render` of as much of `document` as fits in `max_length` UTF-16 code units.

    Notes are dropped first, then entries. The heading texts are cut only where they alone would
    take most of the space.
    """

    def is_too_long(candidate: Document, limit: int = max_length) -> bool:
        return len(render(candidate).encode("utf-16-le")) > 2 * limit

    if not is_too_long(document):
        return render(document)
    document = map_blocks(document, lambda block: None if _is_note(block) else block)
    text_length = max_length
    while is_too_long(_keep_entries(document, []), max_length * 3 // 4):
        text_length = text_length * 3 // 4
        document = _shorten_texts(document, text_length)
    blocks = [block for section in document.sections for block in section.blocks]
    ranked_entries = sorted(
        (max(rank, _MIN_BLOCK_ENTRIES - 1) + _BLOCK_RANK_OFFSET * index, index)
        for index, block in enumerate(blocks)
        for rank in range(count_entries(block))
    )
    # Every entry takes several characters, so no more than this many can fit.
    ranked_entries = ranked_entries[: max_length // 4]
    block_indices = [index for _, index in ranked_entries]
    # Entries of equal rank are kept or dropped together.
    counts = [0, *accumulate(len(list(group)) for _, group in groupby(ranked_entries))]
    first_too_long = bisect_left(
        counts,
        True,
        lo=1,
        key=lambda count: is_too_long(_keep_entries(document, block_indices[:count])),
    )
    return render(_keep_entries(document, block_indices[: counts[first_too_long - 1]]))


def _keep_entries(document: Document, block_indices: Sequence[int]) -> Document:
    """Keep one entry of a block for each time that its index is in `block_indices`.

    A last paragraph states how many rows the blocks without any remaining entry had.
    """
    sections, omitted_headings, omitted_count, index = [], [], 0, 0
    for section in document.sections:
        kept_blocks = []
        for block in section.blocks:
            if count := block_indices.count(index):
                kept_blocks.append(limit_entries(block, count))
            elif isinstance(block, Table | BulletList):
                omitted_count += count_entries(block) + block.omitted_count
                omitted_headings.append(section.heading)
            index += 1
        sections.append(Section(section.heading, kept_blocks))
    if omitted_count:
        headings = list(dict.fromkeys(filter(None, omitted_headings)))
        names = f" ({'; '.join(headings)})" if 0 < len(headings) <= _MAX_NAMED_SECTIONS else ""
        text = f"Not shown: {format_count(omitted_count, 'more row')}{names}."
        sections.append(Section("", [Paragraph(text)]))
    return remove_empty_parts(replace(document, sections=sections), with_details=False)


def _shorten_texts(document: Document, max_length: int) -> Document:
    """Cut the finding to `max_length` characters, and the title, scope and headings to less."""

    def shorten_text(text: str, length: int) -> str:
        return text if len(text) <= length else f"{text[:length]}…"

    return replace(
        document,
        title=shorten_text(document.title, max_length // 6),
        scope=shorten_text(document.scope, max_length // 4),
        finding=shorten_text(document.finding, max_length),
        sections=[
            replace(section, heading=shorten_text(section.heading, max_length // 12))
            for section in document.sections
        ],
    )
