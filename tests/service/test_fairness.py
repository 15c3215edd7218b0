"""Stalled calls, competing callers and bursts."""

import select
import signal
import socket
import threading
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import grpc
import pytest
from grpc import StatusCode

from glyphfill import Client
from glyphfill.charsets import get_gbk
from glyphfill.errors import OverloadedError
from glyphfill.rpc.channels import get_channel_options
from glyphfill.v1 import glyph_service_pb2 as pb
from glyphfill.v1.glyph_service_pb2_grpc import GlyphServiceStub
from tests.service.server_process import ServerProcess, wait_until
from tests.service.toy_styles import collect_bitmaps, compute_expected_bitmaps

# 80 MB as coverage, which exceeds any flow control window, from only seven generated glyphs.
LONG_TEXT = "永和九年岁在癸" * 700
BURST_CODES = (StatusCode.OK, StatusCode.RESOURCE_EXHAUSTED)


def create_request(text, style="plain"):
    return pb.StreamGlyphsRequest(style=style, codepoints=map(ord, text), encoding=pb.ENCODING_COVERAGE)


def create_metadata(token):
    return [("authorization", f"Bearer {token}")]


def open_small_window_channel(server):
    """Open a separate connection whose flow control window is smaller than one response."""
    options = [("grpc.http2.bdp_probe", 0), ("grpc.use_local_subchannel_pool", 1)]
    return grpc.insecure_channel(server.address, get_channel_options(server.address) + options)


@pytest.fixture(scope="module")
def short_timeout_server(repository):
    with ServerProcess(repository, "--stall-timeout-s", 0.5, "--max-calls", 1, "--workers", 1) as server:
        yield server


def test_client_resumes_stalled_stream_without_retry_budget(short_timeout_server):
    server = short_timeout_server
    stalled_count = server.fetch_metric("terminated_calls_total", reason="stalled")
    sent_glyph_count = server.fetch_metric("glyphs_total")
    with Client(server.address, retry_s=0) as client:
        glyphs = client.stream("plain", LONG_TEXT)
        first_character = next(glyphs).character
        wait_until(lambda: server.fetch_metric("terminated_calls_total", reason="stalled") > stalled_count)
        # The client's window buffers 256 glyphs, and the server prepares a few messages more.
        assert server.fetch_metric("glyphs_total") - sent_glyph_count < 600
        assert first_character + "".join(glyph.character for glyph in glyphs) == LONG_TEXT
    assert server.fetch_metric("errors_total", code="INTERNAL") == 0


def test_stream_stalled_in_first_write_ends_with_status(short_timeout_server):
    server = short_timeout_server
    expired_count = server.fetch_metric("errors_total", code="DEADLINE_EXCEEDED")
    with open_small_window_channel(server) as channel:
        stream = GlyphServiceStub(channel).StreamGlyphs(create_request(LONG_TEXT), timeout=60)
        server.wait_for_metric("errors_total", expired_count + 1, code="DEADLINE_EXCEEDED")
        with pytest.raises(grpc.RpcError):
            list(stream)
    assert stream.code() == StatusCode.DEADLINE_EXCEEDED and "not read for 0.5 s" in stream.details()


def test_unread_unary_responses_release_slot_and_are_bounded(start_server, repository):
    server = start_server(repository, "--stall-timeout-s", 0.01, "--max-calls", 1)
    request = create_request("永" * 250).SerializeToString()
    with open_small_window_channel(server) as channel:
        call_without_reading = channel.unary_stream("/glyphfill.v1.GlyphService/GenerateGlyphs")
        # Each call needs the only slot, and retains 4.1 MB.
        calls = []
        for call_count in range(1, 34):
            calls.append(call_without_reading(request))
            server.wait_for_metric("terminated_calls_total", call_count, reason="stalled")
        refused_call = server.start_call("plain", "永")
        assert refused_call.code() == StatusCode.RESOURCE_EXHAUSTED and "unread" in refused_call.details()
        assert len(pb.GenerateGlyphsResponse.FromString(next(calls[0])).glyphs) == 250
        wait_until(lambda: server.start_call("plain", "永").code() == StatusCode.OK)


def test_stream_slots_converge_to_equal_allocation(token_server):
    def open_stream(token):
        return token_server.stub.StreamGlyphs(create_request(LONG_TEXT), metadata=create_metadata(token))

    first_streams = [open_stream("first") for _ in range(4)]
    assert all(next(stream).glyphs for stream in first_streams)
    assert open_stream("first").code() == StatusCode.RESOURCE_EXHAUSTED
    second_streams = [open_stream("second") for _ in range(2)]
    assert all(next(stream).glyphs for stream in second_streams)
    for token in ("first", "second"):
        assert open_stream(token).code() == StatusCode.RESOURCE_EXHAUSTED
    for stream in second_streams:
        stream.cancel()

    def read_status(stream):
        with suppress(grpc.RpcError):
            deque(stream, maxlen=0)
        return stream.code()

    assert Counter(map(read_status, first_streams)) == {StatusCode.OK: 2, StatusCode.RESOURCE_EXHAUSTED: 2}


def test_client_resumes_preempted_stream(token_server):
    preempted_count = token_server.fetch_metric("terminated_calls_total", reason="preempted")
    with (
        Client(token_server.address, token="first") as first_client,
        Client(token_server.address, token="second", retry_s=0) as second_client,
    ):
        streams = [first_client.stream("plain", LONG_TEXT) for _ in range(4)]
        assert [next(stream).character for stream in streams] == ["永"] * 4
        assert second_client.generate("plain", "和")[0].status == "ok"
        assert token_server.fetch_metric("terminated_calls_total", reason="preempted") == preempted_count + 1
        for stream in streams:
            assert "".join(glyph.character for glyph in stream) == LONG_TEXT[1:]


def test_caller_with_all_call_slots_and_full_queue_does_not_block_another(token_server):
    texts = [get_gbk()[start : start + 500] for start in range(0, 2000, 500)]
    calls = [token_server.start_call("slow", text, metadata=create_metadata("first")) for text in texts]
    wait_until(lambda: token_server.fetch_metric("queued_glyphs") > 1500)
    calls.append(token_server.start_call("slow", get_gbk()[2000:3000], metadata=create_metadata("second")))
    wait_until(lambda: token_server.fetch_metric("queued_glyphs") > 2000 or calls[-1].done())
    assert not calls[-1].done()
    assert StatusCode.RESOURCE_EXHAUSTED in wait_until(lambda: [call.code() for call in calls if call.done()])
    for call in calls:
        call.cancel()


def test_without_tokens_callers_are_identified_by_address(start_server, repository):
    server = start_server(repository, "--max-streams", 2)
    with ExitStack() as stack:
        stub = GlyphServiceStub(stack.enter_context(open_small_window_channel(server)))
        streams = [stub.StreamGlyphs(create_request(LONG_TEXT)) for _ in range(2)]
        assert all(next(stream).glyphs for stream in streams)
        # Neither a new connection nor an unverified token makes a new caller.
        with Client(server.address, token="unverified", retry_s=0) as client, pytest.raises(OverloadedError):
            client.generate("plain", "永")
        forwarded_address = stack.enter_context(forward_connection(server.ports["grpc"], source_host="127.0.0.2"))
        with Client(forwarded_address, retry_s=0) as client:
            assert client.generate("plain", "永")[0].status == "ok"


@contextmanager
def forward_connection(port, source_host):
    """Yield an address that relays one connection to `port`, from the loopback address `source_host`."""

    def relay_bytes():
        with listener.accept()[0] as downstream, suppress(ConnectionError):
            destinations = {downstream: upstream, upstream: downstream}
            while chunk := (source := select.select(list(destinations), [], [])[0][0]).recv(1 << 16):
                destinations[source].sendall(chunk)

    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(("127.0.0.1", port), source_address=(source_host, 0)) as upstream,
    ):
        thread = threading.Thread(target=relay_bytes, daemon=True)
        thread.start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        thread.join(10)


def test_every_call_of_burst_gets_status_and_is_counted(short_timeout_server):
    def describe_with_new_client(_):
        with Client(server.address, retry_s=120) as client:
            return client.describe("plain").name

    server, call_count = short_timeout_server, 4000
    assert collect_bitmaps(server.generate_glyphs("plain", "永")) == compute_expected_bitmaps("永")
    counts_before = {
        code: server.fetch_metric("requests_total", method="GenerateGlyphs", code=code.name) for code in BURST_CODES
    }
    # While the server is suspended, the calls accumulate and then arrive together.
    server.process.send_signal(signal.SIGSTOP)
    try:
        calls = [server.start_call("plain", character) for character in get_gbk()[:call_count]]
    finally:
        server.process.send_signal(signal.SIGCONT)
    with ThreadPoolExecutor() as executor:
        assert list(executor.map(describe_with_new_client, range(4))) == ["plain"] * 4
    status_counts = Counter(call.code() for call in calls)
    assert status_counts.keys() <= set(BURST_CODES) and status_counts[StatusCode.RESOURCE_EXHAUSTED]
    for code, count_before in counts_before.items():
        count = server.fetch_metric("requests_total", method="GenerateGlyphs", code=code.name)
        assert count - count_before == status_counts[code]


def test_cancelled_and_expired_streams_are_counted_by_cause(embedded_server):
    def get_status_counts():
        codes = ("CANCELLED", "DEADLINE_EXCEEDED", "INTERNAL")
        return Counter(
            {code: server.fetch_metric("requests_total", method="StreamGlyphs", code=code) for code in codes}
        )

    server = embedded_server
    server.wait_for_metric("calls_in_progress", 0)
    counts_before = get_status_counts()
    with open_small_window_channel(server) as channel:
        stub = GlyphServiceStub(channel)
        for timeout_s in (None, 120) * 5:
            stream = stub.StreamGlyphs(create_request(LONG_TEXT), timeout=timeout_s)
            next(stream)
            stream.cancel()
        # gRPC sends the first timeout for both, so the second expires 0.12 s before the server's deadline.
        expiring_streams = [stub.StreamGlyphs(create_request(LONG_TEXT), timeout=timeout_s) for timeout_s in (5, 4.88)]
        wait_until(lambda: (get_status_counts() - counts_before).total() == 10 + len(expiring_streams))
    assert get_status_counts() - counts_before == {"CANCELLED": 10, "DEADLINE_EXCEEDED": 2}
