"""Trying the proposed mappings on the sample, and accepting only a clear winner."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from mining.io.readers.tables.inference.game_rows import propose_game_row_mappings
from mining.io.readers.tables.inference.joins import list_foreign_keys, propose_join_mappings
from mining.io.readers.tables.inference.log_events import find_action_column
from mining.io.readers.tables.inference.logs import propose_log_mappings
from mining.io.readers.tables.inference.profile import Candidate, TableProfile
from mining.io.readers.tables.inference.result_evidence import PARTIAL_CONFIDENCE
from mining.io.readers.tables.inference.result_status import skip_unfinished_games
from mining.io.readers.tables.inference.side_fields import find_unsplit_columns
from mining.io.readers.tables.table import Table
from mining.model.games.events import BAN
from mining.model.games.table import Games
from mining.runtime.errors import InvalidData, InvalidSpec
from mining.schema.records import Json

_MAX_TRIAL_COUNT = 8
_MAX_OFFERED_COUNT = 4
_MAX_TABLE_COUNT = 12
_MIN_GAME_COUNT_OVER_ONE = 10
_MIN_ACCEPTED_SCORE = 0.5
# A reading that disagrees with the best one must score at least this much lower.
_MIN_SCORE_MARGIN = 0.1
_DEFAULT_MAPPING_SCORE = 0.6
_IGNORED_TABLES_PENALTY = 0.15
_IGNORED_FOREIGN_KEY_PENALTY = 0.04
_NO_CANDIDATE_REASON = "No columns were recognized as a game with its actions, or as two sides."


@dataclass(frozen=True)
class Inference:
    """`candidates` are the mappings that passed validation on the sample, best first.

    If `is_clear`, the first may be used without asking. `reason` states the evidence for it, or
    else why the user must choose.
    """

    candidates: list[Json]
    is_clear: bool
    reason: str


@dataclass(frozen=True)
class _Reading:
    """A candidate that passed, with the games that it gave."""

    candidate: Candidate
    games: Games

    @property
    def evidence(self) -> str:
        return "; ".join(self.candidate.evidence)

    @property
    def is_credible(self) -> bool:
        return self.candidate.score >= _MIN_ACCEPTED_SCORE

    @property
    def has_results(self) -> bool:
        return self.games.sided and bool(self.games.finished.any())

    @property
    def has_actions(self) -> bool:
        """Whether the games have an action other than a ban."""
        return any(not key.startswith(f"{BAN}\t") for key in self.games.events.action.values[1:])


def infer_mappings(
    samples: dict[str, Table], try_mapping: Callable[[Json], Games], default_mapping: Json | None
) -> Inference:
    """Infer the mapping of `samples`, the first rows of each table by name.

    `try_mapping` reads and validates the samples. `default_mapping` is the reading by usual names.
    """
    profiles = {name: TableProfile(name, table) for name, table in samples.items()}
    candidates = _propose_mappings(profiles)
    if default_mapping is not None:
        evidence = ["the columns have the usual names"]
        candidates.append(Candidate(default_mapping, _DEFAULT_MAPPING_SCORE, evidence))
    first_name = next(iter(profiles), "")
    candidates = [
        skip_unfinished_games(candidate, profiles[candidate.mapping.get("table", first_name)])
        for candidate in candidates
    ]
    readings, errors = _try_candidates(candidates, try_mapping, profiles)
    if errors and errors[0][0].score >= _MIN_ACCEPTED_SCORE:
        # An invalid cell in a credible mapping is no reason to offer an implausible one.
        readings = [own for own in readings if own.candidate.score > PARTIAL_CONFIDENCE]
    if not readings:
        reason = _describe_failure(errors[0][1]) if errors else _NO_CANDIDATE_REASON
        return Inference([], False, reason + _describe_unsplit_lists(profiles, {}))
    readings.sort(key=lambda own: (not own.is_credible, not own.has_results, -own.candidate.score))
    ambiguity = _find_ambiguity(readings, errors)
    if not ambiguity and (ambiguity := _describe_unread_actions(readings[0], profiles)):
        readings.sort(key=lambda reading: not (reading.has_results and reading.has_actions))
    mappings = [reading.candidate.mapping for reading in readings[:_MAX_OFFERED_COUNT]]
    reason = ambiguity or f"Inferred that {readings[0].evidence}."
    reason += _describe_unsplit_lists(profiles, mappings[0])
    return Inference(mappings, not ambiguity, reason)


def _propose_mappings(profiles: dict[str, TableProfile]) -> list[Candidate]:
    candidates = propose_join_mappings(profiles) if len(profiles) > 1 else []
    tables = list(profiles.values())[:_MAX_TABLE_COUNT]
    for profile in tables:
        foreign_keys = list_foreign_keys(profile, tables)
        for candidate in propose_game_row_mappings(profile) + propose_log_mappings(profile):
            if len(profiles) == 1:
                candidates.append(candidate)
            else:
                mapping = {"table": profile.name} | candidate.mapping
                score = candidate.score - _IGNORED_TABLES_PENALTY
                if foreign_keys and mapping.get("game") not in foreign_keys:
                    score -= _IGNORED_FOREIGN_KEY_PENALTY
                candidates.append(replace(candidate, mapping=mapping, score=score))
    return candidates


def _try_candidates(
    candidates: list[Candidate],
    try_mapping: Callable[[Json], Games],
    profiles: dict[str, TableProfile],
) -> tuple[list[_Reading], list[tuple[Candidate, InvalidData | InvalidSpec]]]:
    """Try the best `candidates` until the rest cannot matter. Return the passes and failures."""
    readings: list[_Reading] = []
    errors: list[tuple[Candidate, InvalidData | InvalidSpec]] = []
    tried_mappings: list[Json] = []
    for candidate in sorted(candidates, key=lambda candidate: -candidate.score):
        if candidate.mapping in tried_mappings:
            continue
        is_settled = any(
            reading.has_results
            and reading.is_credible
            and not _is_close(reading, candidate)
            and not _describe_unread_actions(reading, profiles)
            for reading in readings
        )
        # One more credible reading is kept as an alternative to a settled one.
        is_alternative = len(tried_mappings) == 1 and candidate.score >= _MIN_ACCEPTED_SCORE
        if len(tried_mappings) == _MAX_TRIAL_COUNT or (is_settled and not is_alternative):
            break
        tried_mappings.append(candidate.mapping)
        try:
            readings.append(_Reading(candidate, try_mapping(candidate.mapping)))
        except (InvalidData, InvalidSpec) as error:
            errors.append((candidate, error))
    return readings, errors


def _is_close(reading: _Reading, candidate: Candidate) -> bool:
    return round(reading.candidate.score - candidate.score, 6) < _MIN_SCORE_MARGIN


def _describe_failure(error: InvalidData | InvalidSpec) -> str:
    return f"The likeliest mapping failed. {error.detail}"


def _describe_unsplit_lists(profiles: dict[str, TableProfile], mapping: Json) -> str:
    """Return sentences, each after a space, on the ambiguous lists that `mapping` does not read."""
    titles = [
        repr(column.title)
        for profile in list(profiles.values())[:_MAX_TABLE_COUNT]
        for column in find_unsplit_columns(profile)
        if column.title not in (mapping.get("action"), mapping.get("moves"))
    ]
    if not titles:
        return ""
    return (
        f" The space-separated lists in {', '.join(titles)} are not read as actions, because "
        "some names contain spaces. Save them with another separator."
    )


def _find_ambiguity(
    readings: list[_Reading], errors: list[tuple[Candidate, InvalidData | InvalidSpec]]
) -> str:
    """Return why the first of `readings` cannot be accepted without asking, or an empty text."""
    best = readings[0]
    for candidate, error in errors:
        # One bad cell in the final result must not promote the half-time result.
        is_likelier = round(candidate.score - best.candidate.score, 6) >= _MIN_SCORE_MARGIN
        if is_likelier and candidate.score >= _MIN_ACCEPTED_SCORE:
            return _describe_failure(error)
    if not best.is_credible:
        return f"The likeliest mapping needs confirmation: {best.evidence}."
    for other in readings[1:]:
        is_rival = other.has_results >= best.has_results and _is_close(best, other.candidate)
        # A constant column makes any table one game, which is no evidence against many games.
        is_rival &= len(other.games) > 1 or len(best.games) < _MIN_GAME_COUNT_OVER_ONE
        if is_rival and (difference := _describe_difference(best, other)):
            return f"Two mappings fit, and they differ in {difference}."
    return ""


def _describe_unread_actions(reading: _Reading, profiles: dict[str, TableProfile]) -> str:
    """Return which other table has actions, if `reading` has none. Otherwise an empty text."""
    if len(profiles) == 1 or reading.has_actions:
        return ""
    mapping = reading.candidate.mapping
    for name, profile in profiles.items():
        is_read = name == mapping.get("table") or BAN in mapping.get("join", {}).get(name, {})
        if not is_read and (column := find_action_column(profile)):
            return (
                f"The likeliest mapping reads no actions, although {column.title!r} of the table "
                f"{name!r} seems to have them. A `join` needs each row's game and side."
            )
    return ""


def _describe_difference(first: _Reading, second: _Reading) -> str:
    """Return what two readings disagree on: the games, the sides or who won. Empty if nothing."""
    first_games, second_games = first.games, second.games
    if len(first_games) != len(second_games):
        return f"the number of games ({len(first_games):,} or {len(second_games):,} in the sample)"
    if first_games.sided != second_games.sided:
        return "whether the games have sides"
    if any(
        np.count_nonzero(getattr(first_games, name))
        != np.count_nonzero(getattr(second_games, name))
        for name in ("decided", "drawn")
    ):
        return "which games have a winner"
    first_movers = [own.candidate.mapping.get("first") for own in (first, second)]
    if None not in first_movers and first_movers[0] != first_movers[1]:
        return "which side comes first"
    winner_counts = [_count_winners(first_games), _count_winners(second_games)]
    if not any(winner_counts):
        return ""
    # One reading may call a column `team` and the other `player`.
    matches = [
        own == other
        for own in winner_counts[0]
        for other in winner_counts[1]
        if own.keys() & other.keys()
    ]
    return "" if matches and all(matches) else "who won" if matches else "the sides"


def _count_winners(games: Games) -> list[Counter[str]]:
    """Return the wins of each value, for each attribute that identifies a side."""
    counters = []
    for name in ("player", "team", "side"):
        if (column := games.columns.get(name)) is not None:
            counts = column[games.decided, 0].count_values().tolist()
            counters.append(+Counter(dict(zip(column.values[1:], counts[1:], strict=True))))
    return list(filter(None, counters))
