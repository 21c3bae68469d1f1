"""Proposals for tables with several rows for each game: one for each side, player or action."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.attributes import choose_attributes
from mining.io.readers.tables.inference.log_events import find_events, has_action_hint
from mining.io.readers.tables.inference.log_keys import KeySearch, Reading, is_game_id
from mining.io.readers.tables.inference.log_labels import (
    CODE_WORDS,
    NAME_WORDS,
    Labels,
    find_labels,
    has_term,
    is_categorical,
    is_named,
    is_numeric,
    name_seats,
)
from mining.io.readers.tables.inference.log_results import (
    GUESS_SCORE,
    create_reference,
    find_result_columns,
)
from mining.io.readers.tables.inference.profile import Candidate, ColumnProfile, TableProfile
from mining.io.readers.tables.inference.row_groups import TOLERANCE, RowGroups
from mining.model.games.column_names import SYNONYMS, resolve_column_names
from mining.schema.records import Json

_MAX_CANDIDATE_COUNT = 3
_MAX_ROLE_COUNT = 30
_SUMMARY_VALUES = frozenset(
    ("team", "total", "totals", "team total", "team totals", "all", "all maps", "overall", "both")
)
_SUMMARY_HINTS = hints.ROLE | hints.PLAYER | hints.MAP | hints.SEAT | NAME_WORDS | {"period", "set"}


@dataclass(frozen=True)
class Participants:
    """The columns in the roles that describe who acts, and the rows of each player or side."""

    columns: dict[str, ColumnProfile]
    members: RowGroups

    def create_mapping(self) -> dict[str, Json]:
        """Return the entries of a mapping for `columns`."""
        return {
            role: create_reference(column, name_seats(column) if role == "side" else {})
            for role, column in self.columns.items()
        }


def propose_log_mappings(profile: TableProfile) -> list[Candidate]:
    """Return the mappings that read `profile` as several rows for each game, best first."""
    if profile.row_count < 2:
        return []
    profile, skip = remove_summary_rows(profile)
    labels = find_labels(profile.columns)
    search = KeySearch(profile.columns, labels, profile.row_count)
    results = find_result_columns(profile.columns)
    readings = rank_readings(
        [found for result in results for found in search.find_readings(result)]
    )
    if not readings and (unsided := search.find_unsided_reading()):
        # Reading a log without its results would lose them silently.
        has_result = any(has_term(column, hints.RESULT) for column in profile.columns)
        readings = [replace(unsided, score=GUESS_SCORE / 2) if results or has_result else unsided]
    candidates = (_create_candidate(profile, labels, search, reading, skip) for reading in readings)
    return sorted(filter(None, candidates), key=lambda candidate: -candidate.score)


def rank_readings(readings: list[Reading]) -> list[Reading]:
    """Return the best `readings`. A series' result ranks below that of its games."""

    def is_series_result(reading: Reading) -> bool:
        return any(
            other.score > GUESS_SCORE and other.games.count > reading.games.count * (1 + TOLERANCE)
            for other in readings
        )

    ranked = [
        replace(reading, score=min(reading.score, GUESS_SCORE))
        if is_series_result(reading)
        else reading
        for reading in readings
    ]
    return sorted(ranked, key=lambda reading: -reading.score)[:_MAX_CANDIDATE_COUNT]


def remove_summary_rows(profile: TableProfile) -> tuple[TableProfile, dict[str, list[str]]]:
    """Return `profile` without the rows that total other rows, and their `skip` mapping."""
    for column in profile.columns:
        if not is_named(column, _SUMMARY_HINTS, hints.TEAM) or column.distinct_count < 2:
            continue
        values = [value for value in column.values if value.casefold() in _SUMMARY_VALUES]
        is_summary = column.text.evaluate_predicate(values.__contains__) if values else None
        # A player who is called "Total" has few of the rows.
        if is_summary is not None and TOLERANCE / 2 <= is_summary.mean() <= 0.5:
            if has_term(column, hints.SEAT | {"period", "set"}):
                # The other rows are parts of the game, so the totals are the ones to read.
                values = [value for value in column.values if value not in values]
                is_summary = ~is_summary & column.is_filled
            table = profile.table.drop_rows(is_summary)
            return TableProfile(profile.name, table), {column.title: values}
    return profile, {}


def find_participants(
    columns: list[ColumnProfile], labels: Labels, reading: Reading
) -> Participants:
    """Choose the seat, team, player, account, role and rating among `columns`."""
    games, outcome = reading.games, reading.outcome
    side_codes = outcome.side_codes if outcome else None
    sides = games if side_codes is None else games.subdivide(side_codes)

    def is_side_label(column: ColumnProfile) -> bool:
        if outcome is None:
            return True
        return sides.is_constant(column) and (side_codes is None or games.is_bisected(column))

    found: dict[str, ColumnProfile] = {}
    preferred = outcome.label if outcome else None
    for role, candidates in (("side", labels.seats), ("team", labels.teams)):
        if matching := _move_column_first(list(filter(is_side_label, candidates)), preferred):
            found[role] = matching[0]
    players = [
        column
        for column in _move_column_first(labels.players, preferred)
        if (side_codes is None or _has_one_side(games, sides, column)) and not games.is_slot(column)
    ]
    if not players and side_codes is not None:
        players = list(_infer_players(labels, reading, sides, has_team="team" in found))
    if players and has_term(players[0], CODE_WORDS):
        players = _find_player_names(columns, players[0])[:1] + players
    if players:
        found["player"] = players[0]
    members = sides.subdivide(players[0].text.codes) if players else sides
    if players and not has_term(players[0], CODE_WORDS):
        accounts = [column for column in players[1:] if has_term(column, CODE_WORDS)]
        # An id that numbers the players of each game is no account.
        if accounts and accounts[0].distinct_count >= players[0].distinct_count / 2:
            found["account"] = accounts[0]
    # Where a table has both, "role" tends to be a style of play and not a position.
    for column in sorted(columns, key=lambda column: has_term(column, frozenset({"role"}))):
        if column in found.values() or has_term(column, hints.OPPONENT):
            continue
        if (
            is_named(column, hints.ROLE, hints.PLAYER | hints.TEAM)
            and 1 < column.distinct_count <= _MAX_ROLE_COUNT
            and not is_numeric(column)
            and not sides.is_constant(column)
        ):
            found.setdefault("role", column)
        elif (
            is_named(column, hints.RATING, hints.PLAYER)
            and column.is_integer
            and members.is_constant(column)
        ):
            found.setdefault("rating", column)
    return Participants(found, members)


def _find_player_names(columns: list[ColumnProfile], ids: ColumnProfile) -> list[ColumnProfile]:
    """Return the `columns` with a title such as `name` that have one value for each of `ids`."""
    return [
        column
        for column in columns
        if column is not ids
        and is_named(column, NAME_WORDS)
        and column.distinct_count >= (1 - TOLERANCE) * ids.distinct_count
        and RowGroups(ids.text.codes).is_constant(column)
    ]


def _move_column_first(
    columns: list[ColumnProfile], first: ColumnProfile | None
) -> list[ColumnProfile]:
    return sorted(columns, key=lambda column: column is not first)


def _has_one_side(games: RowGroups, sides: RowGroups, column: ColumnProfile) -> bool:
    """Return whether a value of `column` is rarely on both sides of a game."""
    members = games.subdivide(column.text.codes)
    side_counts = members.count_codes((sides.ids + 1) * column.is_filled)
    return bool((side_counts > 1).sum() <= 2 * TOLERANCE * np.count_nonzero(side_counts))


def _infer_players(
    labels: Labels, reading: Reading, sides: RowGroups, *, has_team: bool
) -> Iterator[ColumnProfile]:
    """Yield the columns without a hint in the title whose values behave like players' names."""
    games, preferred = reading.games, reading.outcome.label if reading.outcome else None
    for column in _move_column_first(labels.unhinted, preferred):
        if column is preferred:
            yield column
        elif column.fill_rate < 1 - TOLERANCE or not _has_one_side(games, sides, column):
            continue
        elif sides.is_constant(column):
            if not has_team and games.is_bisected(column):
                yield column
        elif is_named(column, NAME_WORDS) and sides.subdivide(column.text.codes).mean_size == 1:
            yield column


def find_faction(columns: list[ColumnProfile], members: RowGroups) -> ColumnProfile | None:
    """Return the column with the faction, deck or character that each of `members` keeps."""
    words = hints.FACTION | {"hero", "champion"}
    matching = [
        column
        for column in columns
        if is_named(column, words, hints.PLAYER | hints.TEAM | {"main", "type"})
        and column.distinct_count > 1
        and not column.is_list
        and members.is_constant(column)
    ]
    return min(matching, key=lambda column: not is_categorical(column), default=None)


def list_mapped_titles(reference: Json) -> Iterator[str]:
    """Yield the column titles in a mapping, or in a part of one."""
    if isinstance(reference, str):
        yield reference
    elif isinstance(reference, list):
        for element in reference:
            yield from list_mapped_titles(element)
    elif isinstance(reference, dict):
        for key, value in reference.items():
            if key not in ("values", "split", "skip", "roles", "first", "attributes"):
                yield from list_mapped_titles(value)


def describe_rows(
    columns: list[ColumnProfile], labels: Labels, reading: Reading, table_name: str
) -> dict[str, Json]:
    """Return a log mapping's entries for the participants and events of `reading`."""
    columns = [column for column in columns if column not in reading.key]
    if reading.outcome:
        columns = [column for column in columns if column is not reading.outcome.column]
    participants = find_participants(columns, labels, reading)
    columns = [column for column in columns if column not in participants.columns.values()]
    mapping = participants.create_mapping()
    mapping |= find_events(columns, reading.games, participants.members, table_name)
    mapped_titles = set(list_mapped_titles(mapping))
    columns = [column for column in columns if column.title not in mapped_titles]
    if faction := find_faction(columns, participants.members):
        side_codes = reading.outcome.side_codes if reading.outcome else None
        if side_codes is None or reading.games.subdivide(side_codes).is_constant(faction):
            mapping["faction"] = faction.title
        else:  # The members of a team have their own, so they are picks.
            mapping.setdefault("action", faction.title)
    return mapping


def _create_candidate(
    profile: TableProfile, labels: Labels, search: KeySearch, reading: Reading, skip: Json
) -> Candidate | None:
    titles = [column.title for column in reading.key]
    mapping: dict[str, Json] = {"game": titles if len(titles) > 1 else titles[0]}
    if series := search.find_series(reading):
        mapping["series"] = series.title
    columns = [column for column in profile.columns if column is not series]
    mapping |= describe_rows(columns, labels, reading, profile.name)
    score, outcome = reading.score, reading.outcome
    evidence = [f"{' with '.join(map(repr, titles))} identifies {reading.games.count} games"]
    if outcome:
        mapping[outcome.role] = outcome.reference
        evidence.append(outcome.description)
    if outcome is None or outcome.side_codes is None:
        if "action" not in mapping or reading.games.mean_size < 1.5:
            return None
        if not any(map(has_action_hint, list_mapped_titles(mapping["action"]))):
            score = min(score, GUESS_SCORE)
        if outcome is None and _may_hide_result(profile, labels, reading, mapping):
            score = min(score, GUESS_SCORE)
        if outcome and "time" in mapping:  # The rows may be the moves of both sides.
            score = min(score, GUESS_SCORE)
    elif (
        "action" not in mapping
        and "player" not in mapping
        and outcome.label
        and reading.games.sizes.std() > 0.25 * reading.games.mean_size
    ):
        score = min(score, GUESS_SCORE)  # The rows are probably rounds, and name both sides.
    if skip:
        mapping["skip"] = skip
        evidence.append(f"rows with {skip} are summaries")
    return Candidate(_add_attributes(profile, reading, mapping), score, evidence)


def _may_hide_result(
    profile: TableProfile, labels: Labels, reading: Reading, mapping: Json
) -> bool:
    """Return whether the games have two sides, and an unmapped column could say which one won."""
    label = next(filter(reading.games.is_bisected, labels.hinted), None)
    if label is None:
        return False
    sides, mapped_titles = (
        reading.games.subdivide(label.text.codes),
        set(list_mapped_titles(mapping)),
    )
    return not all(map(is_game_id, reading.key)) or any(
        column.title not in mapped_titles
        and column.distinct_count > 1
        and not column.is_date
        and sides.is_constant(column)
        for column in profile.columns
    )


def _add_attributes(profile: TableProfile, reading: Reading, mapping: dict[str, Json]) -> Json:
    """Add the columns that are constant in a side, and disable roles that only a title suggests."""
    side_codes = reading.outcome.side_codes if reading.outcome else None
    sides = reading.games if side_codes is None else reading.games.subdivide(side_codes)
    mapped_titles = set(list_mapped_titles(mapping))
    shared_titles = {column.title for column in reading.key if not has_term(column, hints.ID)}
    excluded_titles = {
        column.title
        for column in profile.columns
        if (column.title in mapped_titles and column.title not in shared_titles)
        or has_term(column, hints.RESULT | hints.LOSS | hints.SCORE)
        or not (reading.games if has_term(column, hints.DATE | hints.TIME) else sides).is_constant(
            column
        )
    }
    attributes = choose_attributes(profile, excluded_titles)
    attributes["attributes"] = [
        title for title in attributes["attributes"] if title not in mapped_titles
    ]
    names = resolve_column_names(attributes["attributes"])
    disabled_roles = [role for role in SYNONYMS if role in names and role not in attributes]
    if "action" in mapping:
        disabled_roles.append("time")
    return mapping | {role: None for role in disabled_roles if role not in mapping} | attributes
