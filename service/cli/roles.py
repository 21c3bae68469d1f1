"""The commands that run the service, or one of its roles."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from service.cli.flags import Command
from worker.settings import Settings
lazy from service.api.server import Server
lazy from service.cli import supervisor
lazy from service.cli.demo import show_demo
lazy from worker.main import has_local_worker, run_worker

DATA_HOME = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")


def add_address_options(command: Command) -> Command:
    """Add `--host` and `--port` to `command`."""
    host = click.option("--host", help="Beyond 127.0.0.1, this needs API keys.")
    port = click.option("--port", type=click.IntRange(1, 65535), help=f"[default: {Settings.port}]")
    return host(port(command))


def load_server_settings(**flags: Any) -> Settings:
    """Return the environment's settings, overridden by `flags`. A public host needs a key."""
    settings = replace(Settings.from_environment(), **{k: v for k, v in flags.items() if v})
    settings.check_exposure()
    return settings


@click.command()
@add_address_options
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=DATA_HOME / "stratmine",
    show_default=True,
)
@click.option(
    "--storage", help="A folder or s3:// address for datasets. [default: in the data folder]"
)
@click.option("--demo", is_flag=True, help="Load a synthetic sample and show its top patterns.")
def serve(data_dir: Path, demo: bool, storage: str | None, **flags: Any) -> None:
    """Run the API, a worker and a private Redis"""
    settings = load_server_settings(**flags, storage=storage or str(data_dir / "storage"))
    settings.check_storage()

    def on_ready(url: str) -> None:
        click.echo(f"Stratmine is ready at {url}, with its data in {data_dir}")
        if demo:
            show_demo(url, settings)

    supervisor.run_service(settings, data_dir, on_ready)


@click.command()
@add_address_options
def api(**flags: Any) -> None:
    """Run only the API, against STRATMINE_REDIS_URL and STRATMINE_STORAGE"""
    settings = load_server_settings(**flags)
    settings.check_storage()
    Server(settings).run()


@click.command()
@click.option("--check", is_flag=True, help="Only check that one is running on this host.")
def worker(check: bool) -> None:
    """Run only a worker, against STRATMINE_REDIS_URL and STRATMINE_STORAGE"""
    settings = Settings.from_environment()
    if not check:
        settings.check_storage()
        run_worker()
    elif not has_local_worker(settings):
        raise click.ClickException("No worker on this host has been in touch with Redis lately.")
