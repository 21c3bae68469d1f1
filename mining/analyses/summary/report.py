"""A dataset's counts, actions and attributes. The entry point is `summarize_dataset`."""

from dataclasses import replace
from itertools import compress, islice
from typing import Any, Literal

import numpy as np

from mining.analyses.summary.truncation import truncate_groups, truncate_list
from mining.model.games.attributes import Aliases, Attributes
from mining.model.games.clock import Clock
from mining.model.games.detail import WholeGame
from mining.model.games.table import Dataset
from mining.model.sequences import Sequences
from mining.schema.records import UNSET, declare_field, record
from mining.search.encoding import choose_default_until, choose_default_window, get_action_formatter

# Of an attribute's values, and of the games that were left out.
MAX_LISTED_ENTRIES = 100


@record
class AttributeSummary:
    of: Literal["side", "game"]
    distinct: int
    commonest: dict[str, int]


@record
class LeftOutGame:
    game: str
    reason: str


@record
class LeftOutGames:
    total: int
    games: list[LeftOutGame]


@record
class Summary:
    """Encoded sequences have `items`. Games have all that follows it."""

    name: str = UNSET
    version: str = declare_field("A hash of the content.", default=UNSET)
    kind: Literal["sequences", "games"] = declare_field("Encoded sequences, or raw games.")
    warning: str = declare_field("Why an earlier version is served, if one is.", default=UNSET)
    sided: bool
    sequences: int
    items: int = UNSET
    clock: Clock = UNSET
    opening: float | None = declare_field(
        "The `until` of a search that is given none.", default=UNSET
    )
    window: float | None = declare_field(
        "The `window` of a search that is given none.", default=UNSET
    )
    draws: int = UNSET
    undecided: int = declare_field("Games without a result. A draw is a result.", default=UNSET)
    players: int = UNSET
    has_teams: bool = declare_field("Whether a side may have several players.", default=UNSET)
    matchups: dict[str, int] = UNSET
    actions: dict[str, list[str]] = declare_field("By kind.", default=UNSET)
    names: dict[str, str] = declare_field("Actions that players call otherwise.", default=UNSET)
    attributes: dict[str, AttributeSummary] = UNSET
    truncated: dict[str, int] = declare_field(
        "The full length of each of the four lists above that was truncated.", default=UNSET
    )
    aliases: Aliases = UNSET
    left_out: LeftOutGames = UNSET
    merged_rows: int = declare_field(
        "Rows that repeated another game of the same file.", default=UNSET
    )
    skipped_rows: int = declare_field("Rows that the mapping's `skip` dropped.", default=UNSET)
    columns: dict[str, Any] = declare_field(
        "The mapping with which the table was read. An append reuses it.", default=UNSET
    )
    sample_games: list[WholeGame] = declare_field(
        "Only for a dry run: the file's first games, with their first events.", default=UNSET
    )
    alternatives: list[dict[str, Any]] = declare_field(
        "Only for a dry run: other valid values of `columns`, best first.", default=UNSET
    )


def summarize_dataset(data: Dataset) -> Summary:
    """Return the counts of `data`, and for games its actions, match-ups and attribute values.

    Each list is truncated to a byte limit. `name`, `version` and `warning` are left unset.
    """
    if isinstance(data, Sequences):
        items = int(np.count_nonzero(np.bincount(data.item)))
        return Summary(kind="sequences", sided=data.sided, sequences=len(data), items=items)
    actions: dict[str, list[str]] = {}
    for kind, name in sorted(data.actions[1:]):
        actions.setdefault(kind, []).append(name)
    is_absent = data.find_indices(list(data.left_out)) < 0
    matchups, format_action = data.attributes.matchups, get_action_formatter(data)
    listed_actions = truncate_groups(actions)
    names = {
        name: label for name in sorted(data.action_names) if (label := format_action(name)) != name
    }
    listed_names = dict(truncate_list(names.items()))
    game_counts = dict(zip(matchups.values[1:], matchups.count_values()[1:].tolist(), strict=True))
    listed_matchups = truncate_list(
        sorted(game_counts, key=lambda name: (-game_counts[name], name))
    )
    attributes = _summarize_attributes(data.attributes)
    lengths = {
        "actions": (sum(map(len, listed_actions.values())), len(data.actions) - 1),
        "names": (len(listed_names), len(names)),
        "matchups": (len(listed_matchups), len(game_counts)),
        "attributes": (len(attributes), len(list(data.attributes))),
    }
    return Summary(
        kind="games",
        sided=data.sided,
        sequences=len(data),
        clock=data.clock,
        opening=choose_default_until(data),
        window=choose_default_window(data),
        draws=int(data.drawn.sum()),
        undecided=len(data) - int(data.finished.sum()),
        players=len(data.attributes.get_roster("player").members.values) - 1
        if "player" in data.attributes
        else 0,
        has_teams=data.attributes.has_teams,
        matchups={name: game_counts[name] for name in sorted(listed_matchups)},
        actions=listed_actions,
        names=listed_names,
        attributes=attributes,
        truncated={field: total for field, (listed, total) in lengths.items() if listed < total}
        or UNSET,
        aliases=data.aliases,
        left_out=summarize_left_out_games(
            dict(compress(data.left_out.items(), is_absent)), data.more_left_out
        ),
        merged_rows=data.merged_row_count or UNSET,
        skipped_rows=data.skipped_row_count or UNSET,
        columns=data.reading_decisions.get("columns") or UNSET,
    )


def summarize_left_out_games(reasons: dict[str, str], unlisted_count: int) -> LeftOutGames:
    """List the first of `reasons`, keyed by game id. The total also has `unlisted_count` games."""
    entries = truncate_list(islice(reasons.items(), MAX_LISTED_ENTRIES))
    listed = [LeftOutGame(game=id, reason=reason) for id, reason in entries]
    return LeftOutGames(total=len(reasons) + unlisted_count, games=listed)


def _summarize_attributes(attributes: Attributes) -> dict[str, AttributeSummary]:
    summaries = {name: _summarize_attribute(attributes, name) for name in attributes}
    listed = truncate_groups({name: list(summary.commonest) for name, summary in summaries.items()})
    return {
        name: replace(summary, commonest={value: summary.commonest[value] for value in values})
        for name, values in listed.items()
        for summary in [summaries[name]]
    }


def _summarize_attribute(attributes: Attributes, name: str) -> AttributeSummary:
    column, is_per_side = attributes.get_roster(name).members, attributes.is_side_attribute(name)
    counts = (column if is_per_side else column[::2]).count_values()
    counts[0] = 0  # Code 0 is the unknown value.
    top_codes = np.argsort(-counts, kind="stable")[
        : min(MAX_LISTED_ENTRIES, np.count_nonzero(counts))
    ]
    return AttributeSummary(
        of="side" if is_per_side else "game",
        distinct=int(np.count_nonzero(counts)),
        commonest={column.values[code]: int(counts[code]) for code in top_codes},
    )
