"""Limits on the resources of concurrent calls. A call that exceeds one is rejected immediately, never queued."""

from collections import Counter

from glyphfill.errors import OverloadedError
from glyphfill_service.active_call import ActiveCall

MAX_UNREAD_BYTES_PER_CALLER = 128 << 20


class CallerUsage(Counter[str]):
    """An amount for each caller. It holds no entry for a caller whose amount is zero."""

    def add_amount(self, caller: str, amount: int) -> None:
        self[caller] += amount
        if not self[caller]:
            del self[caller]


class CapacityLimiter:
    """Max-min fair: one caller may use all of `limit`, but its calls are preempted for callers that hold less."""

    def __init__(self, limit: int, resource_name: str) -> None:
        self._available = limit
        self._overload_message = f"The service is at capacity, with too many {resource_name}. Try again later."
        self._usage = CallerUsage()
        # Oldest first.
        self._amounts: dict[ActiveCall, int] = {}

    def acquire_capacity(self, call: ActiveCall, amount: int = 1) -> None:
        """Hold `amount` until `call` is terminated or its response has been sent."""
        while amount > self._available:
            if (preemptible_call := self._find_preemptible_call(self._usage[call.caller] + amount)) is None:
                raise OverloadedError(self._overload_message)
            preemptible_call.preempt_call(self._overload_message)
        self._available -= amount
        self._amounts[call] = amount
        self._usage.add_amount(call.caller, amount)
        call.add_release_callback(self._release_capacity)

    def _find_preemptible_call(self, requested_usage: int) -> ActiveCall | None:
        """Return a call of the caller with the highest usage, if that stays at least `requested_usage` without it."""
        if max(self._usage.values(), default=0) <= requested_usage:
            return None
        ((max_usage_caller, usage),) = self._usage.most_common(1)
        # The call that has been blocked on its reader for longest, or else the newest, which loses the least work.
        candidates = (call for call in reversed(self._amounts) if call.caller == max_usage_caller)
        call = min(candidates, key=lambda call: call.send_start_time)
        return call if usage - self._amounts[call] >= requested_usage else None

    def _release_capacity(self, call: ActiveCall) -> None:
        amount = self._amounts.pop(call)
        self._available += amount
        self._usage.add_amount(call.caller, -amount)


class UnreadResponseLimiter:
    """gRPC cannot discard a terminated call until its caller reads or cancels it. This bounds that memory."""

    def __init__(self) -> None:
        self._unread_bytes = CallerUsage()

    def admit_call(self, call: ActiveCall) -> None:
        if self._unread_bytes[call.caller] > MAX_UNREAD_BYTES_PER_CALLER:
            raise OverloadedError(
                f"This token or address has over {MAX_UNREAD_BYTES_PER_CALLER >> 20} MB of unread responses. "
                "Read or cancel its earlier calls."
            )
        call.add_release_callback(self._track_terminated_call)

    def _track_terminated_call(self, call: ActiveCall) -> None:
        if call.termination:
            caller, byte_count = call.caller, call.retained_bytes
            self._unread_bytes.add_amount(caller, byte_count)
            call.add_done_callback(lambda: self._unread_bytes.add_amount(caller, -byte_count))
