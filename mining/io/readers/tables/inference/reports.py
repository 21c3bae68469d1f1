"""Detection of games that both sides report, in a table where others have only one row."""

import re
from dataclasses import dataclass

import numpy as np

from mining.io.readers.tables.inference.attributes import choose_attributes, choose_side_attributes
from mining.io.readers.tables.inference.game_keys import encode_signs
from mining.io.readers.tables.inference.mirrors import Mirroring
from mining.io.readers.tables.inference.pairs import ColumnPair, Pairing, PairingKind, encode_pair
from mining.io.readers.tables.inference.profile import Candidate, ColumnProfile, TableProfile
from mining.io.readers.tables.inference.result_evidence import GUESS_CONFIDENCE, Outcome
from mining.io.readers.tables.inference.side_fields import SideFields
from mining.io.readers.tables.row_hashes import REPORT_SIDE_NAMES
from mining.model.games.column import compute_group_ids
from mining.runtime.array_types import FloatArray, Indices

_TIME_OF_DAY = re.compile(r"\d:\d\d|T\d{4}|\d{10}")
_MIDNIGHT = re.compile(r"[T ]00:?00(:?00|$)")
_MIN_UNIQUE_RATE = 0.98


@dataclass(frozen=True)
class ReportPairs:
    """Each of `rows` has the date, the sides and the winner of the same entry of `mirror_rows`.

    `is_unique` is whether nearly no other rows share a date and both sides.
    """

    rows: Indices
    mirror_rows: Indices
    is_unique: bool

    def is_mirrored(self, first: ColumnProfile, second: ColumnProfile) -> bool:
        """Return whether `first` in one report of each game equals `second` in the other."""
        codes = encode_pair(ColumnPair(first, second, ()))
        return bool((codes[:, self.rows] == codes[::-1, self.mirror_rows]).all())


def _has_time_of_day(date: ColumnProfile) -> bool:
    """Return whether most values of `date` have a time other than midnight."""
    count = sum(
        bool(_TIME_OF_DAY.search(value)) and not _MIDNIGHT.search(value)
        for value in date.probe_values
    )
    return count > len(date.probe_values) / 2


def _match_reports(
    date: ColumnProfile, entity: ColumnPair, signs: FloatArray
) -> ReportPairs | None:
    """Return the rows of one `date` with `entity` swapped and `signs` reversed, or None."""
    codes = encode_pair(entity)
    # The first half of each array has the rows as written, and the second half swapped.
    written_ids, swapped_ids = compute_group_ids(
        np.tile(date.text.codes, 2),
        codes.ravel(),
        codes[::-1].ravel(),
        encode_signs(np.concatenate([signs, -signs])),
    )[0].reshape(2, -1)
    row_by_id = np.full(2 * len(signs), -1, np.intp)
    row_by_id[written_ids] = np.arange(len(signs))
    is_identified = date.is_filled & codes.all(0) & (codes[0] != codes[1])
    rows = np.flatnonzero((row_by_id[swapped_ids] >= 0) & is_identified)
    if not len(rows):
        return None
    matchup_count = compute_group_ids(date.text.codes, *np.sort(codes, axis=0))[0].max() + 1
    is_unique = matchup_count >= _MIN_UNIQUE_RATE * (len(signs) - len(rows) / 2)
    return ReportPairs(rows, row_by_id[swapped_ids[rows]], bool(is_unique))


def build_reports_candidate(
    profile: TableProfile,
    pairing: Pairing,
    fields: SideFields,
    outcome: Outcome,
    columns: list[ColumnProfile],
    mirroring: Mirroring | None,
    score: float,
) -> Candidate | None:
    """Return the mapping that merges the two rows of those games that both sides report, if any.

    The reader merges rows that are equal with the sides swapped, so the mapping omits the ratings
    and the attributes among `columns` in which the two reports differ.
    """
    kind = pairing.kind
    excluded_titles = [column.title for column in profile.columns if column not in columns]
    date = profile.columns_by_title.get(choose_attributes(profile, excluded_titles).get("date", ""))
    # A shared result that is not a name refers to the sides' own names.
    has_seats = kind in (PairingKind.SEATS, PairingKind.OUTCOME) or (
        outcome.shared and not outcome.named_pair
    )
    if has_seats or date is None or not fields.entities:
        return None
    # Opponents may also swap sides between two games of one day, or of one scheduled series.
    is_conclusive = kind is PairingKind.PERSPECTIVE and _has_time_of_day(date)
    if not is_conclusive and (not mirroring or mirroring.game_id):
        return None
    if not (reports := _match_reports(date, fields.entities[0], outcome.signs)):
        return None
    differing_roles = {
        role
        for role, pairs in fields.pairs.items()
        if not all(p.first is not p.second and reports.is_mirrored(*p.columns) for p in pairs)
    }
    differing_columns = [
        column
        for pair in pairing.pairs
        if not reports.is_mirrored(*pair.columns)
        for column in pair.columns
    ]
    attributes = choose_side_attributes(
        profile, pairing, [*fields.columns, *outcome.columns, *differing_columns]
    )
    sides = [
        {role: own[role] for role in own if role not in differing_roles & {"rating"}}
        | result
        | other
        for own, result, other in zip(fields.sides, outcome.sides, attributes, strict=True)
    ]
    excluded_titles += [c.title for c in columns if not reports.is_mirrored(c, c)]
    mapping = {"sides": dict(zip(REPORT_SIDE_NAMES, sides, strict=True))} | outcome.shared
    evidence = [f"{len(reports.rows) // 2:,} games are listed twice, once from each side"]
    if roles := sorted(differing_roles - {"rating"}):
        evidence.append(f"such rows stay separate games if they differ in {' or '.join(roles)}")
    if roles or not (is_conclusive and reports.is_unique):
        score = min(score, GUESS_CONFIDENCE)
    return Candidate(mapping | choose_attributes(profile, excluded_titles), score, evidence)
