"""Significant effects of factions, seats and maps on the win rate."""

from mining.analyses.common.matchup_rows import EffectKind, MatchupRow, compute_matchup_rows
from mining.inference.game_query import GameQuery
from mining.model.filters.selection import MAX_SEPARATE_MATCHUPS
from mining.model.games.table import Dataset, Games
from mining.runtime.limits import Budget
from mining.schema.records import declare_inline_field, record
from mining.search.spec import DataSelection

_MAX_LISTED_EFFECTS = 5


@record
class Effect:
    row: MatchupRow = declare_inline_field()
    kind: EffectKind


def find_effects(
    data: Dataset, spec: DataSelection, alpha: float, kind: EffectKind, budget: Budget
) -> list[Effect]:
    """Return the rows of `kind` that are significant at `alpha`, exactly as `matchups` has them."""
    selection, has_many_matchups = None, False
    if isinstance(data, Games):
        selection = spec.select_games(data)
        has_many_matchups = len(data.attributes.matchups.values[1:]) > MAX_SEPARATE_MATCHUPS
    # With many match-ups, a faction's record against all others says more than each pair's.
    by = ["faction"] if has_many_matchups and kind != "side" else []
    rows = compute_matchup_rows(
        data,
        selection,
        by=[*by, "map"] if kind == "map" else by,
        adjust_for=[name for name in spec.adjust_for or () if name != kind],
        alpha=alpha,
        between=None if kind == "map" else kind,
        budget=budget,
        max_rows=None,
        query=GameQuery.from_spec(data, spec),
    )
    return [Effect(row=row, kind=kind) for row in rows if row.test.significant]


def format_effects(effects: list[Effect]) -> str:
    """Return a sentence that names `effects`, or "" if there are none."""
    rows = [effect.row for effect in effects]
    return f"Stronger than chance explains: {_format_rows(rows)}." if rows else ""


def _format_rows(rows: list[MatchupRow]) -> str:
    """List the `rows` with the smallest p-values, each as `Zerg against Terran on Acropolis`."""
    phrases = []
    for row in sorted(rows, key=lambda row: row.test.p_value)[:_MAX_LISTED_EFFECTS]:
        stronger, weaker = (
            (row.faction, row.against) if row.edge > 0 else (row.against, row.faction)
        )
        phrase = "one side against the other"
        if stronger or weaker:
            phrase = f"{stronger or 'the others'} against {weaker or 'the others'}"
        phrases.append(phrase + (f" on {row.by['map'] or 'unknown maps'}" if row.by else ""))
    if len(rows) > _MAX_LISTED_EFFECTS:
        phrases.append(f"and {len(rows) - _MAX_LISTED_EFFECTS} more")
    return ", ".join(phrases)
