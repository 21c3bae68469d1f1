"""The commands that read the storage directly, whether or not the service runs."""

from dataclasses import replace
from pathlib import Path

import click

from service.cli.flags import Command
from service.cli.roles import DATA_HOME
from worker.settings import Settings
lazy from worker.storage.backup import copy_storage
lazy from worker.storage.datasets import DatasetCatalog
lazy from worker.storage.files import ObjectStore
lazy from worker.storage.identity import ID_PATHS, read_storage_ids
lazy from worker.storage.verification import verify_dataset

_MAX_LINES_PER_DATASET = 20


def add_storage_options(command: Command) -> Command:
    """Add `--storage` and `--data-dir` to `command`."""
    storage = click.option(
        "--storage", help="A directory or s3:// address. [default: STRATMINE_STORAGE, or serve's]"
    )
    data_dir = click.option(
        "--data-dir", type=click.Path(file_okay=False, path_type=Path), help="As given to serve."
    )
    return storage(data_dir(command))


def open_storage(storage: str | None, data_dir: Path | None) -> DatasetCatalog:
    """Open the existing storage named by the options, the environment or `serve`'s default."""
    settings = Settings.from_environment()
    address = storage or (data_dir and str(data_dir / "storage")) or settings.storage
    address = address or str(DATA_HOME / "stratmine" / "storage")
    replace(settings, storage=address).check_storage()
    if "://" in address or Path(address).is_dir():
        datasets = DatasetCatalog(ObjectStore(address))
        if read_storage_ids(datasets.files) or datasets.manifests.list_names():
            return datasets
    raise click.ClickException(
        f"{address} is not a Stratmine storage. Give --storage or --data-dir."
    )


@click.command()
@add_storage_options
def verify(storage: str | None, data_dir: Path | None) -> None:
    """Check every manifest and checksum, and exit 1 if a dataset is damaged"""
    datasets = open_storage(storage, data_dir)
    if len(ids := read_storage_ids(datasets.files)) < len(ID_PATHS) or len({*ids.values()}) > 1:
        click.echo(f"note: {' and '.join(ID_PATHS)} differ. The next start repairs them.")
    intact_count = damaged_count = 0
    for name in datasets.manifests.list_names():
        report = verify_dataset(datasets, name)
        for label, messages in (("damaged", report.errors), ("note", report.notes)):
            for message in messages[:_MAX_LINES_PER_DATASET]:
                click.echo(f"{name}: {label}: {ascii(message)[1:-1]}")
            if (omitted_count := len(messages) - _MAX_LINES_PER_DATASET) > 0:
                click.echo(f"{name}: {label}: and {omitted_count:,} more")
        damaged_count += bool(report.errors)
        intact_count += report.exists and not report.errors
    click.echo(f"Datasets: {intact_count:,} intact, {damaged_count:,} damaged.")
    if damaged_count:
        raise SystemExit(1)


@click.command()
@click.argument("destination")
@add_storage_options
def backup(destination: str, storage: str | None, data_dir: Path | None) -> None:
    """Copy all datasets to a directory or an s3:// address, also while the service runs"""
    source = open_storage(storage, data_dir)
    if "://" in destination and not destination.startswith("s3://"):
        raise click.ClickException("DESTINATION must be a directory or an s3:// address.")
    if Path(destination).resolve() == Path(source.files.address).resolve():
        raise click.ClickException("DESTINATION is the storage itself.")
    report = copy_storage(source, DatasetCatalog(ObjectStore(destination)))
    for error in report.errors:
        click.echo(f"Not copied. {error}", err=True)
    click.echo(
        f"Datasets in {destination}: {report.dataset_count:,}. "
        f"New files: {report.file_count:,} ({report.byte_count / 2**20:,.1f} MB)."
    )
    if report.errors:
        raise SystemExit(1)
