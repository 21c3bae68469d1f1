"""The part of `imbalances` in one match-up that precedes the correction for all match-ups."""

from dataclasses import dataclass

from mining.analyses.common.request import PatternSearch
from mining.inference.candidates import UnmatchedCandidates
from mining.inference.findings import AboutBaseline
from mining.inference.matchup_samples import SampleLoader
from mining.inference.search_statistics import SearchStatistics
from mining.inference.selection import ForwardSelector
from mining.runtime.limits import Budget


@dataclass(frozen=True)
class SearchOutput:
    """The output of a match-up's subtask. Its size does not grow with the number of games."""

    statistics: SearchStatistics
    candidates: UnmatchedCandidates
    baseline: AboutBaseline
    duplicate_count: int


class MatchupSearch:
    """Mines and scores one match-up's candidates, in this process or in another."""

    def __init__(self, loader: SampleLoader, spec: PatternSearch) -> None:
        self.loader, self._spec = loader, spec
        self._selector: ForwardSelector | None = None

    def score_candidates(self, budget: Budget) -> SearchOutput:
        """Search the match-up, and keep its selector for `get_or_restore_selector`."""
        sample = self.loader.load()
        min_games = self._spec.get_min_games(len(sample))
        self._selector = ForwardSelector.from_search(sample, self._spec, min_games, budget)
        return SearchOutput(
            statistics=self._selector.statistics,
            candidates=self._selector.candidates.drop_match_flags(),
            baseline=sample.describe_null_model(),
            duplicate_count=sample.count_duplicates(),
        )

    def get_or_restore_selector(self, output: SearchOutput, budget: Budget) -> ForwardSelector:
        """Return the selector of `output`. If another process computed it, match it again here."""
        if self._selector:
            return self._selector
        sample = self.loader.load()
        candidates = output.candidates.restore_match_flags(sample, budget)
        return ForwardSelector(sample, candidates, output.statistics)
