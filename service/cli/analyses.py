"""`stratmine mine` and a command for each analysis, run on a file or on a service."""

import sys
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import click

import mining
from mining.analyses import load_analysis
from mining.io.export.patterns import MEDIA_TYPES
from mining.io.readers import ReadOptions
from mining.library import create_analysis_function
from mining.reports import REPORT_MEDIA_TYPES
from mining.runtime.progress import open_progress_bar
from mining.schema.serialization import decode_json, encode_json
from mining.schema.validation import get_schema
from mining.search.spec import MiningSpec
from service.cli import terminal
from service.cli.flags import Command, add_record_flags, get_given_fields
from service.cli.reading import add_read_options, get_read_options, read_source
from worker.settings import KEY_VARIABLE, Settings
lazy from service.cli.remote import ServiceClient


def _get_read_flag_names(spec_type: type) -> dict[str, str]:
    """Map each ReadOptions field whose flag collides with the command's to `input_NAME`."""
    shared_names = (
        get_schema(ReadOptions).load_fields.keys() & get_schema(spec_type).load_fields.keys()
    )
    return {name: f"input_{name}" for name in ("format", *shared_names)}


def _add_source_options(spec_type: type, *formats: str) -> Callable[[Command], Command]:
    """Return a decorator that adds SOURCE, and the service, input and output options.

    `formats` are the choices of `--format`; the first is the default.
    """
    decorators = [
        click.argument("source"),
        click.option("--url", help="Ask this service. SOURCE is then a dataset's name."),
        click.option("--key", envvar=KEY_VARIABLE, show_envvar=True, help="The service's API key."),
        click.option("--format", "output", type=click.Choice(formats), default=formats[0]),
        add_read_options(**_get_read_flag_names(spec_type)),
    ]

    def apply_decorators(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply_decorators


def _create_client(spec_type: type, url: str, key: str | None) -> ServiceClient:
    """Return a client of the service at `url`. Reject options that apply only to files."""
    if get_read_options(**_get_read_flag_names(spec_type)):
        raise click.UsageError("Options for reading a file do not go with --url.")
    return ServiceClient(url, key)


def _run_locally(
    spec_type: type, label: str, run: Callable[..., Any], source: str, needs_events: bool = True
) -> Any:
    """Read the path `source` and return `run(data)`, under a progress bar titled `label`."""
    if not Path(source).exists():
        raise click.UsageError(f"There is no file {source!r}. For a stored dataset, add --url.")
    data = read_source(source, needs_events, **get_read_options(**_get_read_flag_names(spec_type)))
    with open_progress_bar(label) as on_progress:
        return run(data, budget=Settings.from_environment().create_budget(on_progress))


def _print_report(report: str, format: str) -> None:
    """Print `report`: text in the terminal's encoding, and Markdown and HTML in UTF-8."""
    if format == "text":
        terminal.print_lines(report.splitlines())
    else:
        sys.stdout.buffer.write(report.encode())


def _render_local_report(result: Any, format: str, source: str) -> str:
    """Render the library's `result` in `format`, with the stem of the path `source` as dataset."""
    return mining.render_report(result, format, dataset=Path(source).resolve().stem)


@click.command()
@_add_source_options(MiningSpec, *REPORT_MEDIA_TYPES, "table", "json", *MEDIA_TYPES)
@add_record_flags(MiningSpec)
def mine(source: str, url: str | None, key: str | None, output: str, **flags: Any) -> None:
    """Mine a file, a directory of tables or replays, or a service's dataset"""
    spec, format = get_given_fields(MiningSpec), output if output in MEDIA_TYPES else "ndjson"
    if url:
        client = _create_client(MiningSpec, url, key)
        job = client.run_job("POST", "/v1/jobs", spec | {"dataset": source})
        if output in REPORT_MEDIA_TYPES:
            _print_report(client.fetch_report(job, output), output)
            return
        total, sided = job["result"]["total"], bool(job["spec"]["duals"])
        chunks = client.stream_lines(f"/v1/jobs/{job['id']}/export?format={format}")
    else:
        patterns = _run_locally(MiningSpec, "Mining", partial(mining.mine, **spec), source)
        if output in REPORT_MEDIA_TYPES:
            _print_report(_render_local_report(patterns, output, source), output)
            return
        total, sided, chunks = len(patterns), patterns.sided, patterns.export(format)
    lines = (line for chunk in chunks for line in chunk.splitlines())
    if output == "table":
        terminal.print_lines(terminal.format_pattern_table(map(decode_json, lines), sided))
        click.echo(f"{total:,} patterns", err=True)
    elif output == "json":
        entries = (b"," * (index > 0) + line for index, line in enumerate(lines))
        sys.stdout.buffer.writelines(
            chain([b'{"total":%d,"patterns":[' % total], entries, [b"]}\n"])
        )
    else:
        sys.stdout.buffer.writelines(chunks)


def create_analysis_command(kind: str) -> click.Command:
    """Create the click command that runs the analysis `kind` and prints its result."""
    analysis_type = load_analysis(kind)

    @click.command(kind, help=analysis_type.__doc__)
    @_add_source_options(analysis_type, *REPORT_MEDIA_TYPES, "json", "csv")
    @add_record_flags(analysis_type)
    def run_analysis_command(
        source: str, url: str | None, key: str | None, output: str, **flags: Any
    ) -> None:
        fields = get_given_fields(analysis_type)
        if url:
            client = _create_client(analysis_type, url, key)
            job = client.run_analysis(source, kind, fields)
            result, render = job["result"], partial(client.fetch_report, job)
        else:
            result = _run_locally(
                analysis_type,
                "Answering",
                partial(create_analysis_function(kind), **fields),
                source,
                analysis_type.needs_events(fields),
            )
            render = partial(_render_local_report, result, source=source)
        if output in REPORT_MEDIA_TYPES:
            _print_report(render(output), output)
        elif output == "csv":
            sys.stdout.buffer.write(analysis_type.format_result_as_csv(result))
        else:
            sys.stdout.buffer.write(encode_json(result) + b"\n")

    return run_analysis_command
