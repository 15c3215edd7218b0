"""Logging to standard error, one JSON object per line. If nothing reads it, records are dropped and no call blocks."""

import contextlib
import json
import logging
import queue
import sys
import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from logging.handlers import QueueHandler, QueueListener

# The keys that a log call may pass in `extra`, besides `cause`.
_EXTRA_FIELDS = ("request_id", "method", "code", "duration_ms", "peer", "style", "glyphs", "ports")
_MAX_QUEUED_RECORDS = 10_000
_MAX_LINES_PER_WRITE = 1000
# Waking the listener for every record would cost a small call more than its own work does.
_FLUSH_INTERVAL_S = 0.05
_STOP_TIMEOUT_S = 1

# The fields of one line. The queue holds these instead of copies of `LogRecord`s, which take longer to make.
type _Entry = dict[str, object]


class _JsonQueueHandler(QueueHandler):
    def __init__(self, entries: queue.SimpleQueue[_Entry]) -> None:
        super().__init__(entries)
        self._entries = entries

    def emit(self, record: logging.LogRecord) -> None:
        if self._entries.qsize() < _MAX_QUEUED_RECORDS:
            super().emit(record)

    def prepare(self, record: logging.LogRecord) -> _Entry:
        fields = {field: value for field in _EXTRA_FIELDS if (value := record.__dict__.get(field)) is not None}
        if cause := record.__dict__.get("cause"):
            # As text, because an exception keeps every frame of its traceback alive.
            fields["cause"] = str(cause)
        timestamp = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return {"time": timestamp, "level": record.levelname.lower(), "message": self.format(record)} | fields


class _JsonListener(QueueListener):
    """It uses neither a `StreamHandler` nor `sys.stderr`, because a blocked write would hold their locks at exit."""

    def __init__(self, entries: queue.SimpleQueue[_Entry]) -> None:
        super().__init__(entries)
        self._entries = entries
        self._lines: list[str] = []

    def dequeue(self, block: bool) -> logging.LogRecord:
        if self._entries.empty():
            self._flush_lines()
            time.sleep(_FLUSH_INTERVAL_S)
        return super().dequeue(block)

    def handle(self, record: object) -> None:
        self._lines.append(json.dumps(record) + "\n")
        if len(self._lines) >= _MAX_LINES_PER_WRITE:
            self._flush_lines()

    def stop(self) -> None:
        """Write the remaining records, waiting at most `_STOP_TIMEOUT_S`."""
        thread = threading.Thread(target=self._drain_queue, name="glyphfill-logs", daemon=True)
        thread.start()
        thread.join(_STOP_TIMEOUT_S)

    def _drain_queue(self) -> None:
        super().stop()
        self._flush_lines()

    def _flush_lines(self) -> None:
        with contextlib.suppress(OSError), open(sys.stderr.fileno(), "w", closefd=False) as stderr:
            stderr.write("".join(self._lines))
        self._lines.clear()


@contextlib.contextmanager
def enable_json_logging(level: str) -> Iterator[None]:
    """Configure the root logger and Python's warnings. `level` applies only to Glyphfill's own loggers."""
    entries = queue.SimpleQueue[_Entry]()
    logging.basicConfig(handlers=[_JsonQueueHandler(entries)], format="%(message)s")
    logging.captureWarnings(True)
    for package_name in ("glyphfill", __package__):
        logging.getLogger(package_name).setLevel(level.upper())
    with _JsonListener(entries):
        yield
