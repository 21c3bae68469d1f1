"""Range partitioning for a parallel merge of shards: each merge takes one band of supports."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from mining.model.patterns import Patterns, wrap_arrays
from mining.runtime.native import UNBOUNDED, PatternArrays
from mining.search.spec import MiningSpec

# A shard reports the support of one in this many patterns.
SAMPLE_STRIDE = 1024


def can_merge_in_bands(spec: MiningSpec) -> bool:
    """Return whether the order is by support, and only patterns of equal support interact."""
    is_filtered = spec.contains or spec.excludes or spec.both_sides or spec.is_rule_mining
    is_filtered_closed = spec.condense == "closed" and is_filtered
    needs_all_supports = spec.top or spec.condense == "maximal" or is_filtered_closed
    return spec.rank == "support" and not needs_all_supports


def sample_supports(patterns: Patterns) -> list[int]:
    """Return the support of every SAMPLE_STRIDE-th pattern, starting with the first."""
    return patterns.arrays.counts[::SAMPLE_STRIDE, 0].tolist()


def compute_support_band(
    shard_samples: Sequence[list[int]], band_index: int, band_count: int
) -> range:
    """Return the support range of one of `band_count` bands with about equally many patterns.

    Band 0 has the highest supports. `shard_samples` has each shard's `sample_supports`.
    """
    supports = sorted((support for shard in shard_samples for support in shard), reverse=True)
    supports = supports or [0]
    quantiles = (supports[len(supports) * index // band_count] for index in range(1, band_count))
    edges = [UNBOUNDED, *quantiles, 0]
    return range(edges[band_index + 1], edges[band_index])


def iter_band_chunks(
    band: range, samples: list[int], read_chunks: Callable[[int, int], Iterable[PatternArrays]]
) -> Iterable[PatternArrays]:
    """Yield the patterns of one shard whose support is in `band`.

    `read_chunks(start, stop)` reads the shard by rank, and its `samples` bound the ranks to read.
    """
    count_above_band = sum(support >= band.stop for support in samples)
    count_through_band = sum(support >= band.start for support in samples)
    start = max(count_above_band - 1, 0) * SAMPLE_STRIDE
    for chunk in read_chunks(start, count_through_band * SAMPLE_STRIDE):
        supports = chunk.counts[:, 0].astype(np.int64)
        if band.stop > supports.max() and supports.min() >= band.start:
            yield chunk
        else:
            yield wrap_arrays(chunk)[(band.start <= supports) & (supports < band.stop)].arrays
