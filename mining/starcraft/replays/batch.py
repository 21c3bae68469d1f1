"""From a list of replay files to games: parsing by partition, deduplication and assembly."""

from collections import deque
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from mining.io.assemble import Rows, assemble_games
from mining.io.sides import Result
from mining.model.games.column import DictionaryColumn
from mining.model.games.table import InMemoryGames
from mining.runtime.limits import Budget
from mining.runtime.partitions import Partitions
from mining.starcraft.replays.files import Batch, Ending, File, Replay, Skipped
from mining.starcraft.replays.pool import ReaderPool
from mining.starcraft.replays.rows import NO_ROWS
from mining.starcraft.replays.serialization import deserialize_replays, serialize_replays

# Replays are assembled in groups, to bound the memory of rows that each have every attribute.
GROUP_SIZE = 256
# A partition has this share of the remaining files, within these bounds on its file count.
_PARTITION_SHARE = 1 / 16
_MIN_PARTITION_SIZE, _MAX_PARTITION_SIZE = 8, 128


def read_replays(files: list[File], budget: Budget) -> Batch:
    """Parse `files` into games, keeping one file for each game and listing the skipped ones.

    Only parsing is partitioned, so the result does not depend on which worker parsed a file.
    """
    kept: dict[str, tuple[File, Ending]] = {}
    group: dict[str, Replay] = {}
    batches, skipped = [], []
    for file, replay in zip(files, _parse_files(files, budget), strict=True):
        if isinstance(replay, str):
            skipped.append(Skipped(file=file.name, reason=replay))
            continue
        ending = Ending.from_attributes(replay.sides[0])
        if replay.id in kept:
            old_file, old_ending = kept[replay.id]
            if not ending.should_replace(old_ending):
                reason = ending.explain_rejection(old_ending, old_file.name)
                skipped.append(Skipped(file=file.name, reason=reason))
                continue
            reason = old_ending.explain_rejection(ending, file.name)
            skipped.append(Skipped(file=old_file.name, reason=reason))
        kept[replay.id], group[replay.id] = (file, ending), replay
        if len(group) == GROUP_SIZE:
            batches.append(_assemble_replays(list(group.values())))
            group = {}
            budget.report_progress(1)
    games = InMemoryGames.concatenate([*batches, _assemble_replays(list(group.values()))], {})
    return Batch(games, {id: file for id, (file, _) in kept.items()}, skipped)


def _parse_files(files: list[File], budget: Budget) -> Iterator[Replay | str]:
    """Yield the replay in each of `files`, in order, or the reason to skip it."""
    ranges = _split_into_ranges(len(files))
    with closing(ReaderPool(files, budget)) as pool:
        partitions = Partitions(
            count=len(ranges),
            compute=lambda index: pool.parse_range(ranges[index]),
            serialize=serialize_replays,
            deserialize=deserialize_replays,
        )
        outputs = deque(budget.map_partitions(partitions))
    while outputs:  # Popping frees each partition's rows once they are assembled.
        yield from outputs.popleft()


def _split_into_ranges(file_count: int) -> list[range]:
    """Split `range(file_count)` into ranges of decreasing size, so that workers finish together.

    The ranges must not depend on `Budget.threads`, which can differ between workers.
    """
    ranges, start = [], 0
    while start < file_count:
        size = int((file_count - start) * _PARTITION_SHARE)
        stop = start + min(max(size, _MIN_PARTITION_SIZE), _MAX_PARTITION_SIZE)
        ranges.append(range(start, min(stop, file_count)))
        start = stop
    return ranges


def _assemble_replays(replays: list[Replay]) -> InMemoryGames:
    """Convert parsed `replays` to the rows of a log, and assemble those into games."""
    events = [replay.events for replay in replays] or [NO_ROWS]
    row_games = np.repeat(np.arange(len(events)), [len(rows.side) for rows in events])
    row_sides = 2 * row_games + np.concatenate([rows.side for rows in events])
    actions = DictionaryColumn.concatenate([rows.action for rows in events])
    sides = [side for replay in replays for side in replay.sides]
    attributes = {
        name: DictionaryColumn.from_values([side[name] for side in sides])[row_sides]
        for name in (sides[0] if sides else ())
    }
    return assemble_games(
        Rows(
            game=DictionaryColumn.from_values([replay.id for replay in replays])[row_games],
            result=np.where(row_sides % 2, Result.LOSS, Result.WIN),
            action=actions.map_values(lambda action: action.partition("\t")[2]),
            kind=actions.map_values(lambda action: action.partition("\t")[0]),
            time=np.concatenate([rows.time for rows in events]),
            value=np.concatenate([rows.value for rows in events]),
            attributes=attributes,
            member=DictionaryColumn.concatenate([rows.member for rows in events]),
        )
    )
