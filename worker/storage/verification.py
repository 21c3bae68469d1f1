"""Checking stored datasets against their manifests and checksums."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from worker.errors import DamagedDataset, DataDeleted
from worker.storage.checksums import FileChecksum
from worker.storage.datasets import DatasetCatalog
from worker.storage.manifests import Manifest, parse_entry
from worker.storage.parts import list_segment_files
from worker.storage.replay_files import get_index_path, get_replay_path, iter_replays, read_index


@dataclass
class DatasetReport:
    """The result of verifying one dataset. It is damaged if it has `errors`."""

    name: str
    exists: bool = False
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # Findings that change no answer.


def iter_required_files(
    datasets: DatasetCatalog, manifest: Manifest
) -> Iterator[tuple[str, FileChecksum | None]]:
    """Yield the relative path and checksum of each file of `manifest`, segments first."""
    yield from list_segment_files(manifest.segments, manifest.kind).items()
    if not manifest.replay_directories:
        return
    files, indexes = datasets.get_files(manifest.name), {}
    for directory in manifest.replay_directories:
        if checksum := manifest.replay_indexes.get(directory):
            yield get_index_path(directory), checksum
        indexes[directory] = read_index(files, manifest, directory)
    for directory, game_id in iter_replays(datasets.load_games(manifest)):
        yield get_replay_path(directory, game_id), indexes[directory].get(game_id)


def has_all_segments(datasets: DatasetCatalog, manifest: Manifest) -> bool:
    """Return whether every segment file of `manifest` exists. It reads none of them."""
    files = datasets.get_files(manifest.name)
    existing_paths = files.list_ages("games") | files.list_ages("events")
    return list_segment_files(manifest.segments, manifest.kind).keys() <= existing_paths.keys()


def find_complete_revision(datasets: DatasetCatalog, name: str) -> tuple[int, int]:
    """Return the latest revision of dataset `name`, and the last one that lacks no segment.

    They are equal if no revision since the last deletion is complete.
    """
    revisions = list(datasets.manifests.list_revision_ages(name))
    latest_revision = max(revisions, default=0)
    for revision in reversed(revisions):
        try:
            if not (manifest := datasets.manifests.read_cached_manifest(name, revision)):
                break
            if has_all_segments(datasets, manifest):
                return latest_revision, revision
        except DamagedDataset as error:
            if not error.is_missing:
                break
        except DataDeleted:
            break
    return latest_revision, latest_revision


def verify_dataset(datasets: DatasetCatalog, name: str) -> DatasetReport:
    """Verify all manifests of dataset `name`, and all files of its latest revision."""
    while True:
        with suppress(DataDeleted):  # A later change has retired the files.
            return _verify_latest_revision(datasets, name)


def _verify_latest_revision(datasets: DatasetCatalog, name: str) -> DatasetReport:
    """Verify dataset `name` once. Raises DataDeleted if a concurrent change retires a file."""
    report, files = DatasetReport(name), datasets.get_files(name)
    paths = set(files.list_ages())
    revisions = list(datasets.manifests.list_revision_ages(name))
    manifests: dict[int, Manifest | None] = {}
    manifest_errors = {}
    for revision in revisions:
        try:
            manifests[revision] = datasets.manifests.read_manifest(name, revision)
        except DamagedDataset as error:
            manifest_errors[revision] = f"{error.path} {error.reason}"
    latest_revision = max(revisions, default=0)
    latest = manifests.get(latest_revision)
    # A replacement or a deletion starts a new history.
    first_revision = latest.first_revision if latest else latest_revision
    for revision, message in manifest_errors.items():
        (report.errors if revision >= first_revision else report.notes).append(message)
    if latest:
        report.exists = True
        report.errors += _verify_files(datasets, latest)
        report.notes += [f"change {revision} lacks files" for revision in latest.skipped_revisions]
        if latest.format == 2:
            report.notes.append("has no checksums until the service is started on it")
        elif (latest_revision, "committed") not in datasets.manifests.list_entries(name):
            report.notes.append(f"manifests/{latest_revision:010}.committed is missing")
    if (
        report.errors
        and (complete_revision := find_complete_revision(datasets, name)[1]) != latest_revision
    ):
        report.notes.append(
            f"opens as it was after change {complete_revision} once the service is started"
        )
    unlisted = _find_unlisted_paths(
        paths, [manifest for manifest in manifests.values() if manifest]
    )
    has_segments = any(
        path.startswith("events/") and path.endswith(".parquet") for path in unlisted
    )
    if has_segments and not revisions:
        report.errors.append("has parts, but no manifest")
    report.notes += [f"{path} is in no manifest, and is left alone" for path in unlisted]
    return report


def _verify_files(datasets: DatasetCatalog, manifest: Manifest) -> list[str]:
    """Read every file of `manifest`, and return a message for each missing or corrupt one."""
    files, errors = datasets.get_files(manifest.name), []
    try:
        for path, checksum in iter_required_files(datasets, manifest):
            try:
                files.read_file(path, checksum)
            except DamagedDataset as error:
                errors.append(f"{error.path} {error.reason}")
    except DamagedDataset as error:  # The list of replays is in a damaged file.
        errors.append(f"{error.path} {error.reason}")
    return list(dict.fromkeys(errors))


def _find_unlisted_paths(paths: set[str], manifests: list[Manifest]) -> list[str]:
    """Return the `paths` that belong to none of `manifests` and to no pending writer."""
    writer_ids = tuple(
        path.removeprefix("pending/") for path in paths if path.startswith("pending/")
    )
    listed = {
        path
        for manifest in manifests
        for path in list_segment_files(manifest.segments, manifest.kind)
    }
    prefixes = tuple(
        f"replays/{name}/" for manifest in manifests for name in manifest.replay_directories
    )
    return sorted(
        path
        for path in paths - listed
        if not parse_entry(path.removeprefix("manifests/"))
        and not path.startswith(prefixes)
        and not path.partition("/")[2].startswith(writer_ids)
    )
