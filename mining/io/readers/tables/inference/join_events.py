"""Joining the tables of picks, events and rosters to a reading that has sides."""

from dataclasses import dataclass, replace

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.join_keys import (
    ROW_KEY,
    Link,
    create_join_key,
    list_own_columns,
    select_columns,
)
from mining.io.readers.tables.inference.join_sides import SideIndex, SideLink
from mining.io.readers.tables.inference.log_events import find_events, find_time, has_action_hint
from mining.io.readers.tables.inference.log_keys import Reading
from mining.io.readers.tables.inference.log_labels import find_labels, is_named
from mining.io.readers.tables.inference.log_results import (
    GUESS_SCORE,
    create_reference,
)
from mining.io.readers.tables.inference.logs import (
    describe_rows,
    list_mapped_titles,
    remove_summary_rows,
)
from mining.io.readers.tables.inference.profile import (
    Candidate,
    ColumnProfile,
    TableProfile,
    compute_overlap,
)
from mining.io.readers.tables.inference.row_groups import RowGroups
from mining.io.readers.tables.side_tables import assign_tables_to_sides
from mining.model.games.events import BAN
from mining.schema.records import Json

_MIN_ROSTER_GAME_SHARE = 0.5
_TICK_HINTS = hints.parse_word_set("tick ticks frame loop gameloop")


@dataclass(frozen=True)
class SidedReading:
    """A `candidate` that has sides and results. `side_table` is read with `side_mapping`."""

    candidate: Candidate
    side_table: TableProfile
    side_mapping: dict[str, Json]


def join_event_tables(base: SidedReading, links: list[Link]) -> Candidate:
    """Add to `base` each of `links` whose rows have actions and can find their side."""
    mapping, score = dict(base.candidate.mapping), base.candidate.score
    evidence, joins = list(base.candidate.evidence), dict(mapping.get("join", {}))
    side_index = SideIndex(base.side_table, base.side_mapping)
    sides = mapping.get("sides", {})
    table_sides = assign_tables_to_sides(
        [link.table.name for link in links if link.is_nested],
        {name: list(list_mapped_titles(side)) for name, side in sides.items()},
    )
    # The actions read so far. A table of one side does not repeat that of the other side.
    domains_by_side = {
        side: {
            role: _collect_values(base.side_table, base.side_mapping, role)
            for role in ("action", BAN)
        }
        for side in (None, *sides)
    }
    game_titles = list(list_mapped_titles(mapping.get("game")))
    for link in links:
        if link.table.name in joins:
            continue
        table, skip = remove_summary_rows(link.table)
        side_name = table_sides.get(table.name)
        domains = domains_by_side[side_name]
        side_link = None if side_name else side_index.find_side_link(find_labels(table.columns))
        join = _describe_event_table(link, table, side_link, is_one_side=bool(side_name))
        if not _adds_content(join, table, domains):
            continue
        has_same_key = link.is_nested or game_titles == [column.title for column in link.main_key]
        if not (side_link or side_name) or not has_same_key:
            evidence.append(f"{table.name!r} is not read, since its rows identify no side")
            if not (link.is_nested and domains["action"]):
                score = min(score, GUESS_SCORE)
            continue
        _remove_repeated_actions(join, table, domains)
        joins[table.name] = join | ({"skip": join.get("skip", {}) | skip} if skip else {})
        if "time" in join and "sides" in mapping:
            mapping["sides"] = _convert_picks_to_factions(base.side_table, mapping["sides"])
        if tick := _find_unmapped_ticks(table, join):
            joins[table.name]["time"], score = tick.title, min(score, GUESS_SCORE)
            evidence.append(f"{tick.title!r} may be the time, in an unknown unit")
        if side_link is None:
            evidence.append(f"{table.name!r} belongs to the side {side_name!r}")
            continue
        for name, title in side_link.accounts.items():
            sides = mapping["sides"]
            mapping["sides"] = sides | {name: sides[name] | {"account": title}}
        evidence.append(f"{table.name!r} finds its side by {side_link.column.title!r}")
        score = min(score, GUESS_SCORE) if side_link.is_guess else score
    return Candidate(mapping | ({"join": joins} if joins else {}), score, evidence)


def _find_unmapped_ticks(table: TableProfile, join: dict[str, Json]) -> ColumnProfile | None:
    """Return a column that counts ticks or frames, if `join` has actions and no order for them."""
    if "action" not in join or not join.keys().isdisjoint({"time", "order"}):
        return None
    named = (own for own in table.columns if is_named(own, _TICK_HINTS, hints.GAME | hints.NUMBER))
    return next((column for column in named if column.is_integer), None)


def _convert_picks_to_factions(main: TableProfile, sides: dict[str, Json]) -> dict[str, Json]:
    """Make each side's single pick its faction, since the side's actions are in another table."""
    for side in sides.values():
        action = side.get("action")
        column = main.columns_by_title.get(action) if isinstance(action, str) else None
        if column is None or column.is_list or "faction" in side:
            return sides
    return {
        name: {"faction" if role == "action" else role: value for role, value in side.items()}
        for name, side in sides.items()
    }


def _describe_event_table(
    link: Link, table: TableProfile, side_link: SideLink | None, *, is_one_side: bool
) -> dict[str, Json]:
    """Return the mapping of a linked `table`, whose rows find their side through `side_link`.

    A table that `is_one_side` needs no `side_link`.
    """
    columns = list_own_columns(link, table)
    key = select_columns(table, link.key)
    games = RowGroups(*(column.text.codes for column in key))
    sides, side_reference = games, {}
    if side_link:
        columns = [column for column in columns if column is not side_link.column]
        seats = side_link.column.text.map_values(lambda cell: side_link.translation.get(cell, cell))
        sides, side_reference = games.subdivide(seats.codes), {side_link.role: side_link.reference}
    elif not is_one_side:
        return find_events(columns, games, games, table.name)
    labels = replace(find_labels(columns), seats=[], teams=[])
    # Only a roster says who played. A table of events omits the players who had none.
    players = labels.players
    if not players or link.game_share < _MIN_ROSTER_GAME_SHARE or not _is_roster(sides, players[0]):
        labels = replace(labels, players=[])
    columns = [
        column
        for column in columns
        if not column.has_hint(hints.PLAYER - {"agent"}) or labels.players
    ]
    join = describe_rows(columns, labels, Reading(key, sides, None, 0), table.name)
    if "player" in join:
        join.pop("faction", None)
    elif "action" not in join and BAN not in join:
        join |= _describe_uniform_events(table, columns, games, sides)
    return create_join_key(link) | join | side_reference


def _describe_uniform_events(
    table: TableProfile, columns: list[ColumnProfile], games: RowGroups, sides: RowGroups
) -> dict[str, Json]:
    """Return the `action` and `time` of a table whose rows are all one event, such as goals.

    The action is the last word of the table's name, given as the translation of a seat column.
    """
    words = hints.tokenize_title(table.name.rpartition("/")[2].partition(".")[0])
    seats = [column for column in find_labels(table.columns).hinted if column.distinct_count == 2]
    if not (words and seats and (time := find_time(columns, games, sides))):
        return {}
    action = create_reference(seats[0], dict.fromkeys(seats[0].values, words[-1]))
    return {"action": action, "time": time.title}


def _is_roster(sides: RowGroups, players: ColumnProfile) -> bool:
    """Return whether the number of `players` is steady among `sides`, and above one."""
    counts = np.bincount(sides.ids[sides.subdivide(players.text.codes).example_rows])
    return bool(counts.mean() >= 1.5 and counts.std() <= 0.25 * counts.mean())


def _collect_values(table: TableProfile, mapping: Json, role: str) -> set[str]:
    """Return the values of the columns that have `role` in `mapping` or in its sides."""
    parts = [mapping, *mapping.get("sides", {}).values()]
    titles = list_mapped_titles([part.get(role) for part in parts])
    return {
        value for title in titles if (c := table.columns_by_title.get(title)) for value in c.domain
    }


def _adds_content(join: dict[str, Json], table: TableProfile, domains: dict[str, set[str]]) -> bool:
    """Return whether `join` has players, or actions that a title or the table's name supports."""
    if "player" in join or BAN in join:
        return True
    titles = list(list_mapped_titles(join.get("action")))
    is_inner_list = ROW_KEY in table.columns_by_title and "." in table.name
    if is_inner_list and domains["action"]:
        return False  # Such as a player's items, whose ids would collide with those of the picks.
    return bool(titles) and (
        ROW_KEY not in table.columns_by_title or any(map(has_action_hint, (*titles, table.name)))
    )


def _remove_repeated_actions(
    join: dict[str, Json], table: TableProfile, domains: dict[str, set[str]]
) -> None:
    """Remove from `join` the picks or bans that an earlier table has, and update `domains`."""
    for role, domain in domains.items():
        values = _collect_values(table, join, role)
        is_repeated = "time" not in join and compute_overlap(values, domain) > 0.5
        domain |= values
        if not is_repeated:
            continue
        kind = join.get("kind")
        if role == "action" and kind:
            column = table.columns_by_title[next(list_mapped_titles(kind))]
            kinds = kind["values"] if isinstance(kind, dict) else {}
            join["skip"] = {column.title: [v for v in column.values if kinds.get(v, v) != BAN]}
        else:
            del join[role]
