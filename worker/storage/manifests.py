"""Manifests, which list the files of each version of a dataset.

Under `datasets/NAME/`:

    manifests/0000000007.json          one for each change; empty for a deletion
    manifests/0000000007.deleted       written before a deletion, which tells it from a truncation
    manifests/0000000007.committed     written after a change, which exposes a lost manifest
    games/SEGMENT.parquet, events/SEGMENT.parquet     see parts.py
    replays/OWNER/GAME.SC2Replay, replays/OWNER/checksums.json
    pending/OWNER                      exists while a writer has files that no manifest lists

Changes are numbered by revision, from 1. A change is committed once its manifest exists, and only
one writer can create that file.
"""

import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Literal

from mining.model.games.attributes import Aliases
from mining.model.games.clock import TimeUnit
from mining.runtime.errors import StratmineError
from mining.schema.packing import compute_digest
from mining.schema.records import Json, declare_field, record
from mining.schema.serialization import decode_json, deserialize, serialize
from worker.errors import DamagedDataset, DataDeleted
from worker.storage.checksums import FileChecksum
from worker.storage.files import ObjectStore
from worker.storage.parts import Segment

STORAGE_FORMAT = 3
DATASET_NAME_PATTERN = r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$"
# A manifest opens with the digest of the bytes that follow it.
_CHECKSUM_HEADER = re.compile(rb'\{"checksum":"([0-9a-f]{32})",')
_ENTRY = re.compile(r"([0-9]{10})\.(json|deleted|committed)")


@record
class IdempotencyRecord:
    """An import's upload id and result, by which a retried job finds that it has committed."""

    upload_id: str = declare_field(wire_name="upload")
    result: Json


@record
class Manifest:
    """One revision of a dataset: its files, their checksums, and its metadata."""

    format: int = STORAGE_FORMAT
    name: str
    revision: int = declare_field(default=0, wire_name="number")
    first_revision: int = declare_field(
        "Of the upload that created or last replaced it.", default=0, wire_name="first_number"
    )
    skipped_revisions: list[int] = declare_field(
        "Incomplete versions that it skipped.", default_factory=list, wire_name="kept_numbers"
    )
    kind: Literal["games", "sequences"]
    version: str
    sided: bool
    time_unit: TimeUnit = "seconds"
    segments: list[Segment] = declare_field(wire_name="parts")
    aliases: Aliases = declare_field(default_factory=dict)
    left_out: dict[str, str] = declare_field("The first of them.", default_factory=dict)
    unlisted_left_out_count: int = declare_field(default=0, wire_name="more_left_out")
    merged_row_count: int = 0
    skipped_row_count: int = 0
    reading_decisions: Json = declare_field("See Games.reading_decisions.", default_factory=dict)
    replay_directories: list[str] = declare_field(default_factory=list, wire_name="replay_folders")
    replay_indexes: dict[str, FileChecksum] = declare_field("By directory.", default_factory=dict)
    idempotency_record: IdempotencyRecord | None = declare_field(default=None, wire_name="receipt")
    summary: Json = declare_field("None where it would take long.", default=None)
    warning: str = declare_field("Set when it is served instead of a later one.", default="")

    @property
    def game_count(self) -> int:
        """The number of games, or of sequences."""
        return sum(segment.game_count for segment in self.segments)


@lru_cache(256)
def compute_cache_key(manifest: Manifest) -> str:
    """Return the key of the data in cached answers and models.

    Equal versions may store their rows in different orders, which break ties, name the first seat
    and seed resampling. So the key also covers the segments' bytes.
    """
    checksums = [(segment.games_checksum, segment.events_checksum) for segment in manifest.segments]
    return compute_digest(serialize([manifest.version, checksums]))


def get_dataset_directory(name: str) -> str:
    """Return the directory of dataset `name`.

    A name with capitals gets a hash suffix, to stay distinct on a case-insensitive file system.
    """
    return (
        f"datasets/{name}"
        if name == name.lower()
        else f"datasets/{name}+{compute_digest(name.encode())[:8]}"
    )


def get_manifest_path(name: str, revision: int, suffix: str = "json") -> str:
    """Return the storage path of a revision's manifest, or with `suffix` of its marker."""
    return f"{get_dataset_directory(name)}/manifests/{revision:010}.{suffix}"


def parse_entry(filename: str) -> tuple[int, str] | None:
    """Return the revision and suffix of a file in `manifests/`, or None for a foreign file."""
    match = _ENTRY.fullmatch(filename)
    return (int(match[1]), match[2]) if match else None


def serialize_manifest(manifest: Manifest) -> bytes:
    """Encode `manifest` as a JSON object whose first key is the checksum of the rest."""
    body = serialize(manifest).removeprefix(b"{")
    return b'{"checksum":"%b",%b' % (compute_digest(body).encode(), body)


class ManifestStore:
    """The manifests of all datasets in `files`."""

    def __init__(self, files: ObjectStore) -> None:
        self.files = files
        self.read_cached_manifest = lru_cache(256)(self.read_manifest)

    def list_names(self) -> list[str]:
        """Return the sorted names of all datasets, including deleted ones."""
        directories = set(self.files.list_directories("datasets"))
        candidates = {directory.partition("+")[0] for directory in directories}
        return sorted(
            name
            for name in candidates
            if re.fullmatch(DATASET_NAME_PATTERN, name)
            and get_dataset_directory(name).split("/")[1] in directories
        )

    def list_entries(self, name: str) -> dict[tuple[int, str], float]:
        """Return the age in seconds of each manifest and marker, by revision and suffix."""
        prefix = f"{get_dataset_directory(name)}/manifests"
        return {
            entry: age
            for path, age in self.files.list_ages(prefix).items()
            if (entry := parse_entry(path.removeprefix(f"{prefix}/")))
        }

    def list_revision_ages(self, name: str) -> dict[int, float]:
        """Return the age in seconds of each revision of dataset `name`, in ascending order."""
        entries = sorted(self.list_entries(name).items())
        return {revision: age for (revision, suffix), age in entries if suffix != "deleted"}

    def find_latest_revision(self, name: str) -> int:
        """Return the latest revision of dataset `name`, or 0 if it has never existed."""
        return max(self.list_revision_ages(name), default=0)

    def read_manifest(self, name: str, revision: int) -> Manifest | None:
        """Read and verify a manifest of dataset `name`. Return None for a deletion or revision 0.

        Raises DamagedDataset if it is corrupt or lost, and DataDeleted if it was garbage-collected.
        """
        if not revision:
            return None
        filename = f"manifests/{revision:010}.json"
        try:
            data = self.files.read_file(get_manifest_path(name, revision))
        except DataDeleted:
            if (revision, "committed") in self.list_entries(name):
                raise DamagedDataset(name, filename, "is missing", is_missing=True) from None
            raise
        if not data:
            if not self._is_deletion(name, revision):
                raise DamagedDataset(name, filename, "is empty")
            return None
        try:
            return _deserialize_manifest(data, name, revision)
        except (ValueError, TypeError, LookupError) as error:
            raise DamagedDataset(name, filename, f"cannot be read ({error})") from None

    def _is_deletion(self, name: str, revision: int) -> bool:
        """Return whether the empty manifest `revision` is a deletion, and not a truncated file.

        Format 2 had no markers, but its deletions removed the segments.
        """
        entries = self.list_entries(name)
        if (revision, "deleted") in entries:
            return True
        segment_paths = self.files.list_ages(f"{get_dataset_directory(name)}/events")
        return not any(path.endswith(".parquet") for path in segment_paths)

    def create_manifest(
        self, name: str, revision: int, manifest: Manifest | None, use_reserve: bool = False
    ) -> bool:
        """Commit `manifest`, or a deletion for None. Return False if another writer came first."""
        if manifest is None:
            self.files.write_file(get_manifest_path(name, revision, "deleted"), b"")
        data = serialize_manifest(replace(manifest, revision=revision)) if manifest else b""
        if not self.files.create_if_absent(
            get_manifest_path(name, revision), data, use_reserve=use_reserve
        ):
            return False
        with suppress(StratmineError):  # The change is committed without its marker.
            self.files.write_file(get_manifest_path(name, revision, "committed"), b"")
        return True


def _deserialize_manifest(data: bytes, name: str, revision: int) -> Manifest:
    """Decode a manifest of format 2 or 3. Raise ValueError if its checksum or revision is wrong."""
    header = _CHECKSUM_HEADER.match(data)
    if header and compute_digest(data[header.end() :]) != header[1].decode():
        raise ValueError("it does not match its checksum")
    document = decode_json(data)
    if document["format"] != (STORAGE_FORMAT if header else 2):
        raise ValueError(f"it has no checksum, or a format later than {STORAGE_FORMAT}")
    if document["number"] != revision:
        raise ValueError(f"it holds change {document['number']}")
    if header:
        del document["checksum"]
        indexes = document["replay_indexes"]
        document["replay_indexes"] = {key: FileChecksum(**value) for key, value in indexes.items()}
    else:
        for segment in document["parts"]:
            del segment["checksums"]
        # Format 2 gave one version to different data, so it must not be a cache key.
        if document["kind"] == "games":
            document["version"] = compute_digest(data)
    return replace(deserialize(Manifest, document), name=name)
