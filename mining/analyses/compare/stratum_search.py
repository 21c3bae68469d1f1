"""The part of `compare` in a batch of strata that precedes the null distributions of all strata."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any

from mining.analyses.compare.candidates import generate_comparison_candidates
from mining.analyses.compare.matchup import ChangeTests, Sensitivity, StratumComparison
from mining.analyses.compare.stratum_data import StratumData
from mining.analyses.compare.win_rates import WinRatePair, compare_win_rates
from mining.inference.candidates import CandidateSet, UnmatchedCandidates
from mining.runtime.limits import Budget
from mining.runtime.threads import limit_threads, run_in_threads


@dataclass(frozen=True)
class StratumOutput:
    """The output of a subtask for one stratum. Its size does not grow with the number of games."""

    win_rate_pairs: list[WinRatePair]
    # The rest is empty if the stratum is too small to have a candidate.
    tests: list[ChangeTests] = field(default_factory=list)
    sensitivities: dict[str, Sensitivity | None] = field(default_factory=dict)  # By ChangeKind.
    candidates: list[UnmatchedCandidates] = field(default_factory=list)  # Of the searched samples.


class StratumSearch:
    """Mines and tests the candidates of one stratum's `data`, in this process or in another."""

    def __init__(self, data: StratumData) -> None:
        self.data = data
        self._comparison: StratumComparison | None = None

    def list_mining_tasks(self) -> list[Callable[[Budget], CandidateSet]]:
        """Return a task for each searched sample, or none if no pattern can be frequent."""
        data, game_count = self.data, len(self.data.stratum.in_b)
        if game_count < data.balance_spec.get_min_games(game_count):
            return []
        return [
            partial(generate_comparison_candidates, sample, spec)
            for sample, spec in data.list_searched_samples()
        ]

    def run_tests(
        self, win_rate_pairs: list[WinRatePair], candidates: list[CandidateSet], budget: Budget
    ) -> StratumOutput:
        """Test the `candidates` from `list_mining_tasks`, and keep their comparison."""
        if not candidates:
            return StratumOutput(win_rate_pairs)
        comparison = self._comparison = StratumComparison.from_data(self.data, candidates)
        all_tests = comparison.run_tests(budget)
        return StratumOutput(
            win_rate_pairs=win_rate_pairs,
            tests=all_tests,
            sensitivities={
                tests.kind: comparison.measure_sensitivity(tests)
                for tests in all_tests
                if tests.kind != "timing"
            },
            candidates=[candidate_set.drop_match_flags() for candidate_set in candidates],
        )

    def get_or_restore_comparison(self, output: StratumOutput, budget: Budget) -> StratumComparison:
        """Return the comparison of `output`. If another process computed it, match it again."""
        if self._comparison is None:
            samples = [sample for sample, _ in self.data.list_searched_samples()]
            stages = budget.split_progress(len(samples))
            restore = UnmatchedCandidates.restore_match_flags
            candidates = list(map(restore, output.candidates, samples, stages, strict=True))
            self._comparison = StratumComparison.from_data(self.data, candidates)
        return self._comparison


def run_batch(searches: Sequence[StratumSearch], budget: Budget) -> list[StratumOutput]:
    """Compare the win rates and the patterns of `searches`, a batch of `split_into_batches`."""
    batch = [search.data for search in searches]
    # Inferring factions fills caches of `balance_sample`, so it precedes the threads.
    budget = limit_threads(budget, sum(len(data.faction_codes) for data in batch))
    mining, testing = budget.split_progress(2)
    task_lists = [search.list_mining_tasks() for search in searches]
    tasks: list[Callable[[Budget], Any]] = [lambda _: compare_win_rates(batch), *chain(*task_lists)]
    outputs = iter(run_in_threads(tasks, mining))
    all_pairs, stages = next(outputs), testing.split_progress(len(searches))
    all_candidates = [list(islice(outputs, len(task_list))) for task_list in task_lists]
    return list(
        map(StratumSearch.run_tests, searches, all_pairs, all_candidates, stages, strict=True)
    )
