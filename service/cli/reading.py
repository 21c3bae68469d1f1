"""Reading local files for a command, and `stratmine inspect`."""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mining.analyses.summary.preview import add_preview
from mining.analyses.summary.report import summarize_dataset
from mining.io.readers import ReadOptions, parse_dataset, parse_files
from mining.library import read_dataset, read_table_files
from mining.model.games.events import BAN
from mining.model.games.table import Dataset
from mining.runtime.progress import open_progress_bar
from mining.schema.records import Json
from mining.schema.serialization import encode_json, to_json_value
from mining.schema.validation import load_record
from service.cli import terminal
from service.cli.flags import Command, add_record_flags, get_given_fields
from worker.settings import Settings

MAX_PRINTED_ACTIONS = 10
_COUNT_LABELS = {
    "items": "Items",
    "players": "Players",
    "draws": "Draws",
    "undecided": "Without a result",
}
_FILE = click.Path(exists=True, dir_okay=False)


def add_read_options(**flag_names: str) -> Callable[[Command], Command]:
    """Return a decorator that adds the options for reading files, renamed by `flag_names`."""
    add_dictionary = click.option("--dictionary", type=_FILE, help="Names of ids.")
    add_join = click.option(
        "--join", type=_FILE, multiple=True, help="Another table of the same games (repeatable)."
    )
    add_flags = add_record_flags(ReadOptions, **flag_names)
    return lambda command: add_dictionary(add_join(add_flags(command)))


def get_read_options(**flag_names: str) -> Json:
    """Return those of `add_read_options`' options that are on the current command line."""
    parameters = click.get_current_context().params
    paths = {name: parameters[name] for name in ("dictionary", "join") if parameters[name]}
    if "join" in paths and Path(parameters["source"]).is_dir():
        raise click.UsageError("With --join, SOURCE must be a file.")
    return paths | get_given_fields(ReadOptions, **flag_names)


def read_source(
    source: str,
    needs_events: bool,
    join: tuple[str, ...] = (),
    dictionary: str | None = None,
    **fields: Json,
) -> Dataset:
    """Read the path `source` and the tables `join` under a progress bar, and print any warnings."""
    with (
        warnings.catch_warnings(record=True) as read_warnings,
        open_progress_bar("Reading") as on_progress,
    ):
        budget = Settings.from_environment().create_budget(on_progress)
        paths = [source, *join] if join else source
        data = read_dataset(paths, dictionary, budget, fields, needs_events)
    for warning in read_warnings:
        click.echo(warning.message, err=True)
    return data


@click.command("inspect")
@click.argument("source", type=click.Path(exists=True))
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text")
@add_read_options(format="input_format")
def inspect_source(source: str, output: str, **flags: Any) -> None:
    """Show how a file or a directory is read, and store nothing"""
    data = _read_dry_run(source, **get_read_options(format="input_format"))
    summary = to_json_value(add_preview(summarize_dataset(data), data))
    if output == "json":
        sys.stdout.buffer.write(encode_json(summary) + b"\n")
    else:
        terminal.print_lines(_format_preview(summary))


def _read_dry_run(
    source: str, join: tuple[str, ...] = (), dictionary: str | None = None, **fields: Json
) -> Dataset:
    """Read the path `source` and the tables `join` as a dry run of an upload does."""
    options = replace(load_record(ReadOptions, fields), dry_run=True)
    dictionary_content = Path(dictionary).read_bytes() if dictionary else None
    if files := read_table_files([source, *join] if join else source):
        return parse_files(files, dictionary_content, options)
    if Path(source).is_dir():
        raise click.UsageError(f"The directory {source!r} has replays, or no tables.")
    return parse_dataset(Path(source).read_bytes(), dictionary_content, options)


def _format_preview(summary: Json) -> Iterator[str]:
    """Yield the counts, mappings and sample games of a dry run's `summary` as lines of text."""
    counts = {summary["kind"].capitalize(): summary["sequences"]}
    counts |= {label: summary[name] for name, label in _COUNT_LABELS.items() if name in summary}
    if "left_out" in summary:
        counts["Left out"] = summary["left_out"]["total"]
    yield from (f"{label:<16} {count:>10,}" for label, count in counts.items())
    if "clock" in summary:
        yield f"{'Clock':<16} {summary['clock']:>10}"
    if "columns" in summary:
        yield from ["", f"columns: {encode_json(summary['columns']).decode()}"]
    for mapping in summary.get("alternatives", []):
        yield f"alternative: {encode_json(mapping).decode()}"
    for game in summary.get("sample_games", []):
        yield from ["", f"Game {game['game']} {game['attributes'].get('date', '')}".rstrip()]
        yield from map(_format_side, game["sides"])


def _format_side(side: Json) -> str:
    """Format the result, the names and the first actions of a sample game's `side`."""
    labels = [side["attributes"].get(name) for name in ("team", "faction", "side")]
    names = " / ".join(filter(None, [", ".join(side["players"]), *labels]))
    actions = [
        f"ban {step['action']}" if step["kind"] == BAN else step["action"] for step in side["build"]
    ]
    if len(actions) > MAX_PRINTED_ACTIONS:
        actions[MAX_PRINTED_ACTIONS:] = ["…"]
    return f"  {side['result'] or '-':<4}  {names}: {', '.join(actions)}"
