"""The steps common to every call: request ID, authentication, status code, metrics and logging."""

import asyncio
import logging
import random
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from grpc import StatusCode

from glyphfill.errors import InputError
from glyphfill.rpc.status_codes import STATUS_BY_ERROR
from glyphfill_service.active_call import ActiveCall
from glyphfill_service.admission import UnreadResponseLimiter
from glyphfill_service.authentication import TokenAuthenticator, get_peer_host
from glyphfill_service.metrics import Metrics

# Takes the request and its call. It returns the serialized response, or writes responses to the call.
type Handler = Callable[[Any, ActiveCall], Awaitable[bytes | None]]

REQUEST_ID_HEADER = "x-request-id"
_REQUEST_ID_PATTERN = re.compile(r"[A-Za-z0-9._-]{1,64}")
_LOG_LEVELS = {
    StatusCode.INTERNAL: logging.ERROR,
    StatusCode.FAILED_PRECONDITION: logging.ERROR,
    StatusCode.UNAVAILABLE: logging.WARNING,
}
# A client cancels at its own deadline, which precedes the server's by the request's transit time, and by a fraction
# of the timeout: gRPC rounds `grpc-timeout` up by 1%, and reuses an earlier header that is up to 3% longer.
_DEADLINE_TOLERANCE_S = 0.1
_DEADLINE_TOLERANCE_FRACTION = 0.04
_log = logging.getLogger(__name__)


class RpcMiddleware:
    def __init__(
        self,
        descriptor: MethodDescriptor,
        handler: Handler,
        authenticator: TokenAuthenticator | None,
        unread_limiter: UnreadResponseLimiter,
        stall_timeout_s: float,
        metrics: Metrics,
    ) -> None:
        self._name, self._handler, self._authenticator = descriptor.name, handler, authenticator
        self._unread_limiter, self._stall_timeout_s, self._metrics = unread_limiter, stall_timeout_s, metrics
        self._request_class = GetMessageClass(descriptor.input_type)
        self._in_progress_gauge = metrics.calls_in_progress.labels(self._name)
        self._duration_histogram = metrics.request_seconds.labels(self._name)
        # Prometheus misses the first increment of a series that does not exist from the start.
        codes = (StatusCode.OK, StatusCode.CANCELLED, StatusCode.DEADLINE_EXCEEDED, StatusCode.INTERNAL)
        self._request_counters = {
            code: metrics.requests.labels(self._name, code.name) for code in (*codes, *STATUS_BY_ERROR.values())
        }
        self._error_counters = {
            code: metrics.errors.labels(code.name) for code in self._request_counters if code != StatusCode.OK
        }

    async def handle_call(self, serialized_request: bytes, context: grpc.aio.ServicerContext) -> bytes | None:
        start_time, headers, peer = time.perf_counter(), dict(context.invocation_metadata()), context.peer()
        client_request_id = headers.get(REQUEST_ID_HEADER, "")
        request_id = (
            client_request_id if _REQUEST_ID_PATTERN.fullmatch(client_request_id) else f"{random.getrandbits(64):016x}"
        )
        context.set_trailing_metadata([(REQUEST_ID_HEADER, request_id)])
        fields = {"request_id": request_id, "peer": peer}
        call = ActiveCall(get_peer_host(peer), context, len(serialized_request), self._stall_timeout_s, self._metrics)
        code, message, internal_error, response = StatusCode.OK, "Done.", None, None
        self._in_progress_gauge.inc()
        try:
            if self._authenticator:
                call.caller = self._authenticator.authenticate_caller(headers.get("authorization", ""))
            self._unread_limiter.admit_call(call)
            request = self._parse_request(serialized_request)
            fields |= _extract_log_fields(request)
            response = await self._handler(request, call)
            return response
        except asyncio.CancelledError:
            if call.termination is None:
                code, message = _classify_cancellation(context, time.perf_counter() - start_time), "Abandoned."
                raise
            code, message = call.termination
        except tuple(STATUS_BY_ERROR) as error:
            code, message, fields["cause"] = STATUS_BY_ERROR[type(error)], str(error), error.__cause__
        except Exception as error:
            code, message, internal_error = (
                StatusCode.INTERNAL,
                f"The service failed. See its log for request_id={request_id}.",
                error,
            )
        finally:
            call.finish_handler(response)
            self._record_call(code, message, time.perf_counter() - start_time, fields, internal_error)
        await call.abort_call(code, message)
        return None

    def _parse_request(self, serialized_request: bytes) -> Any:
        try:
            return self._request_class.FromString(serialized_request)
        except DecodeError as error:
            raise InputError(f"The request is not a {self._request_class.DESCRIPTOR.full_name} message.") from error

    def _record_call(
        self,
        code: StatusCode,
        message: str,
        duration_s: float,
        fields: dict[str, Any],
        internal_error: Exception | None,
    ) -> None:
        self._in_progress_gauge.dec()
        self._request_counters[code].inc()
        if code == StatusCode.OK:
            self._duration_histogram.observe(duration_s)
        else:
            self._error_counters[code].inc()
        fields |= {"method": self._name, "code": code.name, "duration_ms": round(duration_s * 1000, 2)}
        _log.log(_LOG_LEVELS.get(code, logging.INFO), message, extra=fields, exc_info=internal_error)


def _extract_log_fields(request: Any) -> dict[str, Any]:
    """The characters themselves may be private, so only their count is logged."""
    return {
        "style": getattr(request, "style", "")[:64] or None,
        "glyphs": len(getattr(request, "codepoints", ())) or None,
    }


def _classify_cancellation(context: grpc.aio.ServicerContext, elapsed_s: float) -> StatusCode:
    """HTTP/2 carries the same reset for a cancelled call and for one whose deadline expired in the client."""
    if (remaining_s := context.time_remaining()) is None:
        return StatusCode.CANCELLED
    tolerance_s = _DEADLINE_TOLERANCE_S + _DEADLINE_TOLERANCE_FRACTION * (elapsed_s + remaining_s)
    return StatusCode.DEADLINE_EXCEEDED if remaining_s < tolerance_s else StatusCode.CANCELLED
