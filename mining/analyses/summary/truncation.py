"""Size limits for the lists of a summary. Entries are omitted whole, never shortened."""

from collections.abc import Iterable

from mining.schema.serialization import encode_json

MAX_LIST_BYTES = 2**18
# Allows for separators and a count beside each entry.
ENTRY_OVERHEAD_BYTES = 8


def _measure_entries(entries: Iterable[object]) -> int:
    return sum(len(encode_json(entry)) + ENTRY_OVERHEAD_BYTES for entry in entries)


def truncate_list[Entry](entries: Iterable[Entry], max_bytes: int = MAX_LIST_BYTES) -> list[Entry]:
    """Return, in order, each entry whose JSON fits in the remainder of `max_bytes`."""
    kept = []
    for entry in entries:
        if (size := _measure_entries([entry])) <= max_bytes:
            kept.append(entry)
            max_bytes -= size
    return kept


def truncate_groups(groups: dict[str, list[str]]) -> dict[str, list[str]]:
    """Truncate the lists in `groups` to MAX_LIST_BYTES in total, divided by max-min fairness.

    A large group cannot displace a small one. A group is omitted if its key exceeds its quota.
    """
    kept, remaining_bytes = {}, MAX_LIST_BYTES
    smallest_first = sorted(groups, key=lambda key: _measure_entries([key, *groups[key]]))
    for index, key in enumerate(smallest_first):
        quota = remaining_bytes // (len(groups) - index) - _measure_entries([key])
        if quota >= 0:
            kept[key] = truncate_list(groups[key], quota)
            remaining_bytes -= _measure_entries([key, *kept[key]])
    return {key: kept[key] for key in groups if key in kept}
