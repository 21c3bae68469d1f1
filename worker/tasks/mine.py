"""Runs a mining job on one worker, or split over several in two chords:

    root (encodes) -> shards (search) -> root -> merges (a band of supports each) -> root (joins)

The root task is the callback of both. It sends the first stage whose outputs are incomplete.
"""

from dataclasses import replace
from functools import cache, partial
from typing import Any

from celery import chord, signature

from mining.model.games.table import Dataset, Games
from mining.model.patterns import Patterns, is_worth_pruning
from mining.runtime.native import UNBOUNDED, PatternArrays
from mining.schema.records import UNSET, record
from mining.schema.serialization import RawJson, deserialize
from mining.search import bands
from mining.search.encode import compute_level_edges
from mining.search.result import PREVIEW_PATTERN_COUNT, Layout, MiningResult
from mining.search.run import Search, create_pattern_limit_error
from mining.search.spec import MiningSpec
from worker.queue.context import Outcome, TaskContext, TaskStopped
from worker.queue.ranges import SharedRanges
from worker.storage import encodings
from worker.tasks.rank import run_ranking_job

# More than one, to balance the load when the bands differ in size.
BANDS_PER_NODE = 2


class SplitRequested(Exception):
    """Interrupts a long search, so that it can be split over several workers."""


@record
class SplitPlan:
    """The root task's output: the result's fixed fields, and the number of each stage's tasks."""

    result: MiningResult
    is_encoded: bool
    shard_count: int
    band_count: int


@record
class ShardResult:
    """A shard's output: its pattern count, its representations, and a sample of its supports."""

    total: int
    layouts: list[Layout]
    samples: list[int]


@record
class MergeResult:
    """A merge's output: the pattern and token counts of its band."""

    total: int
    tokens: int


def run_mining_job(context: TaskContext) -> Outcome | None:
    """Mine the whole dataset, or split the job if it is long and there are other workers."""
    if "has_outputs" in context.job.fields:
        return SplitJob(context).advance_stage()
    spec: MiningSpec = deserialize(MiningSpec, context.job.decode_field("spec"))
    if spec.rank == "edge":
        return run_ranking_job(context)
    count_nodes = cache(lambda: len(context.store.jobs.list_nodes()))

    def on_progress(fraction: float) -> None:
        context.budget.on_progress(fraction)
        if context.monitor.is_long and spec.is_shardable and count_nodes() > 1:
            raise SplitRequested

    data = context.load_dataset()
    context.mark_loaded()
    budget = replace(context.budget, on_progress=on_progress)
    search = Search(spec.to_sequences(data), spec, budget)
    result = _build_empty_result(data, spec, search)
    try:
        patterns = search.find_patterns().prune_alphabet()
    except SplitRequested:
        plan = SplitPlan(
            result=result,
            is_encoded=isinstance(data, Games),
            shard_count=count_nodes(),
            band_count=count_nodes() * BANDS_PER_NODE if bands.can_merge_in_bands(spec) else 1,
        )
        blob = encodings.write_encoding(context.store.blobs, search.sequences, plan.is_encoded)
        context.store_output("plan", plan, blob)
        return SplitJob(context).advance_stage()
    result = replace(
        result, total=len(patterns), layouts=search.layouts, patterns=_build_preview(patterns)
    )
    return Outcome(result, _write_patterns(context, patterns))


def run_shard(context: TaskContext, index: int) -> None:
    """Search the ranges that shard `index` takes from the pool, and store its patterns."""
    SplitJob(context).run_shard(index)


def merge_band(context: TaskContext, index: int) -> None:
    """Merge and store all shards' patterns whose support is in band `index`."""
    SplitJob(context).merge_band(index)


def _build_empty_result(data: Dataset, spec: MiningSpec, search: Search) -> MiningResult:
    """Return a MiningResult with only the fields that are known before the search."""
    level_edges = (
        isinstance(data, Games) and spec.encoding and compute_level_edges(data, spec.encoding)
    )
    return MiningResult(
        total=0,
        sequences=len(search.sequences),
        draws=spec.count_draws(data),
        algorithm=search.algorithm,
        layouts=[],
        patterns=[],
        level_edges=level_edges or UNSET,
    )


def _build_preview(patterns: Patterns) -> Any:
    """Return the first patterns as JSON text, for the field `patterns` of the job's result."""
    lines = b"".join(patterns[:PREVIEW_PATTERN_COUNT].prune_alphabet().export("ndjson"))
    return RawJson(b"[%b]" % b",".join(lines.splitlines()))


def _write_patterns(context: TaskContext, patterns: Patterns) -> tuple[str, int]:
    """Store `patterns` in Redis, and return the blob's key and size in bytes."""
    return context.store.results.write_patterns(patterns, lambda: context.budget.report_progress(0))


class SplitJob:
    """The stages of a split job, each of which reads the outputs of the earlier ones."""

    def __init__(self, context: TaskContext) -> None:
        self.context, self.store, self.outputs = context, context.store, context.read_outputs()
        if not self.outputs:
            raise TaskStopped
        self.spec: MiningSpec = deserialize(MiningSpec, context.job.decode_field("spec"))
        plan, self.encoding_key = self.outputs["plan"]
        self.plan: SplitPlan = deserialize(SplitPlan, plan)
        self.shards: list[tuple[ShardResult, str]] = [
            (deserialize(ShardResult, value), blob)
            for name, (value, blob) in self.outputs.items()
            if name.startswith("shard")
        ]

    def advance_stage(self) -> Outcome | None:
        """Send the tasks of the first incomplete stage, or return the result if there is none."""
        job_id = self.context.job.id
        for stage, count in (("shard", self.plan.shard_count), ("merge", self.plan.band_count)):
            if header := [
                signature(f"stratmine.mine.{stage}", (job_id, index))
                for index in range(count)
                if f"{stage}-{index}" not in self.outputs
            ]:
                chord(header, signature("stratmine.mine", (job_id,), immutable=True)).delay()
                return None
        return self._join_bands()

    def run_shard(self, index: int) -> None:
        """Store the output `shard-{index}`, unless an earlier attempt has."""
        context, spec, name = self.context, self.spec, f"shard-{index}"
        if name in self.outputs:
            return
        if self.plan.is_encoded:
            sequences = encodings.read_encoding(self.store.blobs, self.encoding_key)
        else:
            sequences = spec.to_sequences(context.load_dataset())
        search = Search(sequences, spec, context.budget)
        patterns = search.run_shard(SharedRanges(context, UNBOUNDED, self.plan.shard_count))
        if spec.condense == "none":  # Then the merge drops only what is past `top`.
            total = len(patterns) + sum(shard.total for shard, _ in SplitJob(context).shards)
            self._check_total(min(total, spec.top or UNBOUNDED))
        shard = ShardResult(
            total=len(patterns), layouts=search.layouts, samples=bands.sample_supports(patterns)
        )
        context.store_output(name, shard, _write_patterns(context, patterns))

    def merge_band(self, index: int) -> None:
        """Store the output `merge-{index}`, unless an earlier attempt has."""
        context, name = self.context, f"merge-{index}"
        if name in self.outputs:
            return
        samples = [shard.samples for shard, _ in self.shards]
        band = bands.compute_support_band(samples, index, self.plan.band_count)
        chunks: list[PatternArrays] = []
        for shard, blob in self.shards:
            context.budget.report_progress(0)
            chunks += bands.iter_band_chunks(
                band, shard.samples, partial(self.store.results.iter_chunks, blob)
            )
        header = encodings.read_encoding_header(self.store.blobs, self.encoding_key)
        patterns = Search(header, self.spec, context.budget).merge_shards(chunks)
        merged = MergeResult(total=len(patterns), tokens=len(patterns.arrays.tokens))
        context.store_output(name, merged, _write_patterns(context, patterns))

    def _join_bands(self) -> Outcome:
        """Build the job's final result from the merged bands, in rank order."""
        results = self.store.results
        names = [f"merge-{index}" for index in range(self.plan.band_count)]
        merges: list[MergeResult] = [
            deserialize(MergeResult, self.outputs[name].value) for name in names
        ]
        key = " ".join(self.outputs[name].blob for name in names)
        total = sum(merged.total for merged in merges)
        self._check_total(total)
        first_patterns = results.read_first_patterns(key, PREVIEW_PATTERN_COUNT)
        result = replace(
            self.plan.result,
            total=total,
            layouts=sorted({name for shard, _ in self.shards for name in shard.layouts}),
            patterns=_build_preview(first_patterns),
        )
        if is_worth_pruning(first_patterns.alphabet, sum(merged.tokens for merged in merges)):
            patterns = results.read_first_patterns(key, total).prune_alphabet()
            return Outcome(result, _write_patterns(self.context, patterns))
        return Outcome(result, output_names=names)

    def _check_total(self, pattern_count: int) -> None:
        """Raise PatternLimit if `pattern_count` exceeds the job's limit."""
        if pattern_count > self.context.budget.patterns:
            raise create_pattern_limit_error(self.context.budget)
