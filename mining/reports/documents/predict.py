"""The report of `predict`."""

from mining.reports import columns, formatting
from mining.reports.model import Document, Paragraph, Section
from mining.reports.positions import format_win_probability, get_position_sides
from mining.schema.records import Json
from mining.text.sentences import format_count


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the chance to win, then show what moved it and how good the model is."""
    if "predictions" in result:
        return _build_batch_document(result["predictions"])
    names, quality = get_position_sides(spec), result["quality"]
    finding = (
        f"{format_win_probability(result, spec)}. The match-up and the seat alone give "
        f"{formatting.format_rate(result['baseline_probability'])}."
    )
    contributions = columns.build_table(
        result["patterns"],
        columns.define_text("Pattern", lambda row: formatting.format_steps(row["steps"], spec)),
        columns.define_number("Log-odds", lambda row: f"{row['log_odds']:+.3f}"),
        columns.define_text("Favours", lambda row: names["+" if row["log_odds"] > 0 else "-"]),
    )
    paragraphs = [
        Paragraph(
            f"On {format_count(quality['games'], 'held-out game')} the model named the winner in "
            f"{formatting.format_rate(quality['accuracy'])}, and the match-up and the seat alone "
            f"in {formatting.format_rate(quality['baseline_accuracy'])}. Its log-loss was "
            f"{quality['log_loss']:.3f}, against {quality['baseline_log_loss']:.3f}."
        )
    ]
    if result["ignored"]:
        paragraphs.append(
            Paragraph(f"It does not use {formatting.join_phrases(result['ignored'])}.")
        )
    sections = [Section("What moved the chance", [contributions]), Section("The model", paragraphs)]
    return Document("Prediction", finding, sections)


def _build_batch_document(predictions: list[Json]) -> Document:
    """Return the report of several positions, numbered from 1."""
    rows = [entry | {"number": number} for number, entry in enumerate(predictions, 1)]
    chances = [row["win_probability"] for row in rows]
    finding = (
        f"In {format_count(len(rows), 'position')}, the + side's chance to win is from "
        f"{formatting.format_rate(min(chances))} to {formatting.format_rate(max(chances))}."
    )
    table = columns.build_table(
        rows,
        columns.define_count("Position", "number"),
        columns.define_rate("Chance to win", "win_probability"),
    )
    return Document("Predictions", finding, [Section("Positions", [table])])
