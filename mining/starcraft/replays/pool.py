"""Parallel parsing of replays in subprocesses, which isolate the failures of a bad file."""

import os
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from multiprocessing import Pipe
from queue import SimpleQueue

from mining.runtime.errors import StratmineError
from mining.runtime.limits import MAX_REPLAY_BYTES, Budget
from mining.starcraft.replays.files import ZIP_PREFIX, File, Replay

# Queued files for each process but one. A resumed game takes as long as this many others to parse.
READ_AHEAD = 64
_PROGRESS_INTERVAL_SECONDS = 0.1
_DRAIN_TIMEOUT_SECONDS = 0.1
_PROCESS_MODULE = "mining.starcraft.replays.process"


class ReaderPool:
    """Parses ranges of `files` in up to `budget.threads` processes, acquired on first use.

    Only one file for each process is in memory at a time.
    """

    def __init__(self, files: list[File], budget: Budget) -> None:
        self._files, self._budget = files, budget
        self._process_count = max(1, min(budget.threads, len(files)))
        self._executor = ThreadPoolExecutor(self._process_count)
        self._readers: list[_ReaderProcess] = []
        self._available_readers: SimpleQueue[_ReaderProcess] = SimpleQueue()
        self._futures: dict[int, Future[Replay | str]] = {}  # By file index.
        self._progress = 0.0

    def parse_range(self, indices: range) -> list[Replay | str]:
        """Return the replay in the file at each of `indices`, or the reason to skip it.

        Processes that would idle at the end of `indices` read ahead, since the next call usually
        continues there. If it raises, the processes are killed and the pool can only be closed.
        """
        try:
            while len(self._readers) < self._process_count:
                self._readers.append(_acquire_reader())
                self._available_readers.put(self._readers[-1])
            read_ahead_stop = indices.stop + READ_AHEAD * (self._process_count - 1)
            self._schedule_files(range(indices.start, min(read_ahead_stop, len(self._files))))
            return [self._wait_for_file(index) for index in indices]
        except BaseException:
            self._kill_readers()
            raise

    def _schedule_files(self, indices: range) -> None:
        """Queue the files at `indices` in order, and cancel other queued files."""
        # A queued read-ahead from an earlier call must not precede a lower index.
        is_continuation = indices.start in self._futures
        self._futures = {
            index: future
            for index, future in self._futures.items()
            if (is_continuation and index in indices) or not future.cancel()
        }
        for index in indices:
            if index not in self._futures:
                self._futures[index] = self._executor.submit(
                    _read_file, self._files[index], self._available_readers
                )

    def _wait_for_file(self, index: int) -> Replay | str:
        """Report progress until the file at `index` is parsed, and return the result."""
        self._progress = max(self._progress, index / len(self._files))
        self._budget.report_progress(self._progress)
        while not wait([self._futures[index]], _PROGRESS_INTERVAL_SECONDS).done:
            self._budget.report_progress(self._progress)
        return self._futures.pop(index).result()

    def _kill_readers(self) -> None:
        """Cancel the queued files, and kill the processes."""
        self._executor.shutdown(wait=False, cancel_futures=True)
        while self._readers:
            self._readers.pop().stop_process()

    def close(self) -> None:
        """Release the processes for reuse, or kill them if an unused read-ahead keeps one busy."""
        self._executor.shutdown(wait=False, cancel_futures=True)
        started_futures = [future for future in self._futures.values() if not future.cancelled()]
        if wait(started_futures, _DRAIN_TIMEOUT_SECONDS).not_done:
            self._kill_readers()
        _idle_readers.extend(self._readers)
        self._readers = []


class _ReaderProcess:
    """A subprocess that parses one file at a time, so that a crash loses at most one file.

    It is a separate program: a fork is unsafe on macOS and with threads, and multiprocessing's
    other start methods run the user's script again. Also, multiprocessing refuses to start a
    child from a daemonic process, such as one of Celery's pool.
    """

    def __init__(self) -> None:
        self._lock, self._is_stopped = threading.Lock(), False
        self._start_process()

    def _start_process(self) -> None:
        self._connection, child_connection = Pipe()
        with child_connection:
            descriptor = child_connection.fileno()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", _PROCESS_MODULE, str(descriptor)],
                stdin=subprocess.DEVNULL,
                pass_fds=[descriptor],
                # The child has our import path, and NumPy starts no threads in it.
                env=os.environ
                | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            )

    def parse_replay(self, data: bytes) -> Replay | str:
        """Return the replay in `data`, or the reason to skip it. A dead process is restarted."""
        with self._lock:
            if not self._is_stopped and self._process.poll() is not None:
                self._start_process()
        try:
            self._connection.send_bytes(data)
            return self._connection.recv()
        except EOFError, OSError:
            return f"The process that read it died (status {self._process.wait()}). Try it again."

    def stop_process(self) -> None:
        """Kill the process, and prevent its restart."""
        with self._lock:
            self._is_stopped = True
            self._process.kill()
            self._process.wait()


# Starting a process takes as long as parsing ten replays, so idle ones are reused.
_idle_readers: list[_ReaderProcess] = []
os.register_at_fork(after_in_child=_idle_readers.clear)


def _acquire_reader() -> _ReaderProcess:
    """Return an idle reader process, or start one."""
    try:
        return _idle_readers.pop()
    except IndexError:
        return _ReaderProcess()


def _read_file(file: File, available_readers: SimpleQueue[_ReaderProcess]) -> Replay | str:
    """Read `file` and parse it in one of `available_readers`, or return the reason to skip it."""
    if file.size > MAX_REPLAY_BYTES:
        return f"It is over {MAX_REPLAY_BYTES >> 20} MB, far more than any replay."
    try:
        data = file.read()
    except StratmineError:  # The storage failed; the file may be intact.
        raise
    except Exception as error:  # Each zip compression method has its own exception types.
        return f"It cannot be unpacked: {str(error) or type(error).__name__}."
    if data.startswith(ZIP_PREFIX):
        return "It is a damaged zip, or a zip inside a zip."
    reader = available_readers.get()
    try:
        return reader.parse_replay(data)
    finally:
        available_readers.put(reader)
