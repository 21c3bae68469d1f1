"""Live backup of a storage. Each dataset's files are copied first, and its manifest last."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from mining.runtime.errors import Conflict
from mining.schema.serialization import serialize
from worker.errors import DamagedDataset, DataDeleted
from worker.storage.checksums import FileChecksum
from worker.storage.datasets import DatasetCatalog
from worker.storage.identity import read_storage_ids, write_storage_id
from worker.storage.manifests import Manifest, get_manifest_path
from worker.storage.verification import iter_required_files


@dataclass
class BackupReport:
    """The datasets in the backup, the files and bytes newly copied, and each dataset's error."""

    dataset_count: int = 0
    file_count: int = 0
    byte_count: int = 0
    errors: list[str] = field(default_factory=list)


def copy_storage(source: DatasetCatalog, destination: DatasetCatalog) -> BackupReport:
    """Copy the latest version of every dataset. A damaged one keeps its earlier backup."""
    source_ids = list(read_storage_ids(source.files).values())
    destination_ids = set(read_storage_ids(destination.files).values())
    if destination.manifests.list_names() and destination_ids.isdisjoint(source_ids):
        raise Conflict(
            f"{destination.files.address} holds the datasets of another storage. "
            "Choose an empty destination."
        )
    if source_ids:
        write_storage_id(destination.files, source_ids[0])
    report = BackupReport()
    for name in source.manifests.list_names():
        try:
            while not _try_copy_dataset(source, destination, name, report):
                pass
        except DamagedDataset as error:
            report.errors.append(error.detail)
    return report


def _try_copy_dataset(
    source: DatasetCatalog, destination: DatasetCatalog, name: str, report: BackupReport
) -> bool:
    """Copy the latest revision of dataset `name`, and update `report`.

    Return False if a concurrent change interfered. A retry reuses the files already copied.
    """
    try:
        revision = source.manifests.find_latest_revision(name)
        manifest = source.manifests.read_manifest(name, revision)
        if manifest:
            _copy_files(source, destination, manifest, report)
    except DataDeleted:
        return False
    copied_revision = destination.manifests.find_latest_revision(name)
    with suppress(DamagedDataset):
        copied = destination.manifests.read_manifest(name, copied_revision)
        if _serialize_content(copied) == _serialize_content(manifest):
            report.dataset_count += bool(manifest)
            return True
    if manifest and manifest.format == 2:  # It has no checksum, so it is copied as it is.
        path = get_manifest_path(name, revision)
        destination.files.write_file(path, source.files.read_file(path))
    elif revision and not destination.manifests.create_manifest(
        name, max(revision, copied_revision + 1), manifest
    ):
        return False
    report.dataset_count += bool(manifest)
    return True


def _serialize_content(manifest: Manifest | None) -> bytes:
    """Serialize `manifest` without its revision, to compare it across storages."""
    return serialize(manifest and replace(manifest, revision=0))


def _copy_files(
    source: DatasetCatalog, destination: DatasetCatalog, manifest: Manifest, report: BackupReport
) -> None:
    """Verify and copy each file of `manifest` that `destination` lacks, and update `report`."""
    source_files = source.get_files(manifest.name)
    destination_files = destination.get_files(manifest.name)
    existing_paths = destination_files.list_ages()

    def is_copied(path: str, checksum: FileChecksum | None) -> bool:
        """Return whether `destination` has `path` with the expected size. It reads no data."""
        if path in existing_paths:
            with suppress(DamagedDataset), destination_files.open_file(path, checksum):
                return True
        return False

    for path, checksum in iter_required_files(source, manifest):
        if not is_copied(path, checksum):
            data = source_files.read_file(path, checksum)
            destination_files.write_file(path, data)
            report.file_count += 1
            report.byte_count += len(data)
