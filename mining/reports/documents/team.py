"""The report of `team`."""

from mining.reports import columns
from mining.reports.model import Document, Section
from mining.reports.scouting import build_scouting_sections, build_use_blocks
from mining.schema.records import Json

_DATE_LENGTH = len("2020-01-31")


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the team's record, then show the scouting sections, the bans and the roster."""
    team, reference = result["team"], result["reference"]
    roster = columns.build_table(
        result["roster"],
        columns.define_text("Player", "player"),
        columns.define_text("Role", "role"),
        *columns.define_outcome_columns(result["roster"]),
        columns.define_text("From", lambda row: (row["first_date"] or "")[:_DATE_LENGTH], True),
        columns.define_text("To", lambda row: (row["last_date"] or "")[:_DATE_LENGTH], True),
    )
    team_sections = [
        Section(f"Bans by {team}", build_use_blocks(result["bans"], "Ban", reference, spec)),
        Section(
            f"Bans against {team}", build_use_blocks(result["bans_against"], "Ban", reference, spec)
        ),
        Section("Roster", [roster]),
    ]
    sections = build_scouting_sections(result, spec, team_sections)
    return Document(f"Scouting report: {team}", result["summary"], sections)
