"""Seeded generators and encoders of synthetic sequences."""

import numpy as np

from mining.model.sequences import Sequences
from mining.runtime.arrays import compute_offsets, compute_row_ids
from mining.schema.serialization import encode_json


def _build_sequences(sequence_count, item_count, *events):
    """Build `Sequences` from the `events` arrays, naming each item by its id."""
    return Sequences.from_events(sequence_count, [str(item) for item in range(item_count)], *events)


def generate_baskets(count=1000, items=100, steps=10, width=2.5, seed=0):
    """Generate `count` sequences of corrupted source patterns, like IBM's Quest generator.

    `items` is the alphabet size, `steps` the mean sequence length and `width` the mean itemset size
    before a quarter of the items are dropped.
    """
    rng = np.random.default_rng(seed)
    source_patterns = [
        [rng.choice(items, 1 + rng.poisson(0.25)) for _ in range(1 + rng.poisson(3))]
        for _ in range(10 * items)
    ]
    cumulative_weights = np.cumsum(rng.exponential(size=len(source_patterns)))
    events = []
    for sequence in range(count):
        length = 1 + rng.poisson(steps - 1)
        target_event_count = len(events) + length * width
        while len(events) < target_event_count:
            pattern = source_patterns[
                np.searchsorted(cumulative_weights, rng.random() * cumulative_weights[-1])
            ]
            for time, step in zip(
                np.sort(rng.permutation(length)[: len(pattern)]), pattern, strict=False
            ):
                events += [(sequence, item, time + 1) for item in step if rng.random() < 0.75]
    return _build_sequences(count, items, *np.array(events).T)


def add_repetitions(base, repetition_count, probability=0.1, seed=0):
    """Return `base` with items repeated in consecutive steps (Leleu et al., section 5).

    Each item is extended by `repetition_count` steps with `probability`, up to the end of its
    sequence. Which items repeat depends on `seed` and not on `repetition_count`.
    """
    sequence_ids = compute_row_ids(base.offsets)
    end_times = np.zeros(len(base), np.int64)
    np.maximum.at(end_times, sequence_ids, base.last)
    is_repeated = np.random.default_rng(seed).random(len(sequence_ids)) < probability
    last = np.minimum(base.last + repetition_count * is_repeated, end_times[sequence_ids])
    return Sequences.from_events(len(base), base.names, sequence_ids, base.item, base.first, last)


def generate_long_runs(count=2000, steps=5000, items=50, run=50, stretch=1, seed=0):
    """Generate `count` sequences of about `steps` steps with one of `items` items per step.

    The item changes every `run` steps on average. `stretch` multiplies each run's length.
    """
    rng = np.random.default_rng(seed)
    run_count = steps // run
    lengths = rng.integers(run // 2 + run % 2, run + run // 2 + 1, (count, run_count)) * stretch
    end_times = lengths.cumsum(1).ravel()
    sequence_ids = compute_row_ids(compute_offsets([run_count] * count))
    item_ids = rng.integers(items, size=len(end_times))
    return _build_sequences(
        count, items, sequence_ids, item_ids, end_times - lengths.ravel() + 1, end_times
    )


def encode_spmf(sequences):
    """Return `sequences` as bytes in SPMF's text format."""
    rows = (sequences.get_steps(index) for index in range(len(sequences)))
    return "".join(
        "".join(f"{' '.join(step)} -1 " for _, step in row) + "-2\n" for row in rows
    ).encode()


def generate_random_walks(count, steps=12, items=300, seed=0):
    """Generate `count` sequences of about `steps` steps with one of `items` items per step.

    Items follow Zipf's law, except that each has three likely successors.
    """
    rng = np.random.default_rng(seed)
    weights = 1 / np.arange(3, items + 3)
    successors = rng.choice(items, (items, 3), p=weights / weights.sum())
    offsets = compute_offsets(1 + np.random.default_rng(seed + 1).poisson(steps, count))
    sequence_ids = compute_row_ids(offsets)
    item_ids = rng.choice(items, len(sequence_ids), p=weights / weights.sum())
    for phase in (1, 2, 3):
        indices = np.arange(phase, len(item_ids), 4)
        indices = indices[rng.random(len(indices)) < 0.6]
        item_ids[indices] = successors[item_ids[indices - 1], rng.integers(3, size=len(indices))]
    return _build_sequences(
        count, items, sequence_ids, item_ids, np.arange(len(item_ids)) - offsets[sequence_ids] + 1
    )


def encode_sequences(sequences, format):
    """Return `sequences` as bytes in `format`: json, jsonl, spmf or cspade.

    Each step must have exactly one item.
    """
    names = np.array(sequences.names)[sequences.item]
    rows = [row.tolist() for row in np.split(names, sequences.offsets[1:-1])]
    if format == "json":
        return encode_json({"sequences": rows})
    format_sequence = {
        "spmf": lambda n, row: "".join(f"{item} -1 " for item in row) + "-2\n",
        "cspade": lambda n, row: "".join(f"{n} {t} 1 {item}\n" for t, item in enumerate(row, 1)),
        "jsonl": lambda n, row: encode_json(row).decode() + "\n",
    }[format]
    return "".join(format_sequence(number, row) for number, row in enumerate(rows, 1)).encode()
