"""Errors that a user can act on. Each has a cause, and may have a structured remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

_MAX_SUGGESTIONS, _MAX_LISTED_NAMES = 5, 8
# Fuzzy matching is quadratic in the length of the name.
_MAX_COMPARED_LENGTH = 100


@dataclass(frozen=True)
class Remedy:
    """What the user can do: `text` in the API's terms, and `code` with `values` for clients."""

    code: str
    text: str
    values: dict[str, Any] = field(default_factory=dict)


class StratmineError(Exception):
    """The base class. `errors` maps a field or a line to its messages.

    `detail` is the whole message. `cause` omits the field's name and the remedy.
    """

    code = "error"

    def __init__(
        self, detail: str, errors: dict[str, Any] | None = None, remedy: Remedy | None = None
    ) -> None:
        self.cause, self.errors, self.remedy = detail, errors, remedy
        self.detail = f"{detail} {remedy.text}" if remedy else detail
        super().__init__(self.detail)


class InvalidData(StratmineError):
    """The input data cannot be parsed."""

    code = "invalid_data"

    @classmethod
    def from_line(cls, line: int, reason: str) -> InvalidData:
        """Return an error for the 1-based `line` of a file. `reason` has no final period."""
        return create_data_error(f"Line {line}", reason)


class InvalidSpec(StratmineError):
    """A request field is invalid, or does not apply to the dataset."""

    code = "invalid_spec"

    @classmethod
    def from_field(cls, field: str, reason: str, remedy: Remedy | None = None) -> InvalidSpec:
        """Return an error for the dotted path `field`. `reason` is one or more sentences."""
        explanation = f"{reason} {remedy.text}" if remedy else reason
        error = cls(f"{field}: {reason}", {field: [explanation]}, remedy)
        error.cause = reason
        return error


class NotFound(StratmineError):
    """The requested resource does not exist."""

    code = "not_found"


class Conflict(StratmineError):
    """The request conflicts with the current state of a resource."""

    code = "conflict"


class TooLarge(StratmineError):
    """The input exceeds a size limit."""

    code = "too_large"


class TimeLimit(StratmineError):
    """A job exceeded `Budget.seconds`."""

    code = "time_limit"


class MemoryLimit(StratmineError):
    """A job exceeded `Budget.memory_bytes`."""

    code = "memory_limit"


class PatternLimit(StratmineError):
    """A job exceeded `Budget.patterns`."""

    code = "pattern_limit"


class DamagedData(StratmineError):
    """Stored data is corrupt."""

    code = "damaged_data"

    def __init__(self, cause: object) -> None:
        super().__init__(f"Stored data cannot be read ({cause}). Restore it from a backup.")


@contextmanager
def add_filename_to_errors(filename: str) -> Iterator[None]:
    """Prefix `filename`, unless it is empty, to any InvalidData raised in the block."""
    try:
        yield
    except InvalidData as error:
        if not filename:
            raise
        error.cause, error.detail = f"{filename}: {error.cause}", f"{filename}: {error.detail}"
        error.args = (error.detail,)
        raise


def create_data_error(location: str, reason: str) -> InvalidData:
    """Return an error at `location`, such as "Row 3". `reason` has no final period."""
    return InvalidData(f"{location}: {reason}.", {location.lower(): [reason]})


def format_suggestions(unknown_name: str, known_names: Iterable[str]) -> str:
    """Return a sentence with the `known_names` that resemble `unknown_name`, else the first few."""
    names_by_key = {name.casefold(): name for name in known_names}
    query = unknown_name.casefold()[:_MAX_COMPARED_LENGTH]
    similar_keys = get_close_matches(query, names_by_key, n=_MAX_SUGGESTIONS)
    similar_keys += [key for key in names_by_key if query in key and key not in similar_keys]
    if similar_keys:
        suggestions = (repr(names_by_key[key]) for key in similar_keys[:_MAX_SUGGESTIONS])
        return f"Did you mean {', '.join(suggestions)}?"
    examples = ", ".join(map(repr, list(names_by_key.values())[:_MAX_LISTED_NAMES])) or "none"
    return f"Known: {examples}{', …' if len(names_by_key) > _MAX_LISTED_NAMES else '.'}"
