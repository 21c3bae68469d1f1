"""Proposals of mappings for a table with a row for each game, or for each round of a game."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mining.io.readers.tables.inference import flags, hints
from mining.io.readers.tables.inference.attributes import choose_attributes, choose_side_attributes
from mining.io.readers.tables.inference.game_keys import (
    GameKey,
    compute_constant_rate,
    find_game_key,
)
from mining.io.readers.tables.inference.mirrors import detect_mirroring
from mining.io.readers.tables.inference.outcomes import find_outcomes
from mining.io.readers.tables.inference.pairs import (
    PERSPECTIVE,
    WHITE_BLACK,
    ColumnPair,
    Pairing,
    PairingKind,
    SideMarkers,
    find_pairings,
)
from mining.io.readers.tables.inference.profile import (
    Candidate,
    ColumnProfile,
    TableProfile,
    compute_overlap,
)
from mining.io.readers.tables.inference.reports import build_reports_candidate
from mining.io.readers.tables.inference.result_evidence import GUESS_CONFIDENCE, Outcome
from mining.io.readers.tables.inference.result_scores import guess_score_pairs
from mining.io.readers.tables.inference.side_fields import (
    SideFields,
    assign_side_fields,
    build_reference,
    find_recorded_actions,
)
from mining.io.readers.tables.mapping import MappingError
from mining.io.readers.tables.moves import MoveLists, parse_move_text
from mining.io.readers.tables.plausibility import check_seat_wins
from mining.parsing.cells import BadCell
from mining.schema.records import Json

_MAX_OUTCOME_COUNT = 3
_MAX_RESULT_CODE_COUNT = 3
_NO_RESULT_SCORE, _ONE_SIDE_SCORE, _EVENT_ROWS_SCORE = 0.55, 0.7, 0.45
_UNSTEADY_PENALTY, _UNLISTED_PENALTY, _REDUNDANT_PENALTY = 0.05, 0.03, 0.3
_MIN_CONSTANT_RATE = 0.95
_MAX_ROUND_COUNT = 5
_MIN_MOVE_COUNT = 8
_MIN_SAME_ENTITY_OVERLAP = 0.5
_MIN_BALANCED_ROW_COUNT, _LARGE_ROW_COUNT = 20, 1000
_MAX_OWN_NAME_COUNT = 3
_SQUARE = re.compile(r"[a-s]\d\d?", re.IGNORECASE)
_SIGNED_MARKERS = SideMarkers(PairingKind.NUMBERED, (("first",), ("second",)))


@dataclass(frozen=True)
class _Layout:
    """The sides of a table, before the result and the id are chosen."""

    profile: TableProfile
    pairing: Pairing
    fields: SideFields
    flag_columns: frozenset[ColumnProfile] = frozenset()

    @property
    def is_reversed(self) -> bool:
        """Whether the second side's columns come first."""
        pairs = self.fields.entities or [p for own in self.fields.pairs.values() for p in own]
        return bool(pairs) and pairs[0].first.index > pairs[0].second.index

    def list_unused_columns(self) -> list[ColumnProfile]:
        """Return the columns that no side's role uses."""
        used = self.flag_columns.union(self.fields.columns)
        return [column for column in self.profile.columns if column.title and column not in used]


def propose_game_row_mappings(profile: TableProfile) -> list[Candidate]:
    """Return the plausible mappings with `sides` for `profile`, best first."""
    if not profile.row_count:
        return []
    readings = [
        (layout, candidates)
        for layout in _find_layouts(profile)
        if (candidates := list(_propose_for_layout(layout)))
    ]
    readings.sort(key=lambda reading: _rank_reading(*reading))
    proposals = []
    for index, (layout, candidates) in enumerate(readings):
        is_redundant = any(_is_redundant(layout, better) for better, _ in readings[:index])
        penalty = _REDUNDANT_PENALTY * is_redundant
        proposals += [replace(own, score=own.score - penalty) for own in candidates]
    return sorted(proposals, key=lambda candidate: -candidate.score)


def _rank_reading(layout: _Layout, candidates: list[Candidate]) -> tuple[float, ...]:
    """Return a sort key that prefers credible readings, then those with actions, then seats."""
    score = max(candidate.score for candidate in candidates)
    has_actions = "action" in layout.fields.pairs and bool(layout.pairing.pairs)
    return (
        score <= GUESS_CONFIDENCE,
        not has_actions,
        not layout.fields.has_hinted_columns,
        layout.pairing.kind is PairingKind.OUTCOME,
        -score,
    )


def _is_redundant(layout: _Layout, better: _Layout) -> bool:
    """Return whether `layout` only regroups the columns or the competitors of `better`."""
    own, other = layout.fields, better.fields
    if not layout.pairing.pairs or not set(own.columns).isdisjoint(better.pairing.sides_by_column):
        return True
    # Such as the winning and the losing pitcher, beside the home and the away team.
    if other.entities and layout.pairing.kind in (PairingKind.OUTCOME, PairingKind.UNLISTED):
        return True
    return any(
        compute_overlap(first.domain, second.domain) >= _MIN_SAME_ENTITY_OVERLAP
        for first in own.entities
        for second in other.entities
    )


def _find_layouts(profile: TableProfile) -> Iterator[_Layout]:
    """Yield the ways to find two sides in the table's columns."""
    if signed_columns := flags.find_signed_flags(profile):
        reference = flags.build_flag_reference(profile, signed_columns)
        sides = {"action": reference | {"equals": 1}}, {"action": reference | {"equals": -1}}
        pairing = Pairing(_SIGNED_MARKERS, ("first", "second"), [])
        yield _Layout(profile, pairing, SideFields(sides), frozenset(signed_columns))
        return
    has_both_sides = False
    perspective = Pairing(PERSPECTIVE, ("own", "opponent"), [])
    for pairing in find_pairings(profile):
        if pairing.kind is PairingKind.PERSPECTIVE:
            perspective = pairing
        elif (fields := assign_side_fields(profile, pairing)).pairs.keys() - {"rating", "side"}:
            has_both_sides |= pairing.kind is not PairingKind.UNLISTED
            yield _Layout(profile, pairing, fields)
    fields = assign_side_fields(profile, perspective)
    if not has_both_sides:
        _assign_recorded_side(profile, perspective, fields)
    if any(side.keys() - {"rating", "side"} for side in fields.sides):
        yield _Layout(profile, perspective, fields)


def _assign_recorded_side(profile: TableProfile, pairing: Pairing, fields: SideFields) -> None:
    """Add to `fields` the actions that only the recorded side has, and the opponent's name."""
    used = set(fields.columns).union(pairing.sides_by_column)
    unpaired = [column for column in profile.columns if column not in used]
    if "action" not in fields.pairs:
        own_columns = [column for column in unpaired if not column.has_hint(hints.OPPONENT)]
        recorded = find_recorded_actions(profile, own_columns)
        # A single action in each row is what a log has.
        if len(recorded.pairs.get("action", ())) > 1 or _has_list_cells(recorded):
            fields.sides[0].update(recorded.sides[0])
            fields.pairs.update(recorded.pairs)
    for column in unpaired:
        words = set(column.words) - {"name", "team"}
        is_opponent = len(words) == 1 and words <= hints.OPPONENT
        if is_opponent and not fields.entities and column.values and column.numbers is None:
            fields.sides[1].setdefault("player", column.title)


def _has_list_cells(fields: SideFields) -> bool:
    return any(
        pair.first.is_list or isinstance(fields.sides[0]["action"], dict)
        for pair in fields.pairs.get("action", ())
    )


def _propose_for_layout(layout: _Layout) -> Iterator[Candidate]:
    """Yield a candidate for each reading of the result, or one without a result."""
    columns = layout.list_unused_columns()
    moves = _find_moves(columns, layout.pairing)
    columns = [column for column in columns if column is not moves]
    outcomes = find_outcomes(layout.profile, layout.pairing, columns, layout.is_reversed)
    for index, outcome in enumerate(outcomes[:_MAX_OUTCOME_COUNT]):
        if not moves and (names := _name_sides_by_result(layout.pairing, outcome)):
            yield from _build_winner_loser_candidates(layout, names, columns, index)
        else:
            yield from _build_candidates(layout, outcome, moves)
    if outcomes or (layout.pairing.kind is PairingKind.UNLISTED and not moves):
        return
    if layout.fields.entities:
        unused_pairs = [pair for pair in layout.pairing.pairs if pair.first in columns]
        for outcome in guess_score_pairs(unused_pairs)[:_MAX_OUTCOME_COUNT]:
            yield from _build_candidates(layout, outcome, moves)
    if moves or ("action" in layout.fields.pairs and layout.pairing.pairs):
        # A result that could not be read must not be dropped silently.
        has_result = any(
            column.has_hint(hints.RESULT | hints.SCORE)
            or 1 < column.distinct_count <= _MAX_RESULT_CODE_COUNT
            for column in columns
        )
        signs = np.full(layout.profile.row_count, np.nan)
        outcome = Outcome(
            signs, GUESS_CONFIDENCE if has_result else _NO_RESULT_SCORE, [], "no result is read"
        )
        yield from _build_candidates(layout, outcome, moves)


def _name_sides_by_result(pairing: Pairing, outcome: Outcome) -> tuple[str, str] | None:
    """Return the names `winner` and `loser`, by side, if one side wins too often to be a seat."""
    if pairing.kind is PairingKind.OUTCOME or not pairing.pairs:
        return None
    first_count, second_count = int((outcome.signs > 0).sum()), int((outcome.signs < 0).sum())
    try:
        check_seat_wins(Counter(first=first_count, second=second_count))
    except MappingError:
        return ("winner", "loser") if first_count > second_count else ("loser", "winner")
    return None


def _build_winner_loser_candidates(
    layout: _Layout, names: tuple[str, str], columns: list[ColumnProfile], outcome_index: int
) -> Iterator[Candidate]:
    """Yield the mappings for the outcome at `outcome_index`, with the sides renamed to `names`."""
    pairing = replace(layout.pairing, names=names)
    # An outcome's translations contain the sides' names.
    outcomes = find_outcomes(layout.profile, pairing, columns, layout.is_reversed)
    for outcome in outcomes[outcome_index : outcome_index + 1]:
        # Numbered sides may be in any order, whereas a real seat that never loses is suspect.
        is_suspect = pairing.kind is not PairingKind.NUMBERED
        confidence = min(outcome.confidence, GUESS_CONFIDENCE if is_suspect else 1)
        renamed = replace(layout, pairing=pairing)
        yield from _build_candidates(renamed, replace(outcome, confidence=confidence), None)


def _find_moves(columns: list[ColumnProfile], pairing: Pairing) -> ColumnProfile | None:
    """Return the column of move text: by its title, or else by its chess notation."""
    texts = [
        column
        for column in columns
        if column not in pairing.sides_by_column
        and column.numbers is None
        and any(" " in value for value in column.probe_values)
    ]
    hinted = [column for column in texts if column.has_hint(hints.MOVES)]
    hinted = hinted or [
        column
        for column in texts
        if np.median([value.count(" ") for value in column.probe_values]) >= _MIN_MOVE_COUNT
        and _is_chess(column)
    ]
    return max(hinted, key=lambda column: sum(map(len, column.probe_values)), default=None)


def _parse_probe_moves(column: ColumnProfile) -> MoveLists:
    """Parse the probe values of `column`, except invalid ones, which the reader reports."""
    cells = column.probe_values
    while cells:
        try:
            return parse_move_text(cells)
        except BadCell as error:
            cells = [cell for cell in cells if cell != error.cell] if error.cell in cells else []
    return parse_move_text([""])


def _is_chess(column: ColumnProfile) -> bool:
    return _parse_probe_moves(column).is_chess


def _list_first_movers(layout: _Layout, moves: ColumnProfile) -> list[str]:
    """Return the names of the sides that may move first, the likeliest first."""
    names = list(layout.pairing.names)
    if layout.pairing.markers is WHITE_BLACK:
        if _is_chess(moves):
            return names[:1]
        if layout.is_reversed:
            return names[1:]
        # Black starts most games in which a move is only a square.
        values = _parse_probe_moves(moves).moves.values[1:]
        return names[::-1] if all(map(_SQUARE.fullmatch, values)) else names[:1]
    if layout.pairing.kind is PairingKind.NUMBERED:
        return names[:1]
    return names[::-1] if layout.is_reversed else names


def _build_candidates(
    layout: _Layout, outcome: Outcome, moves: ColumnProfile | None
) -> Iterator[Candidate]:
    """Yield the mappings of `layout` with `outcome`: one, or one for each possible first mover."""
    profile, pairing = layout.profile, layout.pairing
    fields = _align_with_named_pair(layout.fields, outcome)
    columns = [
        column
        for column in layout.list_unused_columns()
        if column not in pairing.sides_by_column and column not in outcome.columns
    ]
    attributes = choose_side_attributes(profile, pairing, [*fields.columns, *outcome.columns])
    sides = [
        own | result | other
        for own, result, other in zip(fields.sides, outcome.sides, attributes, strict=True)
    ]
    score = outcome.confidence - _UNLISTED_PENALTY * (pairing.kind is PairingKind.UNLISTED)
    if not pairing.pairs and not layout.flag_columns:
        score = min(score, _ONE_SIDE_SCORE)
    evidence = [f"each row has the sides {' and '.join(pairing.names)}", outcome.evidence]
    mapping: dict[str, Json] = {}

    compared_pairs = _list_identifying_pairs(pairing, fields, outcome)
    mirroring = detect_mirroring(columns, compared_pairs, pairing.kind, outcome.signs)
    if not moves and not (mirroring and mirroring.is_exact):
        candidate = build_reports_candidate(
            profile, pairing, fields, outcome, columns, mirroring, score
        )
        if candidate:
            yield replace(candidate, evidence=evidence + candidate.evidence)
            return
    if mirroring:
        evidence.append("games are listed twice, once from each side")
        if mirroring.game_id and sides[0].keys() & {"result", "score"}:
            own_side = fields.sides[0] | outcome.sides[0]
            yield _build_side_rows_candidate(profile, mirroring.game_id, own_side, score, evidence)
            return
        skipped = mirroring.skipped or _find_losing_values(outcome)
        if not skipped:
            return
        mapping["skip"] = {skipped[0].title: skipped[1]}
        if not mirroring.skipped:
            pairing = replace(pairing, names=("winner", "loser"))
            sides, outcome = list(fields.sides), replace(outcome, shared={})
        key = GameKey([mirroring.game_id] if mirroring.game_id else [])
        score = score if mirroring.is_exact else min(score, GUESS_CONFIDENCE)
    else:
        key = find_game_key(columns, fields.entities, outcome.signs, outcome.is_score)
        score = _score_key(key, fields, columns, score)
        evidence += filter(None, [key.ambiguity])
        if pairing.kind is PairingKind.PERSPECTIVE and _may_hide_mirroring(fields, outcome):
            score = min(score, GUESS_CONFIDENCE)
            evidence.append("the other side may have a row of its own")

    if key.columns:
        mapping["game"] = build_reference(key.columns)
    if key.series:
        mapping["series"] = key.series.title
    mapping["sides"] = dict(zip(pairing.names, sides, strict=True))
    mapping |= outcome.shared
    kept = {
        column
        for column in columns
        if key.group_ids is None or compute_constant_rate(key.group_ids, column.text.codes) == 1
    }
    kept -= {moves, key.series, *(c for c in key.columns if not c.is_date)}
    mapping |= choose_attributes(profile, [c.title for c in profile.columns if c not in kept])
    if not moves:
        yield Candidate(mapping, score, evidence)
        return
    first_movers = _list_first_movers(layout, moves)
    if "first" in mapping and mapping["first"] not in first_movers:
        return
    for name in [mapping["first"]] if "first" in mapping else first_movers:
        own_score = score if len(first_movers) == 1 else min(score, GUESS_CONFIDENCE)
        own_evidence = [*evidence, f"{name} makes the first move of {moves.title!r}"]
        yield Candidate(mapping | {"moves": moves.title, "first": name}, own_score, own_evidence)


def _score_key(
    key: GameKey, fields: SideFields, columns: list[ColumnProfile], score: float
) -> float:
    """Lower `score` where the rows of one game of `key` are more than its rounds."""
    if key.ambiguity:
        score = min(score, GUESS_CONFIDENCE)
    if key.group_ids is None:
        return score
    pairs = [pair for own in fields.pairs.values() for pair in own]
    if any(
        compute_constant_rate(key.group_ids, pair.first.text.codes) < _MIN_CONSTANT_RATE
        for pair in pairs
    ):
        return min(score, GUESS_CONFIDENCE) - _UNSTEADY_PENALTY
    # Merging the rows of a log would discard its players and actions.
    is_log = len(key.group_ids) > _MAX_ROUND_COUNT * len(np.unique(key.group_ids)) or any(
        column.has_hint(hints.ACTION | hints.PLAYER | hints.TEAM | {"event"})
        and column.numbers is None
        and compute_constant_rate(key.group_ids, column.text.codes) < _MIN_CONSTANT_RATE
        for column in columns
    )
    return min(score, _EVENT_ROWS_SCORE) if is_log else score


def _list_identifying_pairs(
    pairing: Pairing, fields: SideFields, outcome: Outcome
) -> list[ColumnPair]:
    """Return the pairs that a second row of the same game would have exactly swapped."""
    pairs = list(fields.entities)
    if not pairs or pairing.kind is not PairingKind.PERSPECTIVE:
        pairs += fields.pairs.get("faction", []) + fields.pairs.get("action", [])
    pairs = [p for p in pairs if p.first is not p.second and not p.first.is_arrow_list]
    return pairs and pairs + [pair for pair in pairing.pairs if pair.first in outcome.columns]


def _may_hide_mirroring(fields: SideFields, outcome: Outcome) -> bool:
    """Return whether games may be listed from both sides, in rows that cannot be matched."""
    if any(
        pair.first.distinct_count > _MAX_OWN_NAME_COUNT and not pair.has_shared_domain
        for pair in fields.entities
    ):
        return True
    signs = outcome.signs[np.isfinite(outcome.signs)]
    # A sample may end between the two rows of a game.
    return len(signs) >= _MIN_BALANCED_ROW_COUNT and abs(signs.sum()) <= (
        len(signs) >= _LARGE_ROW_COUNT
    )


def _align_with_named_pair(fields: SideFields, outcome: Outcome) -> SideFields:
    """Return `fields` in which the values that `outcome` names are a team or a player."""
    pair = outcome.named_pair
    if pair is None or pair in fields.entities:
        return fields
    aligned = SideFields((dict(fields.sides[0]), dict(fields.sides[1])), dict(fields.pairs))
    is_team = (
        pair.has_hint(hints.TEAM)
        or len(fields.pairs.get("player", ())) > 1
        or ("team" in fields.pairs and not pair.has_hint(hints.PLAYER))
    )
    # A side's name stays visible in the other role, if that is free.
    role, other_role = ("team", "player") if is_team else ("player", "team")
    if role in fields.pairs and other_role not in fields.pairs and role == "player":
        role = other_role
    aligned.assign(role, [pair])
    return aligned


def _find_losing_values(outcome: Outcome) -> tuple[ColumnProfile, list[str]] | None:
    """Return the result column with the values of a loss, if the other rows are all the games."""
    if "result" not in outcome.sides[0] or not (np.abs(outcome.signs) == 1).all():
        return None
    column = outcome.columns[0]
    codes = np.unique(column.text.codes[outcome.signs < 0])
    return column, [column.text.values[code] for code in codes]


def _build_side_rows_candidate(
    profile: TableProfile,
    game_id: ColumnProfile,
    side: dict[str, Json],
    score: float,
    evidence: list[str],
) -> Candidate:
    """Return the mapping that reads each row as the own `side` of the game that it identifies."""
    mapping: dict[str, Json] = {"game": game_id.title}
    mapping |= {role: reference for role, reference in side.items() if role != "roles"}
    group_ids = game_id.text.codes
    excluded_titles = [
        column.title
        for column in profile.columns
        if column is game_id or compute_constant_rate(group_ids, column.text.codes) < 1
    ]
    return Candidate(mapping | choose_attributes(profile, excluded_titles), score, evidence)
