"""The report of `player`."""

from mining.reports.model import Document
from mining.reports.scouting import build_scouting_sections
from mining.schema.records import Json


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the player's record, then show the scouting sections."""
    title = f"Scouting report: {result['player']}"
    return Document(title, result["summary"], build_scouting_sections(result, spec))
