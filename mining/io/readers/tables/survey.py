"""What holds for a whole table, such as its decimal mark, when it is read in batches.

A batch gives its evidence, and is answered from all evidence so far. If later batches change an
answer, it is read again. So the outcome is that of reading the table at once.

A decision is an answer that is stored with the dataset. It applies to each appended table that has
no evidence of its own.
"""

from collections import ChainMap, Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np

from mining.runtime.array_types import Hashes, IntArray

# Of a batch's distinct cells, enough to tell what kind of column it is.
_MAX_SAMPLED_CELL_COUNT = 10_000


class Survey:
    def __init__(self, batches: int = 1, stored_decisions: Mapping[str, Any] | None = None) -> None:
        self.stored_decisions = stored_decisions or {}
        self._decisions: list[dict[str, Any]] = [{} for _ in range(batches)]
        self._counted_keys: set[str] = set()
        self._occurrences: Counter[int] = Counter()
        self.batches, self._batch = batches, 0
        self._evidence: list[dict[Hashable, Any]] = [{} for _ in range(batches)]
        self._answers: list[dict[Hashable, tuple[Any, Any]]] = [{} for _ in range(batches)]

    def begin_batch(self, batch: int) -> None:
        self._batch, self._evidence[batch], self._answers[batch] = batch, {}, {}
        self._decisions[batch] = {}
        if batch == 0:
            self._occurrences.clear()

    def resolve_decision(self, key: str, observed: Any) -> Any:
        """Record and return `observed`. If it is None, return the stored decision, or None."""
        if observed is None:
            return self.stored_decisions.get(key)
        self._decisions[self._batch][key] = observed
        return observed

    def decide_by_counts(
        self, key: str, counts: IntArray, rule: Callable[[IntArray], bool]
    ) -> bool:
        """Apply `rule` to the table's total `counts` plus the stored ones, and record the total."""
        self._counted_keys.add(key)
        stored_counts = self.stored_decisions.get(key, 0)
        return self.resolve_from_totals(key, counts, lambda totals: rule(totals + stored_counts))

    def collect_decisions(self) -> dict[str, Any]:
        """Return the table's decisions, after its last batch. Stored ones take precedence."""
        totals = {key: np.sum(self._list_evidence(key), 0) for key in self._counted_keys}
        counts = {key: total.tolist() for key, total in totals.items() if total.any()}
        return counts | dict(ChainMap(*self._decisions)) | dict(self.stored_decisions)

    def count_occurrences(self, row_hashes: Hashes) -> list[int]:
        """Return each hash's 1-based occurrence number in the whole table."""
        numbers = []
        for row_hash in row_hashes.tolist():
            self._occurrences[row_hash] += 1
            numbers.append(self._occurrences[row_hash])
        return numbers

    def list_stale_batches(self) -> list[int]:
        stale = list(filter(self._is_stale, range(self.batches)))
        # Occurrence numbers are valid only after one pass over all batches, in order.
        return list(range(self.batches)) if stale and self._occurrences else stale

    def _is_stale(self, batch: int) -> bool:
        answers = self._answers[batch].items()
        return any(rule(self._list_evidence(key)) != answer for key, (rule, answer) in answers)

    def _list_evidence(self, key: Hashable) -> list[Any]:
        return [evidence[key] for evidence in self._evidence if key in evidence]

    def resolve_from_evidence[Evidence, Answer](
        self, key: Hashable, own: Evidence, rule: Callable[[list[Evidence]], Answer]
    ) -> Answer:
        """Apply `rule` to all batches' evidence. It is stored, so it must not reference rows."""
        self._evidence[self._batch][key] = own
        answer = rule(self._list_evidence(key))
        self._answers[self._batch][key] = rule, answer
        return answer

    def is_true_in_any_batch(self, key: Hashable, condition: object) -> bool:
        return self.resolve_from_evidence(key, bool(condition), any)

    def resolve_from_totals[Answer](
        self, key: Hashable, counts: Iterable[int], rule: Callable[[IntArray], Answer]
    ) -> Answer:
        return self.resolve_from_evidence(key, list(counts), lambda parts: rule(np.sum(parts, 0)))

    def is_first_set_larger(
        self, key: Hashable, first: Iterable[str], second: Iterable[str]
    ) -> bool:
        """Return whether the table has more distinct cells in `first` than in `second`."""
        own = [list(islice(cells, _MAX_SAMPLED_CELL_COUNT)) for cells in (first, second)]
        return self.resolve_from_evidence(key, own, _has_larger_first_set)


def _has_larger_first_set(evidence: list[list[list[str]]]) -> bool:
    first, second = (set(chain.from_iterable(kind)) for kind in zip(*evidence, strict=True))
    return len(first) > len(second)
