"""The meaning of each pair of side columns: player, team, faction, picks, bans or rating."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from mining.io.readers.tables.inference import flags, hints
from mining.io.readers.tables.inference.pairs import (
    HOME_AWAY,
    ColumnPair,
    Pairing,
    PairingKind,
    Words,
    find_pairings,
)
from mining.io.readers.tables.inference.profile import ColumnProfile, TableProfile
from mining.model.games.column import DictionaryColumn, compute_group_ids
from mining.schema.records import Json

_NAME_WORDS = hints.parse_word_set("name names full long short display")
_LABEL_WORDS = _NAME_WORDS | hints.parse_word_set("id ids key tag code abbr abbrev slug api list")
_FILLER_WORDS = hints.parse_word_set("of the p t side neutral tie")
_ROLE_NAMES = hints.parse_word_set(
    "top jungle jungler jng jg jgl mid middle adc bot bottom carry support sup supp utility "
    "offlane safelane roam roamer tank healer"
)
_LATER_RATING_WORDS = hints.parse_word_set(
    "diff change delta post after new end prob gain deviation rd"
)
_NEUTRAL_WORDS = _LABEL_WORDS | _FILLER_WORDS
_SIDE_WORDS = _NEUTRAL_WORDS | {"team", "player"}
# A side that is one hero plays it as a faction.
_FACTION_WORDS = hints.FACTION | {"hero"}
_LIST_PUNCTUATION = re.compile(r"""^[\[({]|[])}]$|['"]""")
_DELIMITERS = (";", "|", ",", "/", "+", " ")
_LIST_PROBE_COUNT = 200
_MIN_UNHINTED_SLOT_COUNT = 3
_MIN_CODE_COUNT = 10
_MAX_REPEAT_RATE = 0.1
# Elements of a list recur across rows, unlike measurements.
_MAX_DISTINCT_ELEMENT_RATE = 0.6
_MIN_ROSTER_RATE = 0.6
_MIN_ROLE_COUNT = 2
_MIN_PHRASE_COUNT = 3
_MIN_CHANCE_REPEAT_COUNT = 5


@dataclass
class SideFields:
    """The `sides` objects of a mapping, by side, and the pairs that each role uses."""

    sides: tuple[dict[str, Json], dict[str, Json]] = field(default_factory=lambda: ({}, {}))
    pairs: dict[str, list[ColumnPair]] = field(default_factory=dict)
    has_hinted_columns: bool = True  # False if only their values suggest the players.
    # Lists of actions that are not mapped, because their spaces are ambiguous.
    unsplit_columns: list[ColumnProfile] = field(default_factory=list)

    def assign(self, role: str, pairs: list[ColumnPair], delimiter: str | None = None) -> None:
        """Map `pairs` to `role` on both sides, unless there are none."""
        if pairs:
            self.pairs[role] = pairs
            for index, side in enumerate(self.sides):
                side[role] = build_reference([pair.columns[index] for pair in pairs], delimiter)

    @property
    def entities(self) -> list[ColumnPair]:
        """The pairs that say who plays."""
        return self.pairs.get("team", []) + self.pairs.get("player", [])

    @property
    def columns(self) -> list[ColumnProfile]:
        """All mapped columns."""
        return [column for pairs in self.pairs.values() for p in pairs for column in p.columns]


def build_reference(columns: Sequence[ColumnProfile], delimiter: str | None = None) -> Json:
    """Return the column reference to `columns`, whose cells are split at `delimiter`."""
    titles = [column.title for column in columns]
    reference = titles[0] if len(titles) == 1 else titles
    return {"column": reference, "split": delimiter} if delimiter else reference


def assign_side_fields(profile: TableProfile, pairing: Pairing) -> SideFields:
    """Return the roles of the pairs of `pairing`. The result is not among them."""
    fields = SideFields()
    for role in ("ban", "action"):
        _assign_actions(profile, fields, role, pairing.pairs)
    unused = [pair for pair in pairing.pairs if pair.first not in fields.columns]
    _assign_entities(fields, pairing, unused)
    unused = [pair for pair in unused if pair.first not in fields.columns]
    _assign_unhinted_slots(fields, unused)
    factions = [
        pair
        for pair in pairing.pairs
        if _is_named(pair, _FACTION_WORDS)
        and pair.is_label
        and _is_categorical(pair)
        and pair not in fields.entities
        and (pair in unused or fields.pairs.get("action") == [pair])
        and not find_delimiter(pair.first)
    ]
    fields.assign("faction", _prefer_names(factions)[:1])
    if not fields.pairs.keys() - {"ban"}:
        fields.has_hinted_columns = False
        names = [pair for pair in unused if _is_unhinted_entity(pair)]
        fields.assign("player", sorted(names, key=lambda pair: -len(pair.domain))[:1])
    ratings = [
        pair
        for pair in unused
        if pair.has_hint(hints.RATING)
        and not pair.has_hint(_LATER_RATING_WORDS)
        and pair.is_numeric
    ]
    fields.assign("rating", ratings[:1])
    seats = [
        pair
        for pair in unused
        if set(pair.words) <= _SIDE_WORDS | hints.SEAT
        and pair.has_hint(hints.SEAT)
        and pair.is_entity
        and len(pair.domain) == len(fields.sides)
    ]
    fields.assign("side", seats[:1])
    _assign_roles(fields)
    return fields


def find_recorded_actions(profile: TableProfile, columns: list[ColumnProfile]) -> SideFields:
    """Return the picks and bans among `columns`, for a table that records only the first side."""
    fields = SideFields()
    pairs = [ColumnPair(column, column, column.words) for column in columns]
    if family := flags.find_flag_family(columns):
        fields.pairs["action"] = [ColumnPair(column, column, column.words) for column in family]
        fields.sides[0]["action"] = flags.build_flag_reference(profile, family)
    else:
        for role in ("ban", "action"):
            _assign_actions(profile, fields, role, pairs)
    fields.sides[1].clear()
    return fields


def find_unsplit_columns(profile: TableProfile) -> list[ColumnProfile]:
    """Return the space-separated lists that would be actions if no name contained a space."""
    if not (columns := list(filter(_has_ambiguous_spaces, profile.columns))):
        return []
    readings = [assign_side_fields(profile, pairing) for pairing in find_pairings(profile)]
    readings.append(find_recorded_actions(profile, columns))
    return [column for column in columns if any(column in own.unsplit_columns for own in readings)]


def find_delimiter(column: ColumnProfile) -> str | None:
    """Return the character that separates several recurring elements in each cell, if any."""
    if column.is_list or column.is_url or column.numbers is not None:
        return None
    cells = column.values[:_LIST_PROBE_COUNT]
    for delimiter in _DELIMITERS:
        lists = [[part.strip() for part in cell.split(delimiter)] for cell in cells]
        elements = [element for own in lists for element in own]
        # Commas and spaces also occur within names.
        min_length = {" ": 4, ",": 2.5}.get(delimiter, 1.8)
        is_long = len(elements) >= min_length * len(cells) > 0
        if is_long and (delimiter != " " or _are_recurring(elements)):
            return delimiter
    return None


def _has_ambiguous_spaces(column: ColumnProfile) -> bool:
    """Return whether spaces both separate the names in a cell and occur within some names."""
    if find_delimiter(column) != " ":
        return False
    lists = [cell.split() for cell in column.values[:_LIST_PROBE_COUNT]]
    word_counts = Counter(word for words in lists for word in words)
    bigram_counts = Counter(bigram for words in lists for bigram in pairwise(words))
    # Two words that occur only next to each other are one name.
    phrase_count = sum(
        count
        for (first, second), count in bigram_counts.items()
        if word_counts[first] == word_counts[second] == count >= _MIN_PHRASE_COUNT
    )
    has_equal_lengths = len(set(map(len, lists))) == 1
    return phrase_count > (len(lists) if has_equal_lengths else 0)


def _can_hold_actions(pair: ColumnPair) -> bool:
    """Return False for URLs, and for lists that no delimiter splits into whole names."""
    return not any(column.is_url or _has_ambiguous_spaces(column) for column in pair.columns)


def _are_recurring(elements: list[str]) -> bool:
    return len(set(elements)) <= _MAX_DISTINCT_ELEMENT_RATE * len(elements)


def _is_list_of_picks(column: ColumnProfile) -> bool:
    """Return whether the cells are lists of distinct elements that recur across rows."""
    if column.is_arrow_list:
        cells = column.table.cells.column(column.index).slice(0, _LIST_PROBE_COUNT).to_pylist()
        lists = [list(map(str, cell)) for cell in cells if cell]
    elif delimiter := ("," if column.is_list else find_delimiter(column)):
        lists = [
            [part.strip() for part in _LIST_PUNCTUATION.sub("", cell).split(delimiter)]
            for cell in column.values[:_LIST_PROBE_COUNT]
        ]
    else:
        return False
    repeat_count = sum(len(set(own)) < len(own) for own in lists)
    return (
        bool(lists)
        and repeat_count <= _MAX_REPEAT_RATE * len(lists)
        and (len(lists) < _LIST_PROBE_COUNT or _are_recurring([e for own in lists for e in own]))
    )


def _is_named(pair: ColumnPair, words: frozenset[str]) -> bool:
    """Return whether the name of `pair` has one of `words`, and no word that changes its sense."""
    return pair.has_hint(words) and set(pair.words) <= words | _SIDE_WORDS


def _is_categorical(pair: ColumnPair) -> bool:
    """Return whether `pair` holds names or ids, as opposed to counts such as `cards`."""
    return (
        not pair.is_numeric
        or pair.has_hint(_LABEL_WORDS)
        or (len(pair.domain) >= _MIN_CODE_COUNT and not any(w.endswith("s") for w in pair.words))
    )


def _prefer_names(pairs: list[ColumnPair]) -> list[ColumnPair]:
    """Sort `pairs` so that full names precede abbreviations, and those precede numeric ids."""
    return sorted(
        pairs, key=lambda pair: (pair.is_numeric, pair.has_hint(_LABEL_WORDS - _NAME_WORDS))
    )


def _get_slot(pair: ColumnPair, words: frozenset[str]) -> Words:
    """Return the words that distinguish `pair` from other pairs with the hint `words`."""
    return tuple(word for word in pair.words if word not in words and word not in _SIDE_WORDS)


def _group_slots(pairs: list[ColumnPair], words: frozenset[str]) -> list[list[ColumnPair]]:
    """Group `pairs` whose names differ only in a number, or in their one unhinted word."""
    groups = defaultdict(list)
    for pair in pairs:
        slot = _get_slot(pair, words)
        is_named_slot = len(slot) == 1 and (not pair.is_numeric or slot[0] in _ROLE_NAMES)
        template = tuple(
            "#" if word.isdigit() else "*" if is_named_slot and word in slot else word
            for word in pair.words
        )
        groups[template].append(pair)
    return list(groups.values())


def _stack_codes(group: list[ColumnPair]) -> DictionaryColumn:
    """Return the first side's cells of `group` in one dictionary, shape (slots, rows)."""
    cells = DictionaryColumn.concatenate([pair.first.text for pair in group])
    return DictionaryColumn(cells.values, cells.codes.reshape(len(group), -1))


def _are_slots(group: list[ColumnPair]) -> bool:
    """Return whether the cells of one side are labels that do not repeat within a row."""
    if not all(pair.is_label or not pair.domain for pair in group) or not group[0].domain:
        return False
    return _count_repeating_rows(_stack_codes(group)) <= _MAX_REPEAT_RATE * len(
        group[0].first.table
    )


def _count_repeating_rows(cells: DictionaryColumn) -> int:
    """Return the number of rows with one value in two slots. `cells` has shape (slots, rows)."""
    # 0 and -1 pad unused slots.
    is_padding = cells.evaluate_predicate(("0", "-1").__contains__)
    codes = np.sort(np.where(is_padding, 0, cells.codes), axis=0)
    return int(((codes[1:] == codes[:-1]) & (codes[1:] > 0)).any(axis=0).sum())


def _is_sampled_without_replacement(group: list[ColumnPair]) -> bool:
    """Return whether all slots share one domain, and repeat in a row far less than by chance.

    This distinguishes ids from measurements, such as each member's gold.
    """
    outer_slots = ColumnPair(group[0].first, group[-1].first, ())
    if not all(pair.has_shared_domain for pair in (*group, outer_slots)):
        return False
    cells = _stack_codes(group)
    shifted = np.stack([np.roll(codes, index) for index, codes in enumerate(cells.codes)])
    chance_count = _count_repeating_rows(DictionaryColumn(cells.values, shifted))
    return (
        chance_count >= _MIN_CHANCE_REPEAT_COUNT
        and _count_repeating_rows(cells) <= _MAX_REPEAT_RATE * chance_count
    )


def _is_action_group(group: list[ColumnPair], words: frozenset[str]) -> bool:
    """Return whether `group`, whose names have the hint `words`, holds one action in each cell."""
    first = group[0]
    qualifiers = [w for w in _get_slot(first, words) if not w.isdigit() and w not in _ROLE_NAMES]
    if not first.is_label or (first.is_numeric and qualifiers):
        return False
    if len(group) == 1:
        return _is_categorical(first)
    return _are_slots(group) or not (first.is_numeric or qualifiers)


def _assign_actions(
    profile: TableProfile, fields: SideFields, role: str, pairs: list[ColumnPair]
) -> None:
    """Assign to `role`, "action" or "ban", the best list, group of slots or family of flags."""
    is_ban = role == "ban"
    words = hints.ACTION | hints.BAN
    pairs = [pair for pair in pairs if pair.has_hint(hints.BAN) == is_ban]
    flag_pairs = [
        pair
        for pair in pairs
        if pair.first is not pair.second
        and all(map(flags.is_flag, pair.columns))
        and not pair.has_hint(hints.RESULT | hints.PARTIAL)
    ]
    hinted = [pair for pair in pairs if pair.has_hint(words)]
    groups = [group for group in _group_slots(hinted, words) if _is_action_group(group, words)]
    groups += [[pair] for pair in hinted if pair.first.is_list and _is_named(pair, words)]
    groups += [
        [pair]
        for pair in pairs
        if (pair.has_hint(words) or set(pair.words) <= _NEUTRAL_WORDS | {"team"})
        and (pair.first is not pair.second or pair.has_hint(words))
        and _is_list_of_picks(pair.first)
    ]
    columns = dict.fromkeys(column for group in groups for pair in group for column in pair.columns)
    fields.unsplit_columns += filter(_has_ambiguous_spaces, columns)
    groups = [group for group in groups if all(map(_can_hold_actions, group))]

    def rank_group(group: list[ColumnPair]) -> tuple[bool, bool, bool, int]:
        first = group[0]
        is_multiple = len(group) > 1 or first.first.is_list or bool(find_delimiter(first.first))
        is_qualified = len(group) == 1 and bool(_get_slot(first, words))
        is_equipment = not first.has_hint(hints.CHARACTER)
        return not is_multiple, is_qualified, first.is_numeric, is_equipment

    if len(flag_pairs) >= flags.MIN_FAMILY_SIZE and flags.is_sparse([p.first for p in flag_pairs]):
        fields.pairs[role] = flag_pairs
        for index, side in enumerate(fields.sides):
            family = [pair.columns[index] for pair in flag_pairs]
            side[role] = flags.build_flag_reference(profile, family)
    elif groups:
        group = min(groups, key=rank_group)
        fields.assign(role, group, find_delimiter(group[0].first) if len(group) == 1 else None)


def _assign_entities(fields: SideFields, pairing: Pairing, pairs: list[ColumnPair]) -> None:
    """Assign the team and the players among `pairs`."""
    entity_words = hints.PLAYER | hints.TEAM
    teams: list[ColumnPair] = []
    players: list[ColumnPair] = []
    for pair in pairs:
        slot = _get_slot(pair, entity_words)
        nouns = [word for word in pair.words if word in entity_words]
        if pair.first.is_list and _is_named(pair, hints.PLAYER) and nouns[-1] in hints.PLAYER:
            players.append(pair)
        elif not pair.is_entity or pair.has_hint(hints.SEAT - {"side"}):
            continue
        elif nouns and nouns[-1] in hints.PLAYER:
            if all(word.isdigit() or word in _ROLE_NAMES for word in slot):
                players.append(pair)
        elif slot:
            if "p" in pair.words and all(map(str.isdigit, slot)):
                players.append(pair)
        elif pair.words[-1:] != ("side",) or len(pair.words) == 1:
            is_team = (
                bool(nouns)
                or "t" in pair.words
                or pairing.markers is HOME_AWAY
                or (pairing.kind is PairingKind.PERSPECTIVE and pair.first.has_hint(hints.TEAM))
            )
            # A bare number, such as W and L for a record, identifies nobody.
            if not pair.is_numeric or pair.words or len(pair.first.title) > 1:
                (teams if is_team else players).append(pair)
    fields.assign("team", _prefer_names(teams)[:1])
    groups = _group_slots(_prefer_names(players), entity_words)
    fields.assign("player", next(iter(groups), []))


def _assign_unhinted_slots(fields: SideFields, pairs: list[ColumnPair]) -> None:
    """Assign numbered or role-named slots, such as `blue_1` or `blue_top`, to players or picks."""
    slot_pairs = [
        pair
        for pair in pairs
        if len(slot := _get_slot(pair, frozenset())) == 1
        and (slot[0].isdigit() or slot[0] in _ROLE_NAMES)
    ]
    groups = _group_slots(slot_pairs, frozenset())
    if "action" not in fields.pairs:
        # Slots with an unknown noun, such as `blue_member_1`, need evidence from their values.
        numbered_pairs = [
            pair
            for pair in pairs
            if pair not in slot_pairs
            and any(map(str.isdigit, pair.words))
            and not pair.has_hint(hints.BAN | hints.OFFICIAL | hints.PLAYER | hints.ROLE)
        ]
        groups += [
            group
            for group in _group_slots(_prefer_names(numbered_pairs), frozenset())
            if len(group) >= _MIN_UNHINTED_SLOT_COUNT and _is_sampled_without_replacement(group)
        ]
    for group in groups:
        if len(group) < _MIN_UNHINTED_SLOT_COUNT or not _are_slots(group):
            continue
        if not all(map(_can_hold_actions, group)):
            continue
        is_roster = "action" in fields.pairs or _is_roster(group, fields.pairs.get("team", []))
        role = "player" if is_roster else "action"
        if role not in fields.pairs and not (is_roster and group[0].is_numeric):
            fields.assign(role, group)


def _is_roster(group: list[ColumnPair], teams: list[ColumnPair]) -> bool:
    """Return whether each value of `group` mostly occurs with one team, as players do."""
    if not teams:
        return False
    codes = group[0].first.text.codes
    group_ids, example_rows = compute_group_ids(codes, teams[0].first.text.codes)
    max_counts = np.zeros(len(group[0].first.text.values), np.int64)
    np.maximum.at(max_counts, codes[example_rows], np.bincount(group_ids))
    return bool(max_counts.sum() >= _MIN_ROSTER_RATE * len(codes))


def _is_unhinted_entity(pair: ColumnPair) -> bool:
    return (
        not pair.is_numeric
        and pair.is_entity
        and pair.has_shared_domain
        and not pair.has_hint(hints.RESULT | hints.SCORE | hints.SEAT | hints.OFFICIAL)
    )


def _assign_roles(fields: SideFields) -> None:
    """Name the roles where the slots of picks and players have words, and align those slots."""

    def list_slots(role: str) -> list[str]:
        words = (hints.ACTION | hints.PLAYER) - _ROLE_NAMES
        return [" ".join(_get_slot(pair, words)) for pair in fields.pairs.get(role, [])]

    players, actions = list_slots("player"), list_slots("action")
    if len(set(players)) == len(actions) > 1 and sorted(players) == sorted(actions):
        pairs_by_slot = dict(zip(players, fields.pairs["player"], strict=True))
        fields.assign("player", [pairs_by_slot[slot] for slot in actions])
    elif len(players) > 1 and actions:
        return
    slots = actions or players
    is_flag_family = isinstance(fields.sides[0].get("action"), dict)
    if len(_ROLE_NAMES.intersection(slots)) >= _MIN_ROLE_COUNT and not is_flag_family:
        for side in fields.sides:
            side["roles"] = slots
