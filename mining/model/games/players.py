"""The records of players and teams, and the names that probably denote one person."""

import re
import unicodedata
from collections import defaultdict
from itertools import permutations
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from mining.model.games.column import DictionaryColumn
from mining.model.games.table import Games
from mining.parsing.cells import MISSING_VALUES
from mining.runtime.array_types import Indices, IntArray, Mask
from mining.schema.records import declare_field, get_base_fields, record

# A shorter stem occurs inside other names by chance.
_MIN_STEM_LENGTH = 4
_MIN_DISTINCT_CHARACTERS = 3
_MAX_TAG_LENGTH = 8
# A value that more names share is a placeholder or a common word. This also keeps output linear.
_MAX_GROUP_SIZE = 10
_PLACEHOLDER_ACCOUNTS = MISSING_VALUES | {"-1", "anonymous", "guest"}
# The letters that Unicode does not decompose into a base letter and an accent.
_BASE_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "\u0131": "i", "æ": "ae", "œ": "oe"}

# player code: {attribute value: game count}
ValueCounts = dict[int, dict[str, int]]


@record
class Record:
    games: int
    wins: int
    draws: int
    losses: int
    against_same_name: int = declare_field("Games in which both sides have the name.")


@record
class TeamSummary(Record):
    team: str


@record
class PlayerSummary(Record):
    player: str
    factions: dict[str, int]
    accounts: dict[str, int]
    likely_aliases: list[str]


class _PlayerRelations(NamedTuple):
    factions: ValueCounts
    accounts: ValueCounts
    aliases: dict[int, set[int]]  # By player code, the codes of its likely aliases.


_relations_cache: WeakKeyDictionary[Games, _PlayerRelations] = WeakKeyDictionary()


def list_player_summaries(
    games: Games, offset: int, limit: int, search: str = ""
) -> tuple[list[PlayerSummary], int]:
    """Return the page of players that `_list_records` selects, and the number of all matches."""
    records, player_count = _list_records(games, "player", offset, limit, search)
    names = games.attributes.get_roster("player").members.values
    if (relations := _relations_cache.get(games)) is None:
        relations = _relations_cache[games] = _compute_player_relations(
            games, np.arange(len(games))
        )
    page = [
        PlayerSummary(
            **get_base_fields(totals, Record),
            player=names[code],
            factions=relations.factions[code],
            accounts=relations.accounts[code],
            likely_aliases=sorted(names[other] for other in relations.aliases[code]),
        )
        for code, totals in records.items()
    ]
    return page, player_count


def list_team_summaries(
    games: Games, offset: int, limit: int, search: str = ""
) -> tuple[list[TeamSummary], int]:
    """Return the page of teams that `_list_records` selects, and the number of all matches."""
    records, team_count = _list_records(games, "team", offset, limit, search)
    names = games.attributes.get_roster("team").members.values
    page = [
        TeamSummary(**get_base_fields(totals, Record), team=names[code])
        for code, totals in records.items()
    ]
    return page, team_count


def _list_records(
    games: Games, attribute: str, offset: int, limit: int, search: str
) -> tuple[dict[int, Record], int]:
    """Return records by code for the values of `attribute` that `_match_search` finds.

    They are `limit` values from `offset`, by descending game count. The total is also returned.
    """
    roster = games.attributes.require_roster(attribute, "dataset")
    members, (game_indices, sides) = roster.members, np.divmod(roster.side_indices, 2)
    is_on_both_sides = _is_on_both_sides(members, game_indices, sides)
    same_name_counts = members[is_on_both_sides].count_values() // 2
    game_counts = members.count_values() - same_name_counts
    game_counts[0] = 0  # The unknown value.
    if search.strip():
        game_counts *= _match_search(members.values, search)
    is_decided = games.decided[game_indices] & ~is_on_both_sides
    wins, losses = (members[is_decided & (sides == side)].count_values() for side in (0, 1))
    draws = members[games.drawn[game_indices] & ~is_on_both_sides].count_values()
    match_count = int(np.count_nonzero(game_counts))
    order = np.lexsort((np.array(members.values, object), -game_counts))[:match_count]
    records = {
        code: Record(
            games=int(game_counts[code]),
            wins=int(wins[code]),
            draws=int(draws[code]),
            losses=int(losses[code]),
            against_same_name=int(same_name_counts[code]),
        )
        for code in order[offset : offset + limit].tolist()
    }
    return records, match_count


def _match_search(names: list[str], search: str) -> Mask:
    """Return whether each of `names` has every word of `search`, in any order.

    Case, accents and punctuation are ignored, unless `search` has no letter or digit.
    """
    words = list(filter(None, map(_normalize_for_search, re.split(r"[\s,]+", search))))
    if not words:
        return np.array([search.strip() in name for name in names])
    # One call for all names, since there may be hundreds of thousands.
    text = _normalize_for_search("\n".join(name.replace("\n", " ") for name in names))
    keys = text.split("\n")
    is_match = np.ones(len(names), bool)
    for word in set(words):
        indices = np.flatnonzero(is_match).tolist()
        is_match[indices] = [word in keys[index] for index in indices]
    return is_match


def _normalize_for_search(text: str) -> str:
    """Return the stem of `text`, without accents."""
    stem = _compute_stem(unicodedata.normalize("NFKD", text.casefold()))
    for letter, base in _BASE_LETTERS.items():
        stem = stem.replace(letter, base)
    return stem


def _is_on_both_sides(members: DictionaryColumn, game_indices: Indices, sides: IntArray) -> Mask:
    """Return whether each member's name also occurs on the other side of the same game."""
    keys = (game_indices * np.int64(len(members.values)) + members.codes) * 2 + sides
    # `np.isin` would deduplicate the keys by hashing, which is much slower than this sort.
    sorted_keys, opponent_keys = np.sort(keys), keys ^ 1
    indices = np.searchsorted(sorted_keys, opponent_keys)
    return sorted_keys.take(indices, mode="clip") == opponent_keys


def find_likely_aliases(games: Games, player: str) -> list[str]:
    """Return the `likely_aliases` that `list_player_summaries` gives for `player`.

    It examines only the games of players who have a similar name or share an account.
    """
    attributes = games.attributes
    roster = attributes.get_roster("player")
    names, stem = roster.members.values, _compute_stem(player)
    player_code = roster.members.casefolded_codes[player.casefold()]
    is_player = roster.members.codes == player_code
    is_similar = np.zeros(len(names), bool)
    if len(stem) >= _MIN_STEM_LENGTH:
        prefix, suffix = stem[:_MIN_STEM_LENGTH], stem[-_MIN_STEM_LENGTH:]
        # One call for all names, since there may be hundreds of thousands.
        stems = _compute_stem("\n".join(names)).split("\n")
        is_similar[:] = [other.endswith(suffix) or other.startswith(prefix) for other in stems]
    side_mask = roster.mark_sides(is_similar[roster.members.codes] | is_player)
    if "account" in attributes:
        accounts = attributes.get_roster("account")
        is_used_by_player = accounts.count_members(roster.mark_sides(is_player)) > 0
        side_mask |= accounts.mark_sides(is_used_by_player[accounts.members.codes])
    game_indices = np.flatnonzero(side_mask[:, 0] | side_mask[:, 1])
    alias_codes = _compute_player_relations(games, game_indices).aliases[player_code]
    return sorted(names[code] for code in alias_codes)


def _compute_player_relations(games: Games, game_indices: Indices) -> _PlayerRelations:
    """Return each player's factions, accounts and likely aliases in the games at `game_indices`."""
    factions = _count_values_by_player(games, game_indices, "faction")
    accounts = _count_values_by_player(games, game_indices, "account")
    members = games.attributes.get_roster("player")[game_indices].members
    names = {code: members.values[code] for code in np.unique(members.codes).tolist() if code}
    aliases: dict[int, set[int]] = defaultdict(set)
    for group in (
        *_group_by_account(games, accounts),
        *_find_tagged_pairs(names, factions),
        *_find_abbreviated_pairs(names),
    ):
        for code in group:
            aliases[code] |= group - {code}
    return _PlayerRelations(factions, accounts, aliases)


def _compute_stem(name: str) -> str:
    """Return `name` case-folded, with only its letters, digits and newlines."""
    return re.sub(r"[^\w\n]|_", "", name).casefold()


def _count_values_by_player(games: Games, game_indices: Indices, name: str) -> ValueCounts:
    """Count how often each player has each value of the attribute `name` in `game_indices`."""
    value_counts: ValueCounts = defaultdict(dict)
    if name not in games.attributes:
        return value_counts
    players = games.attributes.get_roster("player")[game_indices]
    roster = games.attributes.get_roster(name)[game_indices]
    column = (
        players.align_values(roster) if roster.has_teams else roster.members[players.side_indices]
    )
    radix = len(column.values)
    keys = players.members.codes * np.int64(radix) + column.codes
    distinct_keys, counts = np.unique(keys, return_counts=True)
    for key, count in zip(distinct_keys.tolist(), counts.tolist(), strict=True):
        player_code, value_code = divmod(key, radix)
        if value_code:
            value_counts[player_code][column.values[value_code]] = count
    return value_counts


def _group_by_account(games: Games, accounts: ValueCounts) -> list[set[int]]:
    """Return the player codes that use each account, omitting placeholder accounts."""
    players_by_account = defaultdict(set)
    for code, account_counts in accounts.items():
        for account in account_counts:
            if code and account.strip("0.-") and account.lower() not in _PLACEHOLDER_ACCOUNTS:
                players_by_account[account].add(code)
    if column := games.attributes.get("account"):
        # An account on both sides of a game is a placeholder.
        first, second = column.codes.T
        for code in np.unique(first[first == second]).tolist():
            players_by_account.pop(column.values[code], None)
    return [group for group in players_by_account.values() if len(group) <= _MAX_GROUP_SIZE]


def _find_abbreviated_pairs(names: dict[int, str]) -> list[set[int]]:
    """Return the codes of pairs of `names` such as "Kasparov, Gary" and "Kasparov,G"."""
    families = defaultdict(list)
    for code, name in names.items():
        surname, _, first_name = map(_compute_stem, name.partition(","))
        if first_name and len(surname) >= _MIN_STEM_LENGTH:
            families[surname].append((code, first_name))
    return [
        {short_code, long_code}
        for family in families.values()
        if len(family) <= _MAX_GROUP_SIZE
        for (short_code, short_name), (long_code, long_name) in permutations(family, 2)
        if long_name.startswith(short_name)
    ]


def _find_tagged_pairs(names: dict[int, str], factions: ValueCounts) -> list[set[int]]:
    """Return the codes of pairs of `names` that differ by a clan tag prefix and share a faction."""
    stems = {code: _compute_stem(name) for code, name in names.items()}
    codes_by_stem = {
        stem: code for code, stem in stems.items() if len(set(stem)) >= _MIN_DISTINCT_CHARACTERS
    }
    tagged_codes = defaultdict(list)
    for code, stem in stems.items():
        for tag_length in range(min(_MAX_TAG_LENGTH, len(stem) - _MIN_STEM_LENGTH) + 1):
            if (untagged_code := codes_by_stem.get(stem[tag_length:], code)) != code:
                tagged_codes[untagged_code].append(code)
    return [
        {untagged_code, code}
        for untagged_code, codes in tagged_codes.items()
        if len(codes) < _MAX_GROUP_SIZE
        for code in codes
        if not factions[code] or factions[code].keys() & factions[untagged_code].keys()
    ]
