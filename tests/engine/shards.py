"""Runs the shards of a search sequentially in one process."""

import random
from itertools import pairwise

from mining.runtime.native import UNBOUNDED


class LocalRangePool:
    """A RangePool that always requests a split and returns donated ranges to the same shard."""

    def __init__(self, ranges):
        self.ranges, self.donation_count = ranges, 0

    def take(self):
        return self.ranges.pop() if self.ranges else (0, 0)

    def is_empty(self):
        return True

    def give(self, start, stop):
        self.ranges.append((start, stop))
        self.donation_count += 1


def run_in_shards(search, shard_count):
    """Run `search` as `shard_count` shards over random key ranges, and return the merged result."""
    split_points = sorted(random.Random(shard_count).sample(range(1, UNBOUNDED), shard_count * 4))
    ranges = list(pairwise([0, *split_points, UNBOUNDED]))
    results = [
        search.run_shard(LocalRangePool(ranges[shard::shard_count])) for shard in range(shard_count)
    ]
    return search.merge_shards([patterns.arrays for patterns in results])
