"""Translates redis-py's exceptions into errors that a user can act on."""

import re
from typing import NamedTuple

from redis import exceptions

from mining.runtime.errors import StratmineError
from worker.errors import StorageFull, Unavailable


class _Translation(NamedTuple):
    redis_types: tuple[type[exceptions.RedisError], ...]
    # Matches a ResponseError that has no type of its own: redis-py has none for MISCONF,
    # NOREPLICAS and BUSY, and Redis 6 wraps any error inside a script in a generic ERR.
    message_pattern: str | None
    error_type: type[StratmineError]
    detail: str


# The first match applies. AuthenticationError is a ConnectionError.
_TRANSLATIONS = (
    _Translation(
        (exceptions.AuthenticationError,),
        None,
        Unavailable,
        "Redis refuses the password. Check STRATMINE_REDIS_URL.",
    ),
    _Translation(
        (exceptions.ConnectionError, exceptions.TimeoutError),
        None,
        Unavailable,
        "Redis is not answering. Try again shortly; if it lasts, start Redis.",
    ),
    _Translation(
        (exceptions.OutOfMemoryError,),
        "maxmemory",
        StorageFull,
        "Redis is full. Delete jobs, or give Redis more memory.",
    ),
    _Translation(
        (),
        "MISCONF",
        Unavailable,
        "Redis cannot write to its disk, and refuses changes. Free some space, and see its log.",
    ),
    _Translation(
        (exceptions.ReadOnlyError, exceptions.MasterDownError),
        "READONLY|read only replica|MASTERDOWN",
        Unavailable,
        "Redis is a read-only replica. Point STRATMINE_REDIS_URL at the primary.",
    ),
    _Translation(
        (), "NOREPLICAS|good replicas", Unavailable, "Redis has too few replicas to accept changes."
    ),
    _Translation(
        (exceptions.NoPermissionError,),
        "NOPERM|no permissions",
        Unavailable,
        "Redis denies this user a command. Check its ACL.",
    ),
    _Translation((), "BUSY|LOADING", Unavailable, "Redis is busy. Try again shortly."),
)


def translate_redis_error(error: Exception) -> StratmineError | None:
    """Return the user's error for a known Redis failure, or None, as for a bug in a script."""
    for translation in _TRANSLATIONS:
        if isinstance(error, translation.redis_types):
            return translation.error_type(translation.detail)
    if isinstance(error, exceptions.ResponseError):
        for translation in _TRANSLATIONS:
            if translation.message_pattern and re.search(translation.message_pattern, str(error)):
                return translation.error_type(translation.detail)
    return None
