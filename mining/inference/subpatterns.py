"""The subpatterns that a composite pattern is tested against, and their contrasts."""

from collections.abc import Iterable
from itertools import chain

from mining.inference.matching import match_patterns
from mining.inference.sample import AnalysisSample
from mining.inference.sparse_contrasts import (
    SparseContrast,
    compress_match_flags,
    list_sparse_contrasts,
)
from mining.model.items import Item, Steps
from mining.model.patterns import Patterns
from mining.runtime.limits import Budget

# `Steps` in a hashable form.
type FrozenSteps = tuple[tuple[Item, ...], ...]


def list_subpatterns(sample: AnalysisSample, steps: Steps) -> list[FrozenSteps]:
    """Return the items, the leave-one-out forms and the untimed forms of the pattern `steps`."""
    items = list(chain(*steps))
    subpatterns = [[[item]] for item in items]
    if len(items) > 2:
        for step_index, step in enumerate(steps):
            for item_index in range(len(step)):
                shorter = list(steps)
                shorter[step_index] = step[:item_index] + step[item_index + 1 :]
                subpatterns.append([itemset for itemset in shorter if itemset])
    if sample.get_database_for(steps) is not sample.untimed:
        subpatterns += [[[item.remove_window()]] for item in items]
        # Items that share a window need not be simultaneous, so only a pattern with one item per
        # step has an untimed equivalent.
        if len(steps) == len(items) > 1:
            subpatterns.append([[item.remove_window()] for item in items])
    return [tuple(map(tuple, other)) for other in subpatterns if other != steps]


def match_contrasts(
    sample: AnalysisSample, patterns: Iterable[FrozenSteps], budget: Budget
) -> dict[FrozenSteps, SparseContrast]:
    """Return the contrast of each of `patterns`, with one pass over each encoding of `sample`."""
    steps_by_key = {key: list(map(list, key)) for key in patterns}
    contrasts: dict[FrozenSteps, SparseContrast] = {}
    for database in {sample.encoded, sample.untimed}:
        keys = [
            key for key, steps in steps_by_key.items() if sample.get_database_for(steps) is database
        ]
        if keys:
            sequences = database.sequences
            encoded = Patterns.from_steps([steps_by_key[key] for key in keys], sequences.alphabet)
            flags = match_patterns(sequences, encoded, sample.spec.gaps, budget)
            contrasts.update(
                zip(keys, list_sparse_contrasts(compress_match_flags(flags)), strict=True)
            )
    return contrasts
