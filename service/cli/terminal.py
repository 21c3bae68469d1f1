"""Printing to a terminal, and the streamed table of `stratmine mine --format table`."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from mining.schema.records import Json

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def print_lines(lines: Iterable[str]) -> None:
    """Print `lines`, replacing control characters so that data cannot inject escape codes."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.stdout.writelines(f"{_CONTROL.sub(' ', line)}\n" for line in lines)
    sys.stdout.flush()


def format_steps(steps: list[list[str]]) -> str:
    """Format `steps` as `a (b c) d`, with an itemset of several items in parentheses."""
    return " ".join(step[0] if len(step) == 1 else f"({' '.join(step)})" for step in steps)


def format_pattern_table(patterns: Iterable[Json], sided: bool) -> Iterator[str]:
    """Yield `patterns` as table lines, with wins, losses and balance if `sided`.

    Numbers come first, in fixed-width columns, so that a list of any length can be streamed.
    """
    patterns = iter(patterns)
    first_patterns = list(islice(patterns, 1))
    patterns = chain(first_patterns, patterns)
    are_rules = bool(first_patterns) and "confidence" in first_patterns[0]
    header = f"{'won':>8} {'lost':>8}  balance (95%)      " if sided else f"{'support':>8} "
    yield f"{header} confidence    lift  rule" if are_rules else f"{header} pattern"
    for pattern in patterns:
        numbers, steps = f"{pattern['support']:>8,} ", pattern["steps"]
        if sided:
            interval = f"({pattern['balance_low']:.3f}-{pattern['balance_high']:.3f})"
            numbers += f"{pattern['dual_support']:>8,}  {pattern['balance']:.3f} {interval}"
        if are_rules:
            numbers += f" {pattern['confidence']:>10.3f} {pattern['lift']:>7.2f} "
            yield f"{numbers} {format_steps(steps[:-1])} => {format_steps(steps[-1:])}"
        else:
            yield f"{numbers} {format_steps(steps)}"
