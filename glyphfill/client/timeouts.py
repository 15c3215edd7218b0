"""The client's response timeout and retry backoff."""

import math
import random
import threading
import time
from typing import Self

import grpc

_INITIAL_BACKOFF_S = 0.1
_MAX_BACKOFF_S = 2
# Replaces an infinite timeout, which neither gRPC nor `threading` accepts. Windows' limit is 49 days.
_MAX_TIMEOUT_S = 30 * 24 * 3600


class RetryBudget:
    """The time remaining to obtain one response: `timeout_s` from now, and `retry_s` from the first failure."""

    def __init__(self, retry_s: float, timeout_s: float) -> None:
        self._retry_s, self.timeout_s = retry_s, min(timeout_s, _MAX_TIMEOUT_S)
        self.restart_timeout()

    def restart_timeout(self) -> None:
        self._deadline = time.monotonic() + self.timeout_s
        self._retry_deadline, self._backoff_s = math.inf, _INITIAL_BACKOFF_S

    def suspend_timeout(self) -> None:
        """Disable the timeout until `restart_timeout`, while the application processes a response."""
        self._deadline = math.inf

    def get_remaining_s(self) -> float:
        return min(self._deadline - time.monotonic(), self.timeout_s)

    def get_next_delay_s(self) -> float | None:
        """Return an exponential backoff delay with jitter, or None if there is no time for another attempt."""
        now = time.monotonic()
        self._retry_deadline = min(self._retry_deadline, now + self._retry_s)
        delay_s = min(random.uniform(self._backoff_s / 2, self._backoff_s), self._retry_deadline - now)
        self._backoff_s = min(self._backoff_s * 2, _MAX_BACKOFF_S)
        return delay_s if 0 < delay_s < self._deadline - now else None


class StreamWatchdog:
    """Cancels `call` when `budget` expires, and on exit. A gRPC deadline would limit the entire stream instead."""

    def __init__(self, call: grpc.RpcContext, budget: RetryBudget) -> None:
        self._call, self._budget = call, budget
        self._exited = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._cancel_on_timeout, name="glyphfill-watchdog", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._exited.set()
        self._call.cancel()

    def _cancel_on_timeout(self) -> None:
        while (remaining_s := self._budget.get_remaining_s()) > 0:
            if self._exited.wait(remaining_s):
                return
        self._call.cancel()
