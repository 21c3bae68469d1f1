"""The errors that only a running service has. The library's are in mining/runtime/errors.py."""

from mining.runtime.errors import DamagedData, NotFound, StratmineError
from mining.runtime.limits import SHRINK_JOB

NO_WORKER = "No worker is running. Start one with `stratmine worker`."


class BadSetting(StratmineError):
    code = "bad_setting"


class CannotServe(StratmineError):
    code = "cannot_serve"


class Unauthorized(StratmineError):
    code = "unauthorized"


class Forbidden(StratmineError):
    code = "forbidden"


class QueueFull(StratmineError):
    code = "queue_full"


class StorageFull(StratmineError):
    code = "storage_full"


class Unavailable(StratmineError):
    code = "unavailable"


class InternalError(StratmineError):
    code = "internal_error"


class Crashed(StratmineError):
    """A job's process exited on every attempt."""

    code = "crashed"

    def __init__(self) -> None:
        super().__init__("The job's process kept dying, perhaps for memory.", remedy=SHRINK_JOB)


class DataDeleted(NotFound):
    """A file or blob was deleted, or expired, while a request or job was using it."""

    def __init__(self) -> None:
        super().__init__("The data was deleted or has expired meanwhile. Ask again.")


class DamagedDataset(StratmineError):
    """A file of dataset `name`, at `path` under its directory, is missing or corrupt."""

    code = DamagedData.code

    def __init__(self, name: str, path: str, reason: str, is_missing: bool = False) -> None:
        super().__init__(
            f"The dataset {name!r} is damaged: {path} {reason}. "
            "Restore it from a backup, or upload it again with ?replace=true."
        )
        self.path, self.reason, self.is_missing = path, reason, is_missing
