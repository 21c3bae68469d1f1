"""How a row of a joined table finds its side: by seat, team or player."""

from dataclasses import dataclass, field, replace

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.log_labels import SEAT_PAIRS, Labels, is_numeric, name_seats
from mining.io.readers.tables.inference.log_results import create_reference, match_seat
from mining.io.readers.tables.inference.logs import list_mapped_titles
from mining.io.readers.tables.inference.profile import ColumnProfile, TableProfile
from mining.io.readers.tables.inference.row_groups import RowGroups
from mining.schema.records import Json

_MIN_COVERAGE = 0.8
_MAX_SLOT_COUNT = 32
_OWN_WORDS = hints.parse_word_set("me self own my user player friendly ally")


@dataclass(frozen=True)
class SideLink:
    """A joined table's `column` has the side's value in `role`, after `translation`.

    `accounts` has, by side name, the main table's column to add as that side's `account`.
    `is_guess` says that the sides could also be the other way round.
    """

    role: str
    column: ColumnProfile
    translation: dict[str, str] = field(default_factory=dict)
    accounts: dict[str, str] = field(default_factory=dict)
    is_guess: bool = False

    @property
    def reference(self) -> Json:
        """The value of `role` in the joined table's mapping."""
        return create_reference(self.column, self.translation)


class SideIndex:
    """The values that identify the sides of `profile` when it is read with `mapping`."""

    def __init__(self, profile: TableProfile, mapping: dict[str, Json]) -> None:
        self._profile, self._sides = profile, mapping.get("sides", {})
        self._seat = (
            profile.columns_by_title.get(title)
            if isinstance(title := mapping.get("side"), str)
            else None
        )
        parts = list(self._sides.values()) or [mapping]
        self._domains = {
            role: frozenset().union(*(self._list_values(part.get(role)) for part in parts))
            for role in ("side", "team", "account", "player")
        }

    def _list_values(self, reference: Json) -> set[str]:
        if isinstance(reference, dict) and "values" in reference:
            return {str(value).casefold() for value in reference["values"].values()}
        columns = map(self._profile.columns_by_title.get, list_mapped_titles(reference))
        return {value for column in columns if column for value in column.domain}

    def find_side_link(self, labels: Labels) -> SideLink | None:
        """Return the best of a joined table's `labels` that identifies a side."""
        for role, domain in self._domains.items():
            for column in labels.hinted:
                # Numbers of different roles coincide by chance.
                is_comparable = not is_numeric(column) or column in (
                    {"side": labels.seats, "team": labels.teams}.get(role, labels.players)
                )
                if is_comparable and _measure_coverage(column, domain) >= _MIN_COVERAGE:
                    return SideLink(role, column)
        seats = sorted(self._domains["side"]) or list(self._sides)
        links = [
            link
            for column in labels.hinted
            if column.distinct_count == 2 and (link := _link_seats(column, seats))
        ]
        links += filter(None, map(self._link_slots, labels.players))
        links += filter(None, map(self._link_ids, labels.teams + labels.players))
        if not links:
            links = [
                SideLink(role, column)
                for role, domain in self._domains.items()
                for column in labels.unhinted
                if _measure_coverage(column, domain) >= _MIN_COVERAGE
            ]
            # Of several, such as the attacker and the target, the first is only a guess.
            links = [replace(link, is_guess=len(links) > 1) for link in links]
        return min(links, key=lambda link: link.is_guess, default=None)

    def _link_slots(self, column: ColumnProfile) -> SideLink | None:
        """Link through a player's number within the game, if each number has a fixed seat."""
        slot = self._profile.columns_by_title.get(column.title)
        if self._seat is None or slot is None or slot.distinct_count > _MAX_SLOT_COUNT:
            return None
        rows = RowGroups(slot.text.codes, self._seat.text.codes).example_rows
        translation = {
            slot.text.values[slot.text.codes[row]]: self._seat.text.values[
                self._seat.text.codes[row]
            ]
            for row in rows
        }
        return SideLink("side", column, translation) if len(translation) == len(rows) else None

    def _link_ids(self, column: ColumnProfile) -> SideLink | None:
        """Link through two columns that the mapping does not use, such as the teams' ids."""
        if not self._sides or self._domains["account"] or column.distinct_count <= 2:
            return None
        accounts = {}
        side_words = {
            name: {
                word
                for title in (name, *list_mapped_titles(side))
                for word in hints.tokenize_title(title)
            }
            for name, side in self._sides.items()
        }
        for name, words in side_words.items():
            own_words = words.difference(*(w for n, w in side_words.items() if n != name))
            matching = (
                own
                for own in self._profile.columns
                if own_words.intersection(own.words)
                and own.has_hint(hints.ID | hints.TEAM | hints.PLAYER)
                and not own.has_hint(hints.SCORE | hints.RESULT)
                and _measure_coverage(column, own.domain) >= _MIN_COVERAGE / 2
            )
            if own := next(matching, None):
                accounts[name] = own.title
        return SideLink("account", column, accounts=accounts) if len(accounts) == 2 else None


def _measure_coverage(column: ColumnProfile, domain: frozenset[str]) -> float:
    """Return the share of the filled cells of `column` whose value is in `domain`."""
    if domain.isdisjoint(column.domain):
        return 0
    is_covered = column.text.evaluate_predicate(lambda value: value.casefold() in domain)
    return float(is_covered.sum() / column.is_filled.sum())


def _link_seats(column: ColumnProfile, seats: list[str]) -> SideLink | None:
    """Match the two values of `column` with the two `seats`."""
    if len(seats) != 2:
        return None
    values = sorted(column.values, key=lambda value: (len(value), value))
    names = name_seats(column) or {value: value for value in values}
    matches = [_match_side_name(names[value], seats) for value in values]
    is_guess = False
    if is_numeric(column) and not name_seats(column) and None in matches:
        # Seats are numbered in their conventional order, but 1 may also be a flag for "home".
        folded = [seat.casefold() for seat in seats]
        pair = next((pair for pair in SEAT_PAIRS if set(pair) == set(folded)), None)
        matches = [seats[folded.index(pair[0])] if pair else seats[0], None]
        is_guess = pair is None or (pair[0] in ("home", "white", "me") and values[0] == "0")
    if matches[0] == matches[1]:
        return None
    is_in_order = matches[0] == seats[0] or matches[1] == seats[1]
    pairs = zip(values, seats if is_in_order else seats[::-1], strict=True)
    translation = {value: seat for value, seat in pairs if value.casefold() != seat.casefold()}
    return SideLink("side", column, translation, is_guess=is_guess)


def _match_side_name(value: str, seats: list[str]) -> str | None:
    """Extend `match_seat` to the synonyms of the recording player and the opponent."""
    words = set(hints.tokenize_title(value))
    opponents = [
        seat for seat in seats if not hints.OPPONENT.isdisjoint(hints.tokenize_title(seat))
    ]
    if len(opponents) == 1 and words & (hints.OPPONENT | _OWN_WORDS):
        return opponents[0] if words & hints.OPPONENT else seats[seats[0] == opponents[0]]
    return match_seat(value, seats)
