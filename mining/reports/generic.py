"""The document of an analysis that has no module in `documents`: its result's fields as tables."""

from collections.abc import Iterator

from mining.reports.model import BulletList, Column, Document, Section, Table
from mining.schema.records import Json
from mining.text.sentences import to_sentence_case


def build_generic_document(kind: str, result: Json) -> Document:
    """Lead with the `summary` of `result`, or else its scalars, then show each list of objects."""
    lists = {name: value for name, value in result.items() if _is_object_list(value)}
    cells = dict(_flatten_fields({k: v for k, v in result.items() if k not in lists}))
    sections = [_build_list_section(name, entries) for name, entries in lists.items()]
    finding = cells.pop("Summary", "")
    if finding:
        columns = [Column("Field", is_numeric=False), Column("Value", is_numeric=False)]
        sections.append(Section("Totals", [Table(columns, [c for c in cells.items() if c[1]])]))
    else:
        finding = " ".join(f"{label}: {text}." for label, text in cells.items() if text)
    return Document(_format_label(kind), finding, sections)


def _is_object_list(value: Json) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


def _format_label(name: str) -> str:
    """Format the field `name` as a header, such as `Win rate`."""
    return to_sentence_case(name.replace("_", " "))


def _build_list_section(name: str, entries: list[Json]) -> Section:
    """Show `entries` as their sentences if each has a `text`, and otherwise as a table."""
    if all("text" in entry for entry in entries):
        return Section(_format_label(name), [BulletList([entry["text"] for entry in entries])])
    rows = [dict(_flatten_fields(entry)) for entry in entries]
    headers = list(dict.fromkeys(header for row in rows for header in row))
    columns = [
        Column(header, all(row.get(header, "").lstrip("-")[:1] in "0123456789" for row in rows))
        for header in headers
    ]
    cells = [[row.get(header, "") for header in headers] for row in rows]
    return Section(_format_label(name), [Table(columns, cells)])


def _flatten_fields(fields: Json, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the label and the text of each leaf of the object `fields`, except in `selection`."""
    for name, value in fields.items():
        if not isinstance(value, dict):
            yield _format_label(prefix + name), _format_value(value)
        elif name != "selection":
            yield from _flatten_fields(value, f"{prefix}{name} ")


def _format_value(value: Json) -> str:
    """Format a JSON `value` for one cell. Null is empty."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        case list():
            return ", ".join(map(_format_value, value))
        case dict():
            return " ".join(f"{label} {text}" for label, text in _flatten_fields(value))
    return str(value)
