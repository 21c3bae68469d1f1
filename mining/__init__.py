"""Stratmine as a library.

>>> import mining
>>> games = mining.read("season.csv")
>>> for pattern in mining.mine(games, where={"matchup": "TvZ"}, min_support=0.1, top=10):
...     print(pattern["steps"], pattern["balance"])
>>> print(mining.imbalances(games)["summary"])
"""

from collections.abc import Callable
from typing import Any

from mining.analyses import ANALYSES, get_function_name
from mining.io.readers.nested import from_lists
from mining.library import (
    LeftOut,
    create_analysis_function,
    encode,
    mine,
    read,
    render_report,
    summary,
)
from mining.model.games.table import Games
from mining.model.patterns import Patterns
from mining.model.sequences import Sequences
from mining.runtime.errors import StratmineError
from mining.runtime.limits import Budget
from mining.runtime.progress import show_progress

__all__ = [
    "Budget",
    "Games",
    "LeftOut",
    "Patterns",
    "Sequences",
    "StratmineError",
    "encode",
    "from_lists",
    "mine",
    "read",
    "render_report",
    "show_progress",
    "summary",
]
_ANALYSIS_KINDS = {get_function_name(kind): kind for kind in ANALYSES}
__all__ += _ANALYSIS_KINDS

# Part of every job's cache key. Increment it when results change: see tests/test_pinned.py.
ENGINE_VERSION = 6


def __getattr__(name: str) -> Callable[..., Any]:
    """Return the analysis function `name`, whose module is imported on first use."""
    if name not in _ANALYSIS_KINDS:
        raise AttributeError(f"module 'mining' has no attribute {name!r}")
    return create_analysis_function(_ANALYSIS_KINDS[name])


def __dir__() -> list[str]:
    return __all__
