"""Runs a mining job whose rank is `edge`."""

from mining.analyses.ranking import rank_by_edge
from mining.model.patterns import Pattern
from mining.schema.serialization import deserialize
from mining.search.result import PREVIEW_PATTERN_COUNT, MiningResult
from mining.search.spec import MiningSpec
from worker.queue.context import Outcome, TaskContext


def run_ranking_job(context: TaskContext) -> Outcome:
    """Rank patterns by excess win rate, store them, and return the result with a preview."""
    data, spec = context.load_dataset(), deserialize(MiningSpec, context.job.decode_field("spec"))
    context.mark_loaded()
    patterns, game_count = rank_by_edge(data, spec, context.budget)
    preview = deserialize(list[Pattern], list(patterns[:PREVIEW_PATTERN_COUNT]))
    result = MiningResult(total=len(patterns), sequences=game_count, draws=0, patterns=preview)
    return Outcome(
        result,
        context.store.results.write_patterns(patterns, lambda: context.budget.report_progress(0)),
    )
