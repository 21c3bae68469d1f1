"""gunicorn's threaded worker, adapted so that a slow connection cannot block others."""

import logging
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, override

from gunicorn.http import errors
from gunicorn.workers.gthread import ThreadWorker

from mining.schema.serialization import encode_json

# gunicorn keeps a connection after an unread body only if the body is smaller than this.
MAX_DISCARDED_BODY_BYTES = 2**16
# Idle timeout while the rest of a request is discarded, after its response was sent.
LINGER_SECONDS = 5

_INTERNAL_ERROR = (500, "Internal Server Error")
# The first matching type applies.
_STATUS_BY_ERROR_TYPE = {
    errors.LimitRequestLine: (414, "URI Too Long"),
    errors.ExpectationFailed: (417, "Expectation Failed"),
    errors.LimitRequestHeaders: (431, "Request Header Fields Too Large"),
    errors.UnsupportedTransferCoding: (501, "Not Implemented"),
    errors.ConfigurationProblem: _INTERNAL_ERROR,
    errors.InvalidResponseHeader: _INTERNAL_ERROR,
    errors.InvalidResponseHeaderName: _INTERNAL_ERROR,
    errors.ParseException: (400, "Bad Request"),
    BaseException: _INTERNAL_ERROR,
}


class Worker(ThreadWorker):
    """Adds a thread per connection, idle timeouts, lingering close and JSON protocol errors."""

    @override
    def init_process(self) -> None:
        """Read the idle timeout and keep its expiries out of the error log, then start serving."""
        self.stall_seconds: int = self.app.settings.stall_seconds
        self.log.error_log.addFilter(_is_not_idle_timeout)
        super().init_process()

    @override
    def get_thread_pool(self) -> ThreadPoolExecutor:
        """Return a pool with a thread for each active connection, started on demand."""
        return ThreadPoolExecutor(self.cfg.worker_connections)

    @override
    def handle(self, conn: Any) -> Any:
        """Serve one request of `conn` under the idle timeout, and drain the socket if it closes."""
        if not conn.initialized:
            _set_idle_timeout(conn.sock, self.stall_seconds)
        stays_open = super().handle(conn)
        if not stays_open:
            _drain_connection(conn.sock, self.stall_seconds)
        return stays_open

    @override
    def handle_request(self, req: Any, conn: Any) -> bool:
        """Run the app on `req`, with `Connection: close` if its body is large or chunked."""
        # Such a body may be rejected unread, which closes the connection.
        for name, value in req.headers:
            if name == "TRANSFER-ENCODING" or (
                name == "CONTENT-LENGTH" and int(value) >= MAX_DISCARDED_BODY_BYTES
            ):
                req.force_close()
        return super().handle_request(req, conn)

    @override
    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: BaseException) -> None:
        """Send a JSON problem, not gunicorn's HTML, for a request that never reached the app."""
        status, title = next(
            status_line
            for error_type, status_line in _STATUS_BY_ERROR_TYPE.items()
            if isinstance(exc, error_type)
        )
        if status == 500:
            self.log.exception("Error handling request")
        else:
            self.log.warning("Invalid request: %s", title)
        code, detail = title.lower().replace(" ", "_"), title if status == 500 else str(exc)
        body = encode_json(
            {"title": title, "status": status, "code": code, "detail": detail, "cause": detail}
        )
        headers = (
            f"HTTP/1.1 {status} {title}\r\nConnection: close\r\nContent-Length: {len(body)}\r\n"
        )
        with suppress(OSError):
            client.sendall(
                f"{headers}Content-Type: application/problem+json\r\n\r\n".encode() + body
            )


def _set_idle_timeout(client: socket.socket, seconds: int) -> None:
    """Make a read or write on `client` raise BlockingIOError after `seconds` without progress.

    gunicorn would undo settimeout(), which also limits the total time of a sendall().
    """
    for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        client.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", seconds, 0))


def _is_not_idle_timeout(record: logging.LogRecord) -> bool:
    """Return whether to log `record`: False if it reports a socket's idle timeout."""
    return not (record.exc_info and isinstance(record.exc_info[1], BlockingIOError))


def _drain_connection(client: socket.socket, seconds: int) -> None:
    """Discard what `client` still sends, for at most `seconds`, then shut the socket down.

    Many clients read the response only after sending the whole request.
    """
    deadline = time.monotonic() + seconds
    with suppress(OSError):
        client.shutdown(socket.SHUT_WR)
        client.settimeout(min(LINGER_SECONDS, seconds))
        while client.recv(2**18) and time.monotonic() < deadline:
            pass
    # Otherwise gunicorn would wait for the client again, in the thread that accepts connections.
    with suppress(OSError):
        client.shutdown(socket.SHUT_RD)
