"""The library's public functions. Their keyword arguments are the fields of the specs."""

import dataclasses
import inspect
import io
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import IO, Any, Protocol, runtime_checkable

from mining.analyses import get_function_name, load_analysis
from mining.analyses.features import MinedPatterns
from mining.analyses.summary.report import summarize_dataset
from mining.io.readers import (
    ReadOptions,
    ReadOptionsWithoutEvents,
    parse_dataset,
    parse_files,
    parse_frame,
)
from mining.io.readers.nested import from_lists
from mining.io.readers.tables import archive
from mining.model.games.table import Dataset, Games
from mining.model.sequences import Sequences
from mining.reports import MAX_REPORT_PATTERNS, render_result
from mining.runtime.errors import InvalidData, InvalidSpec
from mining.runtime.limits import Budget, attach_progress_bar
from mining.runtime.row_blocks import kernel_thread_count
from mining.schema.records import UNSET, Json
from mining.schema.serialization import to_json_value
from mining.schema.validation import load_record
from mining.search.run import Search, Tuning
from mining.search.spec import MiningSpec
from mining.starcraft.replay_format import REPLAY_MAGIC
lazy from mining.analyses.ranking import rank_by_edge
lazy from mining.starcraft.replays import files as replay_files
lazy from mining.starcraft.replays.batch import read_replays

FilePath = str | PathLike[str]

_POSITIONAL, _KEYWORD = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
_MAX_LISTED_REPLAY_ERRORS = 3
_PACKAGE_PATH = os.path.dirname(__file__) + os.sep


@runtime_checkable
class Frame(Protocol):
    """A pandas, Polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class LeftOut(UserWarning):
    """A game or a replay could not be used."""


class AnalysisResult(dict[str, Json]):
    """The API's `result` of an analysis. Its attributes tell `render_report` what was requested."""

    kind: str
    spec: object
    clock: str | None


def _add_spec_signature[Function: Callable[..., Any]](
    spec_type: Any,
) -> Callable[[Function], Function]:
    """Return a decorator that replaces `**fields` in a signature with the fields of `spec_type`.

    Required fields become positional parameters. Read-only fields are omitted.
    """

    def set_signature(function: Function) -> Function:
        signature = inspect.signature(function)
        parameters = [
            parameter
            for parameter in signature.parameters.values()
            if parameter.kind in (_POSITIONAL, _KEYWORD)
        ]
        parameters += [
            _build_parameter(field)
            for field in dataclasses.fields(spec_type)
            if "is_derived" not in field.metadata
        ]
        parameters.sort(key=lambda parameter: parameter.kind)
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return function

    return set_signature


def _build_parameter(field: dataclasses.Field[Any]) -> inspect.Parameter:
    """Return the signature parameter for `field`: keyword-only if it has a default."""
    default = field.default_factory() if callable(field.default_factory) else field.default
    if default is dataclasses.MISSING:
        return inspect.Parameter(field.name, _POSITIONAL)
    return inspect.Parameter(field.name, _KEYWORD, default=default)


@_add_spec_signature(ReadOptions)
def read(
    path: FilePath | Sequence[FilePath] | IO[Any] | Frame,
    dictionary: FilePath | None = None,
    *,
    budget: Budget | None = None,
    **fields: Json,
) -> Dataset:
    """Read a dataset: `Games` from tables or replays, `Sequences` from encoded sequences.

    Each unusable game or replay gives a `LeftOut` warning. An unreadable file or an invalid option
    raises `StratmineError`. docs/formats.md describes the formats and the options.

    Parameters
    ----------
    path
        A path, an open file, or a pandas, Polars or Arrow table. A path may also name a replay,
        or a zip file or directory of replays. A list of paths, or a directory of tables, is read
        as a zip of those files would be.
    dictionary
        The path of a file that maps integer IDs of items, actions and factions to names.
    budget
        The thread count, timeout and progress callback for parsing replays.
    format
        The file format. By default it is detected from the content.
    columns
        The column for each role, such as `{"game": "Address"}`, where the header does not tell.
    charset
        The text encoding, if it is not UTF-8 or UTF-16.
    dates
        "dmy" or "mdy": the order of a date such as 01/02/2024.
    time_unit
        "seconds", "milliseconds", "minutes" or "turns". By default it is inferred.
    sides
        For encoded sequences: "auto", "none" to ignore a final + or -, or "parity" to read an even
        item ID as `+` and the next odd ID as its dual.
    tag
        An attribute to add to every game, such as "event:TSL8".

    Examples
    --------
    >>> import io, mining
    >>> log = "game,player,result,time,action\\n1,Ann,win,5,rush\\n1,Bob,loss,9,expand\\n"
    >>> mining.read(io.StringIO(log))
    <1 games with 2 events>
    """
    return read_dataset(path, dictionary, budget, fields)


def read_dataset(
    path: FilePath | Sequence[FilePath] | IO[Any] | Frame,
    dictionary: FilePath | None,
    budget: Budget | None,
    fields: Json,
    needs_events: bool = True,
) -> Dataset:
    """As `read`, with its options in `fields`. Unless it `needs_events`, games may have none."""
    options = load_record(ReadOptions if needs_events else ReadOptionsWithoutEvents, fields)
    dictionary_content = None if dictionary is None else Path(dictionary).read_bytes()
    if isinstance(path, Frame):
        data: Dataset = parse_frame(path, options, dictionary_content)
    elif files := read_table_files(path):
        data = parse_files(files, dictionary_content, options)
    else:
        with _open_content(path) as (file_path, file, is_text):
            if is_text:
                options = dataclasses.replace(options, charset=UNSET)
            if file is None or _is_replay_source(file_path, file):
                if fields or dictionary:
                    option_name = next(iter(fields), "dictionary")
                    raise InvalidSpec.from_field(option_name, "It does not apply to replays.")
                data = _read_replay_games(file_path, file, budget or Budget())
            else:
                data = parse_dataset(file, dictionary_content, options)
    if isinstance(data, Games):
        for game_id, reason in data.left_out.items():
            warnings.warn(
                f"Left out {game_id}: {reason}", LeftOut, skip_file_prefixes=(_PACKAGE_PATH,)
            )
    return data


def read_table_files(source: Any) -> dict[str, bytes]:
    """Return the content, by relative path, of a list of files or of a directory's tables.

    The result is empty for any other `source`, such as a directory of replays.
    """
    if isinstance(source, list | tuple):
        if not source or not all(isinstance(path, str | PathLike) for path in source):
            raise InvalidData("Expected a list of one or more paths.")
        paths = [Path(os.path.abspath(path)) for path in source]
        root = Path(os.path.commonpath([path.parent for path in paths]))
        while "=" in root.name:  # The files are of one Hive partition.
            root = root.parent
        files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}
        if any(_is_replay_source(Path(name), io.BytesIO(data)) for name, data in files.items()):
            raise InvalidData("A list of paths must name tables. For replays, name the directory.")
        return files
    if not isinstance(source, str | PathLike) or not (root := Path(source)).is_dir():
        return {}
    names = [path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()]
    zip_names = sorted(name for name in names if name.lower().endswith(".zip"))
    if archive.has_replays(names) or not all(
        archive.contains_tables((root / name).read_bytes()) for name in zip_names
    ):
        return {}
    selected_names = [*archive.select_table_paths(names), *zip_names]
    return {name: (root / name).read_bytes() for name in selected_names}


@contextmanager
def _open_content(source: Any) -> Iterator[tuple[Path, IO[bytes] | None, bool]]:
    """Yield the path of `source`, a seekable file of its content, and whether that was a `str`.

    A directory's file is None. Only a regular file's content stays on the disk.
    """
    if isinstance(source, str | PathLike):
        if (path := Path(source)).is_dir():
            yield path, None, False
        else:
            with path.open("rb") as file:
                yield path, file if path.is_file() else io.BytesIO(file.read()), False
        return
    if not hasattr(source, "read"):
        raise InvalidData("Expected a path, an open file, or a pandas, Polars or Arrow table.")
    is_text = isinstance(content := source.read(), str)
    path = Path(str(getattr(source, "name", "file")))
    yield path, io.BytesIO(content.encode() if is_text else content), is_text


def _read_from_start(file: IO[bytes], size: int = -1) -> bytes:
    file.seek(0)
    return file.read(size)


def _is_replay_source(path: Path, file: IO[bytes]) -> bool:
    """Return whether `file` is a replay, or a zip file that contains no tables."""
    magic = _read_from_start(file, max(len(REPLAY_MAGIC), len(archive.MAGIC)))
    if path.suffix.lower() == ".sc2replay" or magic.startswith(REPLAY_MAGIC):
        return True
    is_zip = magic.startswith(archive.MAGIC) and path.suffix.lower() != ".xlsx"
    return is_zip and not archive.contains_tables(_read_from_start(file))


def _read_replay_games(path: Path, file: IO[bytes] | None, budget: Budget) -> Games:
    """Parse the replay or zip file `file`, or if that is None the directory `path`."""
    if file is None:
        files = replay_files.list_directory_files(path)
    else:
        open_content = partial(io.BytesIO, _read_from_start(file))
        files = replay_files.expand_uploads([(path.name, open_content)])
    with attach_progress_bar("Reading", budget) as budget:
        batch = read_replays(files, budget)
    batch.games.left_out.update((entry.file, entry.reason) for entry in batch.skipped)
    if not len(batch.games):
        listed_entries = batch.skipped[:_MAX_LISTED_REPLAY_ERRORS]
        reasons = "".join(f" {entry.file}: {entry.reason}" for entry in listed_entries)
        raise InvalidData(f"{path} holds no usable replay.{reasons}")
    return batch.games


def _coerce_dataset(data: Dataset | Iterable[Any]) -> Dataset:
    """Convert a table or an iterable of sequences to a dataset. A dataset is returned as it is."""
    if isinstance(data, str | PathLike):
        raise InvalidData("Expected a dataset or a list of sequences. Use mining.read for a file.")
    if isinstance(data, Frame) and hasattr(data, "columns"):
        return read(data)
    return data if isinstance(data, Sequences | Games) else from_lists(data)


def summary(data: Dataset) -> Json:
    """Return the counts, attributes and most frequent actions of `data`, as the API does."""
    return to_json_value(summarize_dataset(data))


def encode(games: Games, **fields: Json) -> Sequences:
    """Encode each decided game as the sequence of itemsets that `mine` would search.

    An item is named `Action[=level][@window][#occurrence][side]`, where the side `+` is the
    winner and `-` the loser. Draws and games without a result are omitted.

    Parameters
    ----------
    games
        The games, as `read` returns them.
    where
        A filter on games, such as `{"map": "Dunes"}`.
    view
        A filter on sides, such as `{"player": "Ann"}`. Mining the sequences then counts only the
        patterns in which a matching side is `+`.
    encoding
        A dict with any of `preset`, `window` (seconds or turns per step), `until` (exclusive end
        time), `timed` (put the window in item names), `occurrences` (number an action's repeats),
        `kinds` (to keep), `ignore` (actions to drop) and `bins` (for numeric levels).

    Examples
    --------
    >>> import io, mining
    >>> log = "game,player,result,time,action\\n1,Ann,win,5,rush\\n1,Bob,loss,70,expand\\n"
    >>> sequences = mining.encode(mining.read(io.StringIO(log)), encoding={"window": 60})
    >>> sequences.to_arrow()["item"].to_pylist()
    ['rush@1+', 'expand@2-']
    """
    return load_record(MiningSpec, fields).resolve(games).to_sequences(games)


@_add_spec_signature(MiningSpec)
def mine(
    data: Dataset | Iterable[Any],
    *,
    budget: Budget | None = None,
    tuning: Tuning | None = None,
    **fields: Json,
) -> MinedPatterns:
    """Find the frequent sequential patterns of `data`, with PrefixSpan or GoSPADE.

    A pattern is a list of steps (itemsets). A sequence contains it if each step is a subset of an
    itemset of the sequence, in order and within the gap constraints::

        support(P) = the number of sequences that contain P
        balance(P) = support(P) / (support(P) + support(dual(P)))

    In games `+` is the winner, and dual(P) is P with `+` and `-` swapped. The result is a ranked
    list whose elements are dicts with `steps`, `support` and, for sided data, `balance`.

    Parameters
    ----------
    data
        A dataset from `read`, a table, or an iterable of sequences.
    budget
        The thread count, timeout, memory limit and progress callback.
    tuning
        Engine switches for tests and benchmarks. No result depends on them.
    where, view, encoding
        Which games to mine, and how they become sequences. See `encode`. With `view`, thresholds
        apply to support + dual support.
    min_support, min_count
        The minimum support, as a fraction of the sequences or as a count. Give at most one.
    top
        Return only the first `top` patterns. The default is 100 when there is no threshold.
    rank
        The sort order: "support", "balance", or "edge" (the estimated excess win rate).
    adjust_for
        With `rank="edge"`, attributes to add to the null model.
    min_gap, max_gap
        Bounds on the time between consecutive steps of a match.
    max_span
        The maximum time between the first and last step of a match.
    min_items, max_items, max_steps
        Bounds on the size of a pattern.
    contains, excludes
        Items or actions that must all appear, and that must not appear.
    both_sides
        Return only patterns with items of both sides.
    min_confidence
        Return only rules: patterns whose last step follows the others at least this often.
    duals
        "merge" lists one of a pattern and its dual, and "keep" lists both.
    condense
        "closed" drops a pattern if a superpattern has the same counts, and "maximal" if any
        superpattern is frequent.
    algorithm
        "auto", "prefixspan" or "gospade". No result depends on it.

    Examples
    --------
    >>> import mining
    >>> patterns = mining.mine([["tea", "jam"], ["tea", "bread", "jam"]], min_count=2, min_items=2)
    >>> list(patterns)
    [{'steps': [['tea'], ['jam']], 'support': 2}]
    """
    dataset = _coerce_dataset(data)
    spec = load_record(MiningSpec, fields).resolve(dataset)
    with attach_progress_bar("Mining", budget) as budget:
        if spec.rank == "edge":
            patterns = rank_by_edge(dataset, spec, budget)[0]
        else:
            patterns = Search(spec.to_sequences(dataset), spec, budget, tuning).find_patterns()
    return MinedPatterns.from_patterns(dataset, spec, patterns.prune_alphabet())


@cache
def create_analysis_function(kind: str) -> Callable[..., Json]:
    """Return the library function for the analysis `kind`, such as `mining.imbalances`.

    Its keywords are the API's request body, and it returns the API's `result`.
    """
    analysis_type = load_analysis(kind)

    @_add_spec_signature(analysis_type)
    def run_analysis(
        data: Dataset | FilePath | Iterable[Any],
        *required: Json,
        budget: Budget | None = None,
        **fields: Json,
    ) -> Json:
        fields |= inspect.signature(run_analysis).bind_partial(data, *required).arguments
        if isinstance(data := fields.pop("data"), str | PathLike):
            data = read_dataset(data, None, budget, {}, analysis_type.needs_events(fields))
        dataset = _coerce_dataset(data)
        spec = load_record(analysis_type, analysis_type.convert_keywords(fields)).resolve(dataset)
        with (
            attach_progress_bar("Answering", budget) as budget,
            kernel_thread_count.set(budget.threads),
        ):
            result = AnalysisResult(to_json_value(spec.run(dataset, budget)))
        result.kind, result.spec = kind, spec
        result.clock = dataset.clock if isinstance(dataset, Games) else None
        return result

    run_analysis.__name__ = run_analysis.__qualname__ = get_function_name(kind)
    run_analysis.__doc__ = analysis_type.__doc__
    return run_analysis


def render_report(
    result: AnalysisResult | MinedPatterns, format: str = "markdown", *, dataset: str | None = None
) -> str:
    """Render the result of an analysis or of `mine` as a report that leads with its finding.

    Parameters
    ----------
    result
        The return value of an analysis function, such as `matchups`, or of `mine`.
    format
        "markdown" for a chat message, "html" for a self-contained page, or "text" for a terminal.
    dataset
        The name under which the report cites the data.

    Examples
    --------
    >>> import mining
    >>> patterns = mining.mine([["tea", "jam"], ["tea"]], min_count=2)
    >>> mining.render_report(patterns).splitlines()[0]
    '## Frequent patterns'
    """
    if isinstance(result, MinedPatterns):
        kind = "mine"
        content = {"total": len(result), "patterns": list(result[:MAX_REPORT_PATTERNS])}
    elif isinstance(result, AnalysisResult):
        kind, content = result.kind, result
    else:
        raise InvalidSpec.from_field(
            "result", "Expected the return value of an analysis function or of mining.mine."
        )
    spec = to_json_value(result.spec) | {"dataset": dataset}
    return render_result(kind, content, spec, result.clock, format)
