"""Progress bars, in notebooks and on terminals."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

lazy from tqdm.auto import tqdm

DELAY_SECONDS = 0.5
_BAR_FORMAT = "{desc} {percentage:3.0f}% {bar} {elapsed}"
_is_enabled = True


def show_progress(is_shown: bool) -> None:
    """Enable or disable progress bars for the whole process."""
    global _is_enabled
    _is_enabled = is_shown


@contextmanager
def open_progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yield a callback that takes the completed fraction, and draws it as a bar named `label`.

    The bar appears only in a notebook or on a terminal, and only after DELAY_SECONDS, so a short
    call never imports tqdm.
    """
    is_interactive = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    display_time = time.monotonic() + DELAY_SECONDS
    with ExitStack() as stack:

        @cache
        def get_bar() -> Any:
            """Return the tqdm bar, which the first call creates."""
            bar = tqdm(desc=label, total=1, leave=False, bar_format=_BAR_FORMAT)
            return stack.enter_context(bar)

        def update_bar(fraction: float) -> None:
            if _is_enabled and is_interactive and time.monotonic() >= display_time:
                get_bar().update(max(0, fraction - get_bar().n))

        yield update_bar
