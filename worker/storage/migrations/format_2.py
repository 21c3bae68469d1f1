"""Migration from format 2, which had the same segments without checksums or content hashes."""

from collections import defaultdict
from dataclasses import replace

from mining.model.games.version import ContentHash
from worker.storage.checksums import FileChecksum, compute_checksum
from worker.storage.dataset_files import DatasetFiles
from worker.storage.datasets import DatasetCatalog
from worker.storage.manifests import STORAGE_FORMAT, Manifest
from worker.storage.parts import Segment, SegmentReader, get_segment_paths
from worker.storage.replay_files import get_replay_path, iter_replays, write_index


def add_checksums(datasets: DatasetCatalog, files: DatasetFiles, manifest: Manifest) -> Manifest:
    """Return a format 2 `manifest` with checksums, content hashes and replay indexes added.

    The caller recomputes `version`. No segment is rewritten.
    """

    def compute_file_checksum(path: str) -> FileChecksum:
        return compute_checksum(files.read_file(path, None))

    def compute_segment_hash(segment: Segment) -> ContentHash:
        games = SegmentReader(files, segment).read_games(
            None, manifest.sided, manifest.time_unit, False
        )
        return games.compute_content_hash()

    def migrate_segment(segment: Segment) -> Segment:
        games_path, events_path = get_segment_paths(segment.id)
        segment = replace(segment, events_checksum=compute_file_checksum(events_path))
        if manifest.kind == "sequences":
            return segment
        games_checksum = compute_file_checksum(games_path)
        return replace(
            segment, games_checksum=games_checksum, content_hash=compute_segment_hash(segment)
        )

    segments = list(map(migrate_segment, manifest.segments))
    checksums: dict[str, dict[str, FileChecksum]] = defaultdict(dict)
    for directory, game_id in (
        iter_replays(datasets.load_games(manifest)) if manifest.replay_directories else ()
    ):
        checksums[directory][game_id] = compute_file_checksum(get_replay_path(directory, game_id))
    indexes = {
        directory: write_index(files, directory, index) for directory, index in checksums.items()
    }
    return replace(manifest, format=STORAGE_FORMAT, segments=segments, replay_indexes=indexes)
