"""The operations that change a dataset. Each writes new segments, then commits a manifest."""

from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
from redis import RedisError

from mining.analyses.summary.report import summarize_dataset
from mining.model.games.attributes import Aliases, check_aliases
from mining.model.games.digests import hash_game_ids
from mining.model.games.table import Dataset, Games, InMemoryGames
from mining.model.sequences import Sequences
from mining.runtime.array_types import Hashes, Indices
from mining.runtime.errors import Conflict, NotFound, Remedy
from mining.runtime.limits import Budget
from mining.schema.records import Json
from mining.schema.serialization import to_json_value
from worker.errors import DamagedDataset, DataDeleted
from worker.storage.datasets import DatasetCatalog
from worker.storage.manifest_edits import (
    add_left_out,
    add_reading_decisions,
    create_empty_manifest,
    has_same_games,
    is_draw_correction,
    override_decisions,
    remove_left_out,
    update_version,
)
from worker.storage.manifests import IdempotencyRecord, Manifest
from worker.storage.parts import Segment
from worker.storage.replay_files import get_replay_path
from worker.storage.segment_queue import SegmentQueue
from worker.storage.stored import StoredGames, is_compaction_exempt
from worker.storage.transaction import Transaction
from worker.storage.verification import verify_dataset

# Takes the stored games and a batch. Returns the games to add or replace, and a report.
type GameSelector[Report] = Callable[[Games | None, Games], tuple[Games, Report]]

# Above this, a change omits the summary, which would take longer than the change itself.
MAX_SUMMARIZED_GAMES = 50_000
_REPLACE_DATASET = Remedy("replace_dataset", "Use another name, or add ?replace=true.")


class WriteConflict(Exception):
    """Another writer has changed games that this append has read."""


class DatasetWriter:
    """Applies one request's change to dataset `name`.

    `upload_id` makes an import idempotent. `before_commit` may raise to abort the change. With
    `is_dry_run`, an import returns the manifest that it would commit, and stores nothing.
    """

    def __init__(
        self,
        datasets: DatasetCatalog,
        name: str,
        upload_id: str = "",
        before_commit: Callable[[], None] = lambda: None,
        is_dry_run: bool = False,
    ) -> None:
        self.datasets, self.name, self.upload_id = datasets, name, upload_id
        self._transaction = Transaction(datasets, name, before_commit, is_dry_run)

    def find_committed_result(self, max_age_seconds: float) -> tuple[Manifest, Json] | None:
        """Return the manifest and result of `upload_id`, if committed within `max_age_seconds`."""
        manifests = self.datasets.manifests
        revision_ages = manifests.list_revision_ages(self.name)
        for revision, age in revision_ages.items():
            if age >= max_age_seconds:
                continue
            with suppress(DamagedDataset, DataDeleted):
                manifest = manifests.read_cached_manifest(self.name, revision)
                record = manifest.idempotency_record if manifest else None
                if manifest and record and record.upload_id == self.upload_id:
                    # The earlier attempt may have died before it published its commit.
                    self._transaction.publish_change(max(revision_ages))
                    return manifest, record.result
        return None

    def put_dataset(self, batches: Iterable[Dataset], overwrite: bool) -> tuple[Manifest, bool]:
        """Create the dataset from `batches`. Return its manifest, and whether the content is new.

        Other content raises Conflict unless `overwrite`. A replacement keeps the aliases. The
        reading decisions are reset to those of `batches`, also if the content is the same.
        """
        is_new = True

        def build_manifest(old: Manifest | None) -> Manifest:
            nonlocal is_new
            new = uploaded
            if old and new.kind == "games" and not new.aliases:
                new = update_version(replace(new, aliases=old.aliases))
            is_new = not old or old.version != new.version
            if old and not overwrite:
                is_new = not has_same_games(old, new)
                if is_new and not is_draw_correction(old, new):
                    cause = f"The dataset {self.name!r} exists with other content."
                    raise Conflict(cause, remedy=_REPLACE_DATASET)
                if not is_new and not verify_dataset(self.datasets, self.name).errors:
                    if old.reading_decisions == new.reading_decisions:
                        return old
                    reset = replace(old, reading_decisions=new.reading_decisions)
                    return self._record_result(reset, is_new)
                if old.replay_directories:
                    cause = f"The dataset {self.name!r} has replays, which this upload lacks."
                    raise Conflict(cause, remedy=_REPLACE_DATASET)
            return self._update_summary(self._record_result(new, is_new), ignore_size=True)

        with self._transaction.clean_up_on_exit(), SegmentQueue(self._transaction) as queue:
            uploaded = self._write_batches(batches, queue)
            manifest = self._transaction.commit_manifest(build_manifest, ignore_damage=overwrite)
        return manifest, is_new

    def _write_batches(self, batches: Iterable[Dataset], queue: SegmentQueue) -> Manifest:
        """Stage `batches` through `queue`, and return an uncommitted manifest of only those."""
        manifest = None
        for batch in batches:
            if isinstance(batch, Sequences):
                summary = replace(summarize_dataset(batch), name=self.name, version=batch.version)
                return Manifest(
                    name=self.name,
                    kind="sequences",
                    version=batch.version,
                    sided=batch.sided,
                    segments=[self._transaction.write_segment(batch)],
                    summary=to_json_value(summary),
                )
            manifest = manifest or create_empty_manifest(self.name, batch)
            queue.submit_games(batch)
            manifest = add_left_out(manifest, batch.left_out)
            manifest = add_reading_decisions(
                manifest, batch.reading_decisions, batch.merged_row_count, batch.skipped_row_count
            )
        assert manifest
        return update_version(replace(manifest, segments=queue.wait_for_segments()))

    def append_games[Report](
        self,
        read_batches: Callable[[], Iterable[Games]],
        select_games: GameSelector[Report],
        overridden_keys: Container[str] = (),
    ) -> tuple[Manifest | None, list[Report]]:
        """Add the games that `select_games` returns for each batch, creating the dataset if needed.

        Returns the manifest and each batch's report. It starts over after a write conflict. The
        dataset's reading decisions take precedence over the batches', except `overridden_keys`.
        """
        while True:
            with (
                suppress(WriteConflict),
                self._transaction.clean_up_on_exit(),
                SegmentQueue(self._transaction) as queue,
            ):
                return self._try_append(read_batches(), queue, select_games, overridden_keys)

    def _try_append[Report](
        self,
        batches: Iterable[Games],
        queue: SegmentQueue,
        select_games: GameSelector[Report],
        overridden_keys: Container[str],
    ) -> tuple[Manifest | None, list[Report]]:
        """Make one attempt at `append_games`. Raise WriteConflict if the selection is outdated."""
        base = self.datasets.find_manifest(self.name)
        base_games = self.datasets.load_games(base) if base else None
        left_out: dict[str, str] = {}
        decisions: Json = {}
        reports, batch_hashes, selected_hashes = [], [], []
        merged_row_count = skipped_row_count = 0
        # The last selection is written during the commit, merged with small stored segments.
        unwritten: Games | None = None
        for batch in batches:
            selected, report = select_games(base_games, batch)
            reports.append(report)
            batch_hashes.append(hash_game_ids(batch.ids))
            selected_hashes.append(hash_game_ids(selected.ids))
            left_out |= _exclude_stored_ids(batch.left_out, base_games)
            if unwritten is not None and len(unwritten):
                queue.submit_games(unwritten)
            decisions = dict(batch.reading_decisions) | decisions
            merged_row_count += batch.merged_row_count
            skipped_row_count += batch.skipped_row_count
            unwritten = selected
        assert unwritten is not None
        staged_segments = queue.wait_for_segments()
        read_set, write_set = np.concatenate(batch_hashes), np.concatenate(selected_hashes)
        if not len(write_set):  # A file that is sent again must not be counted again.
            merged_row_count = skipped_row_count = 0
        last_games = unwritten
        overrides = {key: value for key, value in decisions.items() if key in overridden_keys}

        def build_manifest(old: Manifest | None) -> Manifest | None:
            games = self.datasets.load_games(old) if old else None
            if old is not base and not np.array_equal(
                _get_digests(games, read_set), _get_digests(base_games, read_set)
            ):
                raise WriteConflict
            if base and not old:
                self.datasets.get_manifest(self.name)  # It was deleted, so this raises NotFound.
            if not len(write_set) and not (old and left_out.keys() - old.left_out.keys()):
                if not old or (updated := override_decisions(old, overrides)) is old:
                    return old
                return self._record_result(updated, reports)
            new = old or create_empty_manifest(self.name, last_games)
            if games is not None:
                games.check_same_kind(last_games)
                new = replace(new, segments=self._remove_games(games, games.find_keys(write_set)))
                if games.clock != last_games.clock and last_games.median_length:
                    new = replace(new, time_unit=last_games.time_unit)
            replay_indexes = self._transaction.replay_indexes
            new = replace(
                new,
                segments=self._compact_tail(new, [*new.segments, *staged_segments], last_games),
                replay_directories=[*new.replay_directories, *replay_indexes],
                replay_indexes=new.replay_indexes | replay_indexes,
            )
            new = add_reading_decisions(new, decisions, merged_row_count, skipped_row_count)
            new = override_decisions(new, overrides)
            new = update_version(add_left_out(remove_left_out(new, write_set), left_out))
            return self._update_summary(self._record_result(new, reports))

        return self._transaction.commit_manifest(build_manifest), reports

    def store_replays(self, sources: dict[str, Callable[[], bytes]], budget: Budget) -> str:
        """Stage the replays `sources`, keyed by game id, for an append. Return their directory."""
        if sources:
            self._transaction.write_replays(sources, partial(budget.report_progress, 1))
        return self._transaction.writer_id

    def set_aliases(self, update_aliases: Callable[[Aliases], Aliases]) -> Manifest:
        """Commit `update_aliases(current aliases)` after validating it, and return the manifest."""

        def build_manifest(old: Manifest | None) -> Manifest:
            old = old or self.datasets.get_manifest(self.name)
            columns = self.datasets.load_games(old).columns
            aliases = check_aliases(update_aliases(old.aliases), columns)
            new = replace(old, aliases=aliases, idempotency_record=None)
            return self._update_summary(update_version(new))

        return self._transaction.commit_manifest(build_manifest)

    def delete_game(self, game_id: str) -> Manifest:
        """Commit a revision without `game_id`, and delete its replay. It works on a full disk."""
        self._transaction.enable_reserve()
        replay_paths = []

        def build_manifest(old: Manifest | None) -> Manifest:
            old = old or self.datasets.get_manifest(self.name)
            games = self.datasets.load_games(old)
            if (game_indices := games.find_indices([game_id]))[0] < 0:
                raise NotFound(f"The dataset has no game {game_id[:200]!r}.")
            if len(games) == 1:
                raise Conflict("That is the dataset's last game. Delete the dataset instead.")
            if replay := games.take(game_indices).get_replay_file(0):
                replay_paths.append(get_replay_path(replay.prefix, game_id))
            segments = self._remove_games(games, game_indices)
            new = replace(old, segments=segments, idempotency_record=None)
            return self._update_summary(update_version(new))

        with self._transaction.clean_up_on_exit():
            manifest = self._transaction.commit_manifest(build_manifest)
        self._transaction.files.delete_files(replay_paths)
        return manifest

    def delete_dataset(self) -> None:
        """Commit a deletion, or raise NotFound. The garbage collector removes the files.

        It works on a damaged dataset, and without Redis, which a full disk may have stopped.
        """
        uncached = DatasetCatalog(self.datasets.files)
        while True:
            revision = uncached.get_head(self.name)[0] + 1
            with suppress(DamagedDataset):
                uncached.get_manifest(self.name)
            if self.datasets.manifests.create_manifest(self.name, revision, None):
                with suppress(RedisError):
                    self._transaction.publish_change(revision)
                return

    def migrate_format(self) -> None:
        """Commit a dataset of format 2 again, with checksums and a new version."""
        self._transaction.enable_reserve()
        self._transaction.commit_manifest(lambda old: old, commit_migration=True)

    def _write_segments(self, games: Games) -> list[Segment]:
        """Stage `games` as segments of about MAX_SEGMENT_EVENTS events at most."""
        with SegmentQueue(self._transaction) as queue:
            queue.submit_games(games)
            return queue.wait_for_segments()

    def _remove_games(self, games: StoredGames, game_indices: Indices) -> list[Segment]:
        """Return the segments of `games`, rewritten without `game_indices`. -1 is ignored."""
        segments: dict[str, Segment | None] = {
            segment.id: segment for segment in games.manifest.segments
        }
        for reader, removed in games.split_by_segment(np.sort(game_indices[game_indices >= 0])):
            if len(removed):
                kept_indices = np.setdiff1d(np.arange(reader.segment.game_count), removed)
                kept = reader.read_games(kept_indices, games.sided, games.time_unit)
                rewritten = self._transaction.write_segment(kept) if len(kept) else None
                segments[reader.segment.id] = rewritten
        return list(filter(None, segments.values()))

    def _compact_tail(
        self, manifest: Manifest, segments: list[Segment], games: Games
    ) -> list[Segment]:
        """Stage `games`, merged with the last `segments` that are no larger. Return all segments.

        This is size-tiered compaction: there are few segments, and a game is seldom rewritten.
        """
        while (
            segments
            and segments[-1].game_count <= len(games)
            and not is_compaction_exempt(segments[-1])
        ):
            reader = self.datasets.column_cache.get_reader(self._transaction.files, segments.pop())
            earlier_games = reader.read_games(None, manifest.sided, manifest.time_unit)
            games = InMemoryGames.concatenate([earlier_games, games], {})
        return segments + (self._write_segments(games) if len(games) else [])

    def _record_result(self, manifest: Manifest, result: object) -> Manifest:
        """Return `manifest` with `result` recorded for a retry of this upload to find."""
        record = IdempotencyRecord(upload_id=self.upload_id, result=result)
        return replace(manifest, idempotency_record=record)

    def _update_summary(self, manifest: Manifest, ignore_size: bool = False) -> Manifest:
        """Return `manifest` with the summary of its games recomputed.

        Above MAX_SUMMARIZED_GAMES the summary is None, unless `ignore_size`.
        """
        if manifest.kind == "sequences":
            return manifest
        if not ignore_size and manifest.game_count > MAX_SUMMARIZED_GAMES:
            return replace(manifest, summary=None)
        games = StoredGames(manifest, self._transaction.files, self.datasets.column_cache)
        summary = replace(summarize_dataset(games), name=self.name, version=manifest.version)
        return replace(manifest, summary=to_json_value(summary))


def _exclude_stored_ids(left_out: dict[str, str], games: Games | None) -> dict[str, str]:
    """Return the entries of `left_out` whose game id is not in `games`."""
    if games is None or not left_out:
        return left_out
    return dict(compress(left_out.items(), games.find_indices(list(left_out)) < 0))


def _get_digests(games: StoredGames | None, id_hashes: Hashes) -> Hashes:
    """Return the content digest of the game with each of `id_hashes`, or 0 if `games` lacks it."""
    game_indices = np.full(len(id_hashes), -1) if games is None else games.find_keys(id_hashes)
    if games is None or game_indices.max(initial=-1) < 0:
        return np.zeros(len(id_hashes), np.uint64)
    return games.digests[game_indices] * (game_indices >= 0)
