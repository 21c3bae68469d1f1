"""The jobs that import an upload into a dataset, and the one that summarizes a dataset."""

import errno
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import IO

from mining.analyses.summary.preview import add_preview
from mining.analyses.summary.report import Summary, summarize_dataset
from mining.io.readers import ReadOptions, read_batches
from mining.model.games.table import Dataset, Games, ReplayFile, require_games
from mining.runtime.limits import Budget
from mining.schema.records import Json, declare_field, record, set_schema_name
from mining.schema.serialization import deserialize
from mining.starcraft.replays.batch import read_replays
from mining.starcraft.replays.files import Batch, ImportResult, expand_uploads, select_new_games
from worker.errors import StorageFull
from worker.queue.context import Outcome, TaskContext
from worker.storage.conflicts import AppendCounts, ConflictPolicy, select_appended_games
from worker.storage.datasets import build_summary
from worker.storage.manifests import Manifest
from worker.storage.writer import DatasetWriter
from worker.tasks.fan_out import assist_job, share_partitions

MAX_CLOCK_SKEW_SECONDS = 60


@record
class Upload:
    """The spec of an import: the target dataset, and the id and count of the uploaded files."""

    dataset: str
    upload: str = declare_field("Random: an import changes something, so it is never cached.")
    files: int


@record
class TableUpload(Upload):
    """The spec of a table's import, which appends to a dataset or creates or replaces it."""

    appends: bool
    replace: bool
    on_conflict: ConflictPolicy = "error"
    options: ReadOptions


@set_schema_name("Stored")
@record
class TableImportResult:
    """The result of a table's import."""

    summary: Summary
    changed: bool
    added: int
    skipped: int = declare_field("Games that were already stored.")
    replaced: int = declare_field("Stored games that it overwrote.", default=0)


def get_upload_path(upload_id: str, file_index: int) -> str:
    """Return the storage path of file `file_index` of the upload `upload_id`."""
    return f"uploads/{upload_id}/{file_index}"


def store_table(
    writer: DatasetWriter,
    spec: TableUpload,
    file: IO[bytes],
    dictionary: bytes | None,
    budget: Budget,
) -> TableImportResult:
    """Parse the table `file` and commit it through `writer`, as `spec` says.

    `dictionary` has the names of numeric ids. The API calls this itself for a small upload. For a
    dry run, `writer` must have `is_dry_run`, and the result's summary has sample games.
    """
    is_dry_run = spec.options.dry_run
    preview_batches: list[Dataset] = []

    def read_file(decisions: Json) -> Iterator[Dataset]:
        """Parse `file` from its start with the reading `decisions`, and yield its batches."""
        file.seek(0)
        for batch in read_batches(file, dictionary, spec.options, decisions, budget):
            if is_dry_run and not preview_batches:
                preview_batches.append(batch)
            yield batch

    if spec.appends:
        result = _append_table(writer, spec, read_file, has_dictionary=dictionary is not None)
    else:
        result = _build_import_result(
            *writer.put_dataset(read_file(None), overwrite=spec.replace or is_dry_run)
        )
    if not is_dry_run:
        return result
    summary = add_preview(result.summary, preview_batches[0])
    needs_replace = result.changed and not (spec.appends or spec.replace)
    if needs_replace and writer.datasets.find_manifest(spec.dataset):
        warning = f"The dataset {spec.dataset!r} exists. Other games need ?replace=true."
        summary = replace(summary, warning=warning)
    return replace(result, summary=summary)


def _append_table(
    writer: DatasetWriter,
    spec: TableUpload,
    read_file: Callable[[Json], Iterator[Dataset]],
    has_dictionary: bool,
) -> TableImportResult:
    """Append the batches of `read_file(decisions)` to the dataset, creating it if needed."""
    decisions: Json = {}
    if manifest := writer.datasets.find_manifest(spec.dataset):
        games = writer.datasets.load_games(manifest)
        # A dataset from replays or an earlier release has a time context, but no stored decisions.
        decisions = {"time_unit": games.time_unit} if games.ends.any() else {}
        decisions |= games.reading_decisions
    is_explicit = {
        "columns": spec.options.columns,
        "charset": spec.options.charset,
        "dictionary": has_dictionary,
    }
    return _build_import_result(
        *writer.append_games(
            lambda: map(require_games, read_file(decisions)),
            partial(select_appended_games, spec.on_conflict),
            overridden_keys=set(filter(is_explicit.get, is_explicit)),
        )
    )


def _build_import_result(manifest: Manifest | None, report: Json) -> TableImportResult:
    """Return the summary of `manifest`, with the counts of added, skipped and replaced games.

    `report` is whether a whole dataset's content was new, or the AppendCounts of each batch.
    """
    assert manifest
    if isinstance(report, bool):
        counts = AppendCounts(manifest.game_count * report, manifest.game_count * (not report), 0)
    else:
        counts = AppendCounts(*map(sum, zip(*report, strict=True)))
    return TableImportResult(
        summary=deserialize(Summary, build_summary(manifest)),
        changed=counts.added + counts.replaced > 0 or report is True,
        **counts._asdict(),
    )


def run_table_import(context: TaskContext) -> Outcome:
    """Import the uploaded table of the job, unless an earlier attempt has committed it."""
    spec: TableUpload = deserialize(TableUpload, context.job.decode_field("spec"))
    writer, files = _create_writer(context, spec, spec.options.dry_run), context.store.files
    if committed := writer.find_committed_result(_get_max_commit_age(context)):
        return Outcome(_build_import_result(*committed))
    dictionary = files.read_file(get_upload_path(spec.upload, 1)) if spec.files > 1 else None
    try:
        with files.open_file(get_upload_path(spec.upload, 0)) as file:
            return Outcome(store_table(writer, spec, file, dictionary, context.budget))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise StorageFull("The worker's TMPDIR is full. Give it more space.") from None


def run_replay_import(context: TaskContext) -> Outcome:
    """Import the uploaded replays of the job, unless an earlier attempt has committed them."""
    spec: Upload = deserialize(Upload, context.job.decode_field("spec"))
    writer = _create_writer(context, spec)
    if committed := writer.find_committed_result(_get_max_commit_age(context)):
        return Outcome(committed[1][0])
    with share_partitions(context) as budget:
        batch = _read_uploaded_replays(context, budget)

    def store_new_replays(stored: Games | None, games: Games) -> tuple[Games, ImportResult]:
        """Store the replay files that `stored` lacks, and return their games and a report."""
        new_games, report = select_new_games(stored, batch)
        directory = writer.store_replays(
            {game_id: batch.files[game_id].read for game_id in new_games.ids}, context.budget
        )
        replay_files = [
            ReplayFile(directory, batch.files[game_id].name) for game_id in new_games.ids
        ]
        return new_games.attach_replays(replay_files), report

    return Outcome(writer.append_games(lambda: [batch.games], store_new_replays)[1][0])


def assist_replay_import(context: TaskContext, index: int) -> None:
    """Read batches of the replays that another worker is importing."""
    context.mark_loaded()
    assist_job(context, partial(_read_uploaded_replays, context))


def _read_uploaded_replays(context: TaskContext, budget: Budget) -> Batch:
    """Read the replays of the job."""
    source = context.job.decode_field("input")
    uploads = [
        (name, partial(context.store.files.open_file, get_upload_path(source["upload"], index)))
        for index, name in enumerate(source["files"])
    ]
    return read_replays(expand_uploads(uploads), budget)


def _create_writer(context: TaskContext, spec: Upload, is_dry_run: bool = False) -> DatasetWriter:
    """Start `context`'s clock, and return a writer that disables cancellation before it commits."""
    context.mark_loaded()
    return DatasetWriter(
        context.store.datasets, spec.dataset, spec.upload, context.forbid_cancel, is_dry_run
    )


def _get_max_commit_age(context: TaskContext) -> float:
    """Return the maximum age in seconds of a commit by an earlier attempt of the job."""
    return time.time() - float(context.job.fields["created_at"]) + MAX_CLOCK_SKEW_SECONDS


def run_summary_job(context: TaskContext) -> Outcome:
    """Compute the summary of a dataset that was too large to summarize when it changed."""
    data, job = context.load_dataset(), context.job
    context.mark_loaded()
    name, version = job.decode_field("spec")["dataset"], job.fields["version"].decode()
    return Outcome(replace(summarize_dataset(data), name=name, version=version))
