"""The exact binary form in which parsed replays pass between workers."""

import numpy as np

from mining.model.games.column import DictionaryColumn
from mining.runtime.array_types import AnyArray
from mining.schema.packing import pack_arrays, unpack_arrays
from mining.schema.records import Json
from mining.starcraft.replays.files import Replay
from mining.starcraft.replays.rows import EventRows


def serialize_replays(replays: list[Replay | str]) -> bytes:
    """Encode `replays`, of which a string is the reason to skip a file."""
    entries: list[Json] = []
    arrays: dict[str, AnyArray] = {}
    for index, replay in enumerate(replays):
        if isinstance(replay, str):
            entries.append(replay)
            continue
        rows = replay.events
        entries.append([replay.id, replay.sides, rows.action.values, rows.member.values])
        arrays |= {
            f"side {index}": rows.side,
            f"time {index}": rows.time,
            f"action {index}": rows.action.codes,
            f"value {index}": rows.value,
            f"member {index}": rows.member.codes,
        }
    return pack_arrays(entries, arrays)


def deserialize_replays(data: bytes) -> list[Replay | str]:
    """Invert `serialize_replays`. Integer arrays are cast back to their original dtypes."""
    entries, arrays = unpack_arrays(data)

    def build_replay(index: int, entry: Json) -> Replay:
        id, sides, actions, members = entry
        rows = EventRows(
            side=arrays[f"side {index}"].astype(np.int64),
            time=arrays[f"time {index}"],
            action=DictionaryColumn(actions, arrays[f"action {index}"].astype(np.int32)),
            value=arrays[f"value {index}"],
            member=DictionaryColumn(members, arrays[f"member {index}"].astype(np.int32)),
        )
        return Replay(id, sides, rows)

    return [
        entry if isinstance(entry, str) else build_replay(index, entry)
        for index, entry in enumerate(entries)
    ]
