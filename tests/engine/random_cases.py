"""Seeded random databases and specs that are small enough for the brute-force miner."""

import random
from dataclasses import replace

import numpy as np

import mining


def generate_sequences(rng, sided):
    """Return random sequences of (time, set of items). With `sided`, items end in + or -."""
    shape = rng.choice(["short", "short", "many", "long", "runs", "timed", "single"])
    actions = "abcde"[: rng.randint(1, 3) if sided else rng.randint(2, 5)]
    items = [action + sign for action in actions for sign in ("+-" if sided else [""])]
    time_increments = rng.choice([[1], [1, 1, 1, 2, 3], [1, 1, 100]])
    sequences = []
    for _ in range(rng.randint(100, 300) if shape == "many" else rng.randint(1, 9)):
        length = rng.randint(0, 6)
        if shape in ("long", "runs") and rng.random() < 0.6:
            length = rng.choice([15, 16, 17, 31, 32, 33, 62, 63, 64, 65, 130])
        time, step, sequence = rng.randint(-5, 5), set(), []
        for index in range(length):
            time += rng.choice(time_increments)
            if shape != "runs" or not step or rng.random() < 0.2:
                width = 1 if shape == "single" else rng.choice([1, 1, 2, 3])
                step = set(rng.choices(items, k=width))
                if shape == "long" and rng.random() < 0.8:
                    step = {"z" + items[0][1:]}
            if shape == "timed":
                time, step = index, {f"{index % 3}{index}{item}" for item in step}
            sequence.append((time, step))
        sequences.append(sequence)
    if rng.random() < 0.3:
        sequences += sequences[:2]
    return sequences


def generate_gaps(rng):
    """Return a random subset of the spec fields min_gap, max_gap and max_span."""
    gaps = {}
    if rng.random() < 0.15:
        gaps["min_gap"] = rng.choice([0, 2, 3, 70])
    if rng.random() < 0.25:
        gaps["max_gap"] = gaps.get("min_gap", 0) + rng.choice([1, 2, 5, 100])
    if rng.random() < 0.2:
        gaps["max_span"] = rng.choice([0, 1, 3, 6, 101])
    return gaps


def generate_spec(rng, sequences, sided):
    """Return a random mining spec for `sequences`, bounded so that brute force terminates fast."""
    items = sorted({item for sequence in sequences for _, step in sequence for item in step})
    names = items + [item.rstrip("+-") for item in items]
    spec = {"min_count": rng.randint(1, max(2, len(sequences) // 3)), **generate_gaps(rng)}
    options = {
        "top": (0.3, rng.choice([1, 3, 20])),
        "min_items": (0.15, rng.choice([2, 3])),
        "max_steps": (0.15, rng.randint(1, 3)),
        "contains": (0.2, rng.sample(names, rng.randint(1, 2))),
        "excludes": (0.2, [rng.choice(names)]),
        "condense": (0.45, rng.choice(["closed", "maximal"])),
        "rank": (0.3 * sided, "balance"),
        "duals": (0.3 * sided, "keep"),
        "both_sides": (0.15 * sided, True),
    }
    spec |= {
        field: value
        for field, (probability, value) in options.items()
        if rng.random() < probability
    }
    sizes = sorted(sum(len(step) for _, step in sequence) for sequence in sequences)
    if sizes[-min(spec["min_count"], len(sizes))] > 8 or sizes[-1] > 12 or rng.random() < 0.1:
        spec["max_items"] = 3 if len(items) > 5 else 4
    return spec


def generate_case(seed):
    """Return (brute-force sequences, side flags or None, engine database, spec) for `seed`."""
    rng = random.Random(seed)
    sided = rng.random() < 0.5
    while not any(sequences := generate_sequences(rng, sided)):
        pass
    spec = generate_spec(rng, sequences, sided)
    data = mining.from_lists(
        [[{"time": time, "items": sorted(step)} for time, step in row] for row in sequences]
    )
    views = None
    if sided and rng.random() < 0.2:
        views = [rng.randint(0, 3) for _ in sequences]
        data = replace(data, views=np.array(views, np.uint8))
        spec.setdefault("max_items", 4)
    return sequences, views, data, spec


def list_pattern_counts(patterns):
    """Return `patterns` as (pattern, counts) pairs, in the format of `brute_force.mine`."""
    counts = [(p["support"], p.get("dual_support", 0), p.get("both", 0)) for p in patterns]
    if isinstance(patterns, mining.Patterns) and patterns.arrays.are_rules:
        counts = [
            (*c, *s) for c, *s in zip(counts, patterns.confidence, patterns.lift, strict=True)
        ]
    return [(tuple(map(tuple, p["steps"])), c) for p, c in zip(patterns, counts, strict=True)]
