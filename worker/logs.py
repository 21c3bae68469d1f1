"""Logs as one JSON object on each line of standard error."""

import logging
from datetime import UTC, datetime
from typing import Any, override

import msgspec

logger = logging.getLogger("stratmine")


class JsonFormatter(logging.Formatter):
    """Formats a log record and its `fields` as one line of JSON."""

    @override
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return msgspec.json.encode(entry, enc_hook=str).decode()


def configure_logging() -> None:
    """Send this process's logs to standard error as JSON lines."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logger.setLevel(logging.INFO)


def log_event(message: str, level: int = logging.INFO, **fields: Any) -> None:
    """Log `message` with structured `fields`, and from level ERROR the current traceback."""
    logger.log(level, message, extra={"fields": fields}, exc_info=level >= logging.ERROR)
