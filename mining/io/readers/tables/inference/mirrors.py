"""Detection of tables that list each game twice, once from each side."""

from dataclasses import dataclass

import numpy as np

from mining.io.readers.tables.inference import hints
from mining.io.readers.tables.inference.game_keys import (
    encode_signs,
    list_game_id_columns,
)
from mining.io.readers.tables.inference.pairs import ColumnPair, PairingKind, encode_pair
from mining.io.readers.tables.inference.profile import ColumnProfile
from mining.model.games.column import compute_group_ids
from mining.runtime.array_types import FloatArray

_MAX_COMPARED_PAIR_COUNT = 12
_MIN_COMPLETE_RATE = 0.98
# Sides in real seats also swap them between games, so nearly all rows must have a mirror image.
_MIN_SEATED_RATE = 0.9
# Otherwise a few suffice, since a sample may hold only one of a game's two rows.
_MIN_PARTIAL_RATE = 0.05
_MIN_MIRRORED_ROW_COUNT = 6
_MIN_EXCESS_FACTOR = 4
_MIN_SINGLE_RATE = 0.8
_MAX_SPLIT_VALUE_COUNT = 3


@dataclass(frozen=True)
class Mirroring:
    """`is_exact` is whether nearly every game has exactly one row from each side.

    `game_id` is a column that both rows share. `skipped` is a column with those of its values that
    mark one of the two rows of every game.
    """

    is_exact: bool
    game_id: ColumnProfile | None
    skipped: tuple[ColumnProfile, list[str]] | None


def detect_mirroring(
    columns: list[ColumnProfile], pairs: list[ColumnPair], kind: PairingKind, signs: FloatArray
) -> Mirroring | None:
    """Return how rows repeat with `pairs` swapped and `signs` reversed, or None if they do not.

    `columns` are the unpaired ones.
    """
    if not pairs:
        return None
    row_count = len(signs)
    id_columns = [column for column in list_game_id_columns(columns) if column.has_hint(hints.ID)]
    if any(column.is_unique and column.has_hint(hints.GAME) for column in id_columns):
        return None
    game_id = next((c for c in id_columns if row_count / 2 <= c.distinct_count < row_count), None)
    context = [game_id] if game_id else []
    context += [c for c in columns if c.has_hint(hints.DATE) and c.is_date][:1]
    context += [
        column
        for column in columns
        if column.has_hint(hints.MOVES)
        or (kind is not PairingKind.PERSPECTIVE and column.has_hint(hints.MAP | {"game", "set"}))
    ]
    # The first half of each array has the rows as written, and the second half swapped.
    keys = [np.tile(column.text.codes, 2) for column in context]
    keys.append(encode_signs(np.concatenate([signs, -signs])))
    for pair in pairs[:_MAX_COMPARED_PAIR_COUNT]:
        codes = encode_pair(pair)
        keys += [codes.ravel(), codes[::-1].ravel()]
    written_ids, swapped_ids = compute_group_ids(*keys)[0].reshape(2, -1)
    counts = np.bincount(written_ids, minlength=2 * row_count)
    is_mirrored = (counts[swapped_ids] > 0) & (written_ids != swapped_ids)
    is_balanced = is_mirrored & (counts[swapped_ids] == counts[written_ids])
    is_partial = (
        bool(context)
        and kind is not PairingKind.SEATS
        and is_mirrored.sum() >= max(_MIN_MIRRORED_ROW_COUNT, _MIN_PARTIAL_RATE * row_count)
        # By chance, rows repeat as often with the sides in the same order.
        and is_mirrored.sum() >= _MIN_EXCESS_FACTOR * (counts[written_ids] > 1).sum()
    )
    is_whole = is_balanced.mean() >= _MIN_SEATED_RATE and (
        row_count >= _MIN_MIRRORED_ROW_COUNT or kind is PairingKind.PERSPECTIVE or bool(game_id)
    )
    if not is_partial and not is_whole:
        return None
    row_by_id = np.zeros(2 * row_count, np.intp)
    row_by_id[written_ids] = np.arange(row_count)
    rows = np.flatnonzero(is_mirrored & (counts[written_ids] == 1) & (counts[swapped_ids] == 1))
    # More than two rows for an id or a date are those of a game's players or events.
    is_exact = bool(is_balanced.mean() >= _MIN_COMPLETE_RATE) and (
        len(rows) >= _MIN_SINGLE_RATE * row_count
        and (bool(game_id) or not any(column.has_hint(hints.GAME) for column in id_columns))
    )
    for column in columns:
        if len(rows) and 1 < column.distinct_count <= _MAX_SPLIT_VALUE_COUNT:
            codes = column.text.codes
            own, other = codes[rows], codes[row_by_id[swapped_ids[rows]]]
            # One value, which may be the blank, marks exactly one row of each game.
            for code in np.unique(own[own > 0])[::-1]:
                if ((own == code) != (other == code)).all():
                    return Mirroring(is_exact, game_id, (column, [column.text.values[code]]))
    return Mirroring(is_exact, game_id, None)
