"""The invariants of two-sided games, which expose a wrong mapping."""

import re
from collections import Counter
from contextlib import suppress

import numpy as np

from mining.io.assemble import Rows
from mining.io.distinct_rows import find_distinct_pairs
from mining.io.readers.tables.mapping import MappingError
from mining.io.sides import Result, pair_with_result
from mining.model.games.column import DictionaryColumn, compute_group_ids
from mining.model.games.column_names import split_words
from mining.model.games.table import Games
from mining.parsing.ordering import compute_natural_key
from mining.runtime.array_types import IntArray

# An American football roster has 53.
_MAX_SIDE_SIZE = 100
# A fault in more than this share of the games is the mapping's, not the data's.
_MAX_FAULTY_SHARE = 0.1
# A seat with an 80% win rate wins this many games in a row once in 800 tries.
_MIN_GAMES_FOR_SEAT_CHECK = 30
_MAX_SEAT_WIN_RATE = 0.99
_MIN_ACTIONS_FOR_REPEAT_CHECK = 50
_MIN_GAMES_FOR_ROSTER_CHECK = 3
_MAX_REPEATED_NAME_SHARE = 0.05
_MIN_ROSTER_SIZE, _MAX_ROSTER_VARIATION = 1.5, 0.35
_LIST_LIKE = re.compile(r"(?:[^\s,;|]+[\s,;|]+){4}|(?:[^,;|]+[,;|]){2}")
_GAME_WORDS = {"game", "map", "set", "leg"}
_NUMBER_WORDS = {"no", "nr", "num", "number", "id", "index", "idx"}
_CHECK_GAME = (
    "Check that `game` names the id of one game, and not of a series or a number within one"
)


def check_rows(rows: Rows) -> None:
    """Raise MappingError if the ids of `rows` merge several games."""
    game_count = max(1, int(np.count_nonzero(rows.game.count_values())))

    def reject_common_fault(game_codes: IntArray, evidence: str) -> None:
        faulty = np.unique(game_codes)
        if len(faulty) > max(1, _MAX_FAULTY_SHARE * game_count):
            raise MappingError(
                f"In {len(faulty):,} of {game_count:,} games, such as "
                f"{rows.game.values[faulty[0]][:60]!r}, {evidence}. {_CHECK_GAME}."
            )

    if rows.result is not None and (player := rows.attributes.get("player")):
        games, keys = find_distinct_pairs(
            rows.game.codes, pair_with_result(player.codes, rows.result)
        )
        players, results = np.divmod(keys, len(Result))
        # The results of one player in one game are adjacent, from WIN to LOSS.
        is_boundary = np.ones(len(games) + 1, bool)
        is_boundary[1:-1] = (games[1:] != games[:-1]) | (players[1:] != players[:-1])
        is_first, is_last = is_boundary[:-1] & (players > 0), is_boundary[1:] & (players > 0)
        member_games = games[is_first]
        player_counts = np.bincount(member_games, minlength=len(rows.game.values))
        if (
            len(member_games)
            and (median := np.median(player_counts[player_counts > 0]) / 2) > _MAX_SIDE_SIZE
        ):
            raise MappingError(f"Each side has about {median:,.0f} players. {_CHECK_GAME}.")
        on_both_sides = member_games[
            (results[is_first] == Result.WIN) & (results[is_last] == Result.LOSS)
        ]
        # One name on both sides may be a placeholder, such as "anonymous".
        is_repeated = np.bincount(on_both_sides, minlength=len(player_counts)) > 1
        reject_common_fault(np.flatnonzero(is_repeated), "the same players both win and lose")
    for name, column in rows.attributes.items():
        words = split_words(name)
        if name == "date":
            reject_common_fault(_find_long_games(rows.game, column), "the rows are days apart")
        elif words and words[0] in _GAME_WORDS and {*words[1:]} <= _NUMBER_WORDS and name != "map":
            games = rows.game.codes[: len(column.codes)][column.codes > 0]
            games = find_distinct_pairs(games, column.codes[column.codes > 0])[0]
            varying = np.flatnonzero(np.bincount(games) > 1)
            reject_common_fault(varying, f"the rows have several values of {name!r}")


def _find_long_games(game: DictionaryColumn, dates: DictionaryColumn) -> IntArray:
    """Return the codes of the games whose `dates` are more than one day apart."""
    days = np.full(len(dates.values), np.nan)
    for code, date in enumerate(dates.values[1:], 1):
        with suppress(ValueError):
            days[code] = np.datetime64(date[:10], "D").astype(int)
    games, date_codes = find_distinct_pairs(game.codes[: len(dates.codes)], dates.codes)
    first, last = np.full((2, len(game.values)), np.nan)
    np.fmin.at(first, games, days[date_codes])
    np.fmax.at(last, games, days[date_codes])
    return np.flatnonzero(last - first > 1)


def is_roster(game: DictionaryColumn, names: DictionaryColumn) -> bool:
    """Return whether `names` could be players: distinct in each game, and of a steady number."""
    row_counts = np.bincount(game.codes)
    row_counts = row_counts[row_counts > 0]
    if len(row_counts) < _MIN_GAMES_FOR_ROSTER_CHECK:
        return False
    distinct_count = len(compute_group_ids(game.codes, names.codes)[1])
    return bool(
        distinct_count >= (1 - _MAX_REPEATED_NAME_SHARE) * len(game.codes)
        and row_counts.mean() >= _MIN_ROSTER_SIZE
        and row_counts.std() <= _MAX_ROSTER_VARIATION * row_counts.mean()
    )


def check_game_counts(game_count: int, left_out: dict[str, str]) -> None:
    """Raise MappingError if more games are in `left_out`, by id with a reason, than were read."""
    if len(left_out) > game_count:
        reason, count = Counter(left_out.values()).most_common(1)[0]
        example = min((id for id in left_out if left_out[id] == reason), key=compute_natural_key)
        raise MappingError(
            f"{len(left_out):,} of {len(left_out) + game_count:,} games would be left out, so none "
            f"was read. {count:,} have this fault, such as {example!r}: {reason}. "
            "Check that each game has its own id, and that `columns` names the result and "
            "the side or team."
        )


def count_seat_wins(games: Games) -> Counter[str]:
    """Count each seat's wins against another seat."""
    if not (games.sided and (seats := games.columns.get("side"))):
        return Counter()
    winning, losing = seats.codes[games.decided].T
    win_counts = np.bincount(winning[(winning != losing) & (winning > 0)])
    return Counter(dict(zip(seats.values, win_counts.tolist(), strict=False)))


def check_seat_wins(win_counts: Counter[str]) -> None:
    """Raise MappingError if one seat has nearly all of `win_counts`."""
    total = win_counts.total()
    for seat, win_count in win_counts.most_common(1):
        if total >= _MIN_GAMES_FOR_SEAT_CHECK and win_count >= _MAX_SEAT_WIN_RATE * total:
            raise MappingError(
                f"The seat {seat[:60]!r} wins {win_count:,} of {total:,} games. If the table lists "
                "the winner first, name the sides `winner` and `loser`, which are not seats."
            )


def check_actions(games: Games) -> None:
    """Raise MappingError if whole lists were taken for actions."""
    names, event_count = games.action_names, int(games.event_counts.sum())
    if len(names) >= _MIN_ACTIONS_FOR_REPEAT_CHECK and len(names) > event_count / 2:
        lists = [name for name in names if _LIST_LIKE.match(name)]
        if len(lists) > len(names) / 2:
            raise MappingError(
                f"Of {event_count:,} actions, {len(names):,} differ from all others, such as "
                f"{min(lists)[:60]!r}. If a cell is a list, give its `split`, or use `moves`."
            )
