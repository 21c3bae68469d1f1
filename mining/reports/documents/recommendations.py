"""The report of `recommendations`."""

from mining.reports import columns, formatting
from mining.reports.model import ChartPoint, Document, IntervalChart, Paragraph, Section
from mining.reports.positions import format_win_probability
from mining.schema.records import Json

_MAX_REASONS = 3
# Half of the last digit that is shown.
_MIN_REASON_SIZE = 0.0005
_REASON_LABELS = {"strength": "alone", "synergy": "with", "counter": "against"}


def build_document(result: Json, spec: Json) -> Document:
    """Lead with the best pick and the best ban, then list both with the reasons of each pick."""
    picks, bans, chance = result["picks"], result["bans"], result["win_probability"]
    sentences = [
        f"Best pick: {pick['action']} ({formatting.format_rate(pick['win_probability'])} to win)."
        for pick in picks[:1]
    ]
    sentences += [f"Best ban: {ban['action']}." for ban in bans[:1]]
    sentences.append(f"{format_win_probability(result, spec)} in the draft so far.")
    points = [
        ChartPoint(pick["action"], pick["win_probability"] - chance)
        for pick in picks[: columns.MAX_CHART_POINTS]
    ]
    chart = IntervalChart("Change in the chance to win, in points", points)
    ban_note = Paragraph(
        "Bans are in the order of the harm that the opponent's pick would do. The chance is that "
        "after the opponent's best remaining pick, so only the first ban raises it.",
        is_note=True,
    )
    pick_table = columns.build_table(
        picks,
        columns.define_text("Pick", "action"),
        columns.define_rate("Chance to win", "win_probability"),
        columns.define_text("Reasons, in points", _format_reasons),
    )
    ban_table = columns.build_table(
        bans,
        columns.define_text("Ban", "action"),
        columns.define_rate("Chance after their pick", "win_probability"),
    )
    sections = [Section("Picks", [pick_table, chart]), Section("Bans", [ban_table, ban_note])]
    title = "Next picks and bans" + (f" for {spec['role']}" if spec.get("role") else "")
    return Document(title, " ".join(sentences), sections)


def _format_reasons(entry: Json) -> str:
    """List the largest reasons of `entry`, as in `+1.2 alone, +0.4 with Io`."""
    reasons = [
        reason
        for reason in entry["reasons"]
        if reason["kind"] != "draft" and abs(reason["probability"]) >= _MIN_REASON_SIZE
    ]
    reasons.sort(key=lambda reason: -abs(reason["probability"]))
    return ", ".join(
        f"{formatting.format_difference(reason['probability'])} "
        f"{_REASON_LABELS[reason['kind']]} {reason['action'] or ''}".rstrip()
        for reason in reasons[:_MAX_REASONS]
    )
