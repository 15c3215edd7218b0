"""One call in progress: the capacity that it holds, the response that it sends, and its early termination."""

import asyncio
import math
import time
from collections.abc import Callable
from typing import NamedTuple

import grpc

from glyphfill_service.metrics import Metrics


class Termination(NamedTuple):
    code: grpc.StatusCode
    message: str


class ActiveCall:
    """Create it in the handler's task. It holds its capacity until gRPC has sent the status, or it is terminated."""

    def __init__(
        self,
        caller: str,
        context: grpc.aio.ServicerContext,
        request_bytes: int,
        stall_timeout_s: float,
        metrics: Metrics,
    ) -> None:
        self.caller = caller
        self.termination: Termination | None = None
        # Infinite while no response is being sent.
        self.send_start_time = math.inf
        # The size of the request and of the last response: gRPC keeps both until the call is done.
        self.retained_bytes = self._request_bytes = request_bytes
        self._context, self._stall_timeout_s, self._metrics = context, stall_timeout_s, metrics
        self._handler_task = asyncio.current_task()
        self._write_task: asyncio.Task[bool] | None = None
        self._stall_timer: asyncio.TimerHandle | None = None
        self._release_callbacks: list[Callable[[ActiveCall], None]] = []
        self.add_done_callback(self._release_capacity)

    def add_release_callback(self, callback: Callable[[ActiveCall], None]) -> None:
        """Run `callback` once, when the call is terminated or done."""
        self._release_callbacks.append(callback)

    def add_done_callback(self, callback: Callable[[], None]) -> None:
        """Run `callback` when gRPC has sent the status, or the caller has disconnected."""
        self._context.add_done_callback(lambda _: callback())

    async def write_response(self, response: bytes) -> None:
        """Send one message of a stream. Raise `CancelledError` if the caller has disconnected."""
        self._start_stall_timer(response)
        # gRPC cannot send a status after a cancelled first write, so the write outlives a terminated handler.
        self._write_task = asyncio.create_task(self._try_write(response), eager_start=True)
        is_written = await asyncio.shield(self._write_task)
        self._cancel_stall_timer()
        if not is_written:
            raise asyncio.CancelledError

    def finish_handler(self, unary_response: bytes | None) -> None:
        """Record that the handler has returned. gRPC sends `unary_response` next, and that can stall too."""
        self._handler_task = None
        if unary_response:
            self._start_stall_timer(unary_response)

    async def abort_call(self, code: grpc.StatusCode, message: str) -> None:
        """Send an error status, which HTTP/2 delivers only after every earlier message."""
        if self._write_task and not await asyncio.shield(self._write_task):
            raise asyncio.CancelledError
        try:
            await self._context.abort(code, message)
        except grpc.aio.InternalError:
            # The caller has disconnected. gRPC would log a traceback.
            raise asyncio.CancelledError from None

    def preempt_call(self, message: str) -> None:
        self._metrics.preempted_calls.inc()
        self._terminate_call(Termination(grpc.StatusCode.RESOURCE_EXHAUSTED, message))

    async def _try_write(self, response: bytes) -> bool:
        try:
            await self._context.write(response)
        except grpc.aio.BaseError:
            # When a call is cancelled or expires, its write can fail before gRPC cancels the handler.
            return False
        return True

    def _start_stall_timer(self, response: bytes) -> None:
        self.send_start_time, self.retained_bytes = time.monotonic(), self._request_bytes + len(response)
        self._stall_timer = asyncio.get_running_loop().call_later(self._stall_timeout_s, self._end_stalled_call)

    def _cancel_stall_timer(self) -> None:
        self.send_start_time = math.inf
        if self._stall_timer:
            self._stall_timer.cancel()

    def _end_stalled_call(self) -> None:
        self._metrics.stalled_calls.inc()
        message = f"The stream was not read for {self._stall_timeout_s:g} s. Request the remaining code points again."
        self._terminate_call(Termination(grpc.StatusCode.DEADLINE_EXCEEDED, message))

    def _terminate_call(self, termination: Termination) -> None:
        self.termination = termination
        self._release_capacity()
        if self._handler_task:
            self._handler_task.cancel()

    def _release_capacity(self) -> None:
        self._cancel_stall_timer()
        while self._release_callbacks:
            self._release_callbacks.pop()(self)
