"""The gRPC client of `glyphfill serve`."""

import contextlib
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import grpc
from grpc import StatusCode

from glyphfill.client.arguments import is_real_number, join_characters
from glyphfill.client.glyphs import Glyph, StyleInfo
from glyphfill.client.messages import create_stream_request, create_style_request, read_glyphs, read_style
from glyphfill.client.timeouts import RetryBudget, StreamWatchdog
from glyphfill.errors import GlyphfillError, InputError, UnavailableError
from glyphfill.rpc.channels import get_channel_options, is_loopback_target
from glyphfill.rpc.credentials import TlsFiles, is_token
from glyphfill.rpc.limits import MAX_STREAM_GLYPHS
from glyphfill.rpc.status_codes import ERROR_BY_STATUS
from glyphfill.v1 import glyph_service_pb2 as pb
from glyphfill.v1.glyph_service_pb2_grpc import GlyphServiceStub

_CHANNEL_OPTIONS = {
    # Balance calls across all addresses of a DNS name, such as the replicas of a headless Kubernetes service.
    "grpc.lb_policy_name": "round_robin",
    # Pings detect an unresponsive server before `timeout_s`, which leaves time to retry on another replica.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,
    "grpc.http2.max_pings_without_data": 0,
    # A fixed flow control window. The adaptive one buffers over 60 MB for each unread stream, which the server
    # must generate before it can detect the stall.
    "grpc.http2.bdp_probe": 0,
    "grpc.http2.lookahead_bytes": 4 << 20,
}
# The default `timeout_s` is `retry_s` plus this margin.
_DEFAULT_TIMEOUT_MARGIN_S = 60
# CANCELLED is the status of a stream whose server shuts down.
_INTERRUPTION_CODES = (StatusCode.UNAVAILABLE, StatusCode.CANCELLED, StatusCode.DEADLINE_EXCEEDED)


class Client:
    """A thread-safe connection to the service. Every failure raises a `GlyphfillError`.

    `tls` enables TLS, and so does any of the PEM files: `ca` is a private certificate authority for the server's
    certificate, and `cert` and `key` are for mutual TLS. Without TLS, `token` is sent only to a loopback `address`,
    unless `insecure` is true.

    A call fails immediately if the client has never reached the server. If the server is overloaded or becomes
    unavailable, the call is retried for `retry_s` seconds, and an interrupted stream resumes at its next glyph.
    `timeout_s` limits the wait for each response, retries included. It defaults to `retry_s` plus 60.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        token: str | None = None,
        tls: bool = False,
        ca: str | Path | None = None,
        cert: str | Path | None = None,
        key: str | Path | None = None,
        insecure: bool = False,
        retry_s: float = 30,
        timeout_s: float | None = None,
    ) -> None:
        _validate_arguments(address, token, retry_s, timeout_s)
        tls_files = TlsFiles.from_options(tls, ca, cert, key)
        if token and not (tls_files or insecure or is_loopback_target(address)):
            raise InputError(
                f"The token would be sent to {address} unencrypted. Use TLS (--tls or --tls-ca; in Python, tls=True "
                "or ca), or pass --insecure (insecure=True) if the network is trusted."
            )
        self.address, self._retry_s = address, retry_s
        self._timeout_s = retry_s + _DEFAULT_TIMEOUT_MARGIN_S if timeout_s is None else timeout_s
        self._has_reached_server, self._closed = False, threading.Event()
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        options = [*get_channel_options(address), *_CHANNEL_OPTIONS.items()]
        if tls_files:
            self._channel = grpc.secure_channel(address, tls_files.create_channel_credentials(), options)
        else:
            self._channel = grpc.insecure_channel(address, options)
        self._stub = GlyphServiceStub(self._channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed.set()
        self._channel.close()

    def styles(self) -> list[str]:
        """Return the style names, sorted."""
        names: list[str] = []
        page_token, used_page_tokens = "", set()
        while page_token not in used_page_tokens:
            used_page_tokens.add(page_token)
            page = self._call_unary(self._stub.ListStyles, pb.ListStylesRequest(page_token=page_token))
            names += [style.name for style in page.styles]
            if not (page_token := page.next_page_token):
                return names
        raise GlyphfillError(f"The service at {self.address} repeated page_token={page_token!r:.80}.")

    def describe(self, style: str, version: int | None = None) -> StyleInfo:
        """Return the metadata of `style` at `version`, by default the newest."""
        return read_style(self._call_unary(self._stub.GetStyle, create_style_request(style, version)).style)

    def generate(
        self, style: str, characters: Iterable[str], *, version: int | None = None, threshold: float | None = None
    ) -> list[Glyph]:
        """Return the glyphs of `stream` as a list."""
        return list(self.stream(style, characters, version=version, threshold=threshold))

    def stream(
        self, style: str, characters: Iterable[str], *, version: int | None = None, threshold: float | None = None
    ) -> Iterator[Glyph]:
        """Yield one glyph for each of `characters`, in order, all from one version of `style`.

        With a `threshold` from 0 to 1, coverage is 0 or 255, and is transferred as one bit per pixel.
        """
        text, received_count, model_sha256 = join_characters(characters), 0, None
        budget = RetryBudget(self._retry_s, self._timeout_s)
        while (start_index := received_count) < len(text):
            request = create_stream_request(
                style, text[start_index : start_index + MAX_STREAM_GLYPHS], version, threshold
            )
            try:
                with contextlib.closing(self._receive_responses(request, budget)) as responses:
                    for response in responses:
                        if model_sha256 not in (None, response.model_sha256):
                            raise GlyphfillError(
                                f"The style {style!r} was replaced during the stream. Repeat the call."
                            )
                        version, model_sha256 = response.version, response.model_sha256
                        received_count += len(response.glyphs)
                        yield from read_glyphs(response, request.encoding)
            except grpc.RpcError as error:
                # The service terminates an unread stream. That is not a failure, so it resumes even if `retry_s` is 0.
                has_stalled = error.code() == StatusCode.DEADLINE_EXCEEDED and received_count > start_index
                if not has_stalled and received_count < len(text):
                    self._wait_for_retry(error, budget)
            else:
                if received_count == start_index:
                    raise GlyphfillError(
                        f"The service at {self.address} closed the stream after {received_count:,} of {len(text):,} "
                        "glyphs. Check that the address is that of `glyphfill serve`."
                    )

    def _receive_responses(
        self, request: pb.StreamGlyphsRequest, budget: RetryBudget
    ) -> Generator[pb.StreamGlyphsResponse]:
        """Yield the non-empty responses of one attempt."""
        call, start_index = self._invoke_method(self._stub.StreamGlyphs, request), 0
        with StreamWatchdog(call, budget):
            for response in call:
                self._has_reached_server = True
                if not (codepoints := [glyph.codepoint for glyph in response.glyphs]):
                    continue
                if codepoints != request.codepoints[start_index : start_index + len(codepoints)]:
                    raise GlyphfillError(f"The service at {self.address} sent code points that were not requested.")
                start_index += len(codepoints)
                budget.suspend_timeout()
                yield response
                budget.restart_timeout()

    def _call_unary(self, method: Callable[..., Any], request: object) -> Any:
        budget = RetryBudget(self._retry_s, self._timeout_s)
        while True:
            try:
                response = self._invoke_method(method, request, timeout_s=budget.get_remaining_s())
            except grpc.RpcError as error:
                self._wait_for_retry(error, budget)
            else:
                self._has_reached_server = True
                return response

    def _invoke_method(self, method: Callable[..., Any], request: object, timeout_s: float | None = None) -> Any:
        try:
            return method(request, metadata=self._metadata, timeout=timeout_s)
        except ValueError:
            self._require_open_channel()
            raise

    def _require_open_channel(self) -> None:
        if self._closed.is_set():
            raise GlyphfillError(f"The client of {self.address} is closed. Create a new one.")

    def _wait_for_retry(self, error: grpc.RpcError, budget: RetryBudget) -> None:
        """Sleep for the next backoff delay, or raise the `GlyphfillError` for `error`."""
        self._require_open_channel()
        code, details = error.code(), " ".join(str(error.details()).split())
        if code in _INTERRUPTION_CODES and budget.get_remaining_s() <= 0:
            raise UnavailableError(
                f"The service at {self.address} did not respond within timeout_s={budget.timeout_s:g}. "
                "Check that `glyphfill serve` runs there, or increase the timeout."
            ) from error
        # A failed connection is always UNAVAILABLE, so any other status came from a server.
        self._has_reached_server |= code != StatusCode.UNAVAILABLE
        is_retryable = self._has_reached_server and code in (*_INTERRUPTION_CODES, StatusCode.RESOURCE_EXHAUSTED)
        if is_retryable and (delay_s := budget.get_next_delay_s()):
            self._closed.wait(delay_s)
        elif code in _INTERRUPTION_CODES:
            raise UnavailableError(
                f"The service at {self.address} is not available. Check that `glyphfill serve` runs there, "
                f"and that client and server have matching TLS settings. ({details})"
            ) from error
        elif code in ERROR_BY_STATUS:
            raise ERROR_BY_STATUS[code](details) from error
        else:
            raise GlyphfillError(f"The service at {self.address} returned {code.name}: {details}") from error


def _validate_arguments(address: object, token: object, retry_s: float, timeout_s: float | None) -> None:
    if not (isinstance(address, str) and address and address.isprintable()):
        raise InputError(f"address={address!r:.80} is invalid. Pass a str of the form 'HOST:PORT'.")
    if token is not None and not is_token(token):
        raise InputError("token is invalid. Pass a str of printable ASCII, without whitespace.")
    if not (is_real_number(retry_s) and retry_s >= 0):
        raise InputError(f"retry_s={retry_s!r:.80} is invalid. Pass a number of seconds, 0 or more.")
    if timeout_s is not None and not (is_real_number(timeout_s) and timeout_s > 0):
        raise InputError(f"timeout_s={timeout_s!r:.80} is invalid. Pass a number of seconds above 0.")
