"""`Client` with unresponsive or faulty servers, invalid arguments and proxies."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import click
import grpc
import numpy as np
import pytest
from click.testing import CliRunner

from glyphfill import Client
from glyphfill.errors import GlyphfillError, InputError, OverloadedError, UnavailableError
from glyphfill.rpc.channels import get_channel_options
from glyphfill.v1 import glyph_service_pb2 as pb
from glyphfill.v1.glyph_service_pb2_grpc import GlyphServiceServicer, add_GlyphServiceServicer_to_server
from glyphfill_cli.connection import connection_options
from glyphfill_service.local import LocalGlyphs
from tests.resources import ROOT

LOOPBACK_TARGETS = [
    *("127.0.0.1:1", "127.8.9.1", "localhost:1", "LocalHost", "[::1]:1", "::1", "[::ffff:127.0.0.1]:1"),
    *("dns:///localhost:1", "dns:127.0.0.1:1", "ipv4:127.0.0.1:1,127.0.0.2:1", "ipv6:[::1]:1", "unix:service.sock"),
]
REMOTE_TARGETS = [
    *("fonts.invalid:1", "192.0.2.1:1", "[2001:db8::1]:1", "localhost.invalid:1", "127.0.0.1.invalid:1"),
    *("dns:///fonts.invalid", "dns://127.0.0.1/fonts.invalid", "ipv4:127.0.0.1:1,192.0.2.1:1", "localhost:1@a.invalid"),
]


@pytest.fixture
def start_mock_server():
    """Return a function that serves the given handlers on loopback, and returns the address."""

    def start_server(**handlers):
        servicer = GlyphServiceServicer()
        vars(servicer).update(handlers)
        server = grpc.server(stack.enter_context(ThreadPoolExecutor(4)))
        add_GlyphServiceServicer_to_server(servicer, server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        stack.callback(server.stop, None)
        return f"127.0.0.1:{port}"

    with ExitStack() as stack:
        yield start_server


@pytest.fixture
def channel_targets(monkeypatch, embedded_server):
    """Record the targets of new channels, and connect each to the test server instead."""

    def open_channel(target, *_):
        targets.append(target)
        return open_insecure_channel(embedded_server.address, get_channel_options(embedded_server.address))

    targets, open_insecure_channel = [], grpc.insecure_channel
    monkeypatch.setattr(grpc, "insecure_channel", open_channel)
    monkeypatch.setattr(grpc, "secure_channel", open_channel)
    return targets


def create_response(codepoints, status=pb.GLYPH_STATUS_OK, **glyph_fields):
    return pb.StreamGlyphsResponse(
        glyphs=[pb.Glyph(codepoint=codepoint, status=status, **glyph_fields) for codepoint in codepoints]
    )


def test_timeout_bounds_calls_to_suspended_server(embedded_server):
    with Client(embedded_server.address, retry_s=120, timeout_s=1) as client:
        embedded_server.process.send_signal(signal.SIGSTOP)
        try:
            for call_method in (lambda: client.generate("plain", "永"), client.styles):
                start_time = time.monotonic()
                with pytest.raises(UnavailableError, match=embedded_server.address):
                    call_method()
                assert 0.9 < time.monotonic() - start_time < 10
        finally:
            embedded_server.process.send_signal(signal.SIGCONT)


def test_timeout_applies_to_each_response_and_excludes_consumer_time(start_mock_server):
    def stream_then_stall(request, context):
        call_ended = threading.Event()
        context.add_callback(call_ended.set)
        for codepoint in request.codepoints[:3]:
            yield create_response([codepoint])
        while not call_ended.wait(0.1):
            yield create_response([])

    with Client(start_mock_server(StreamGlyphs=stream_then_stall), retry_s=0, timeout_s=1) as client:
        glyphs = client.stream("plain", "永和九年")
        assert next(glyphs).character == "永"
        time.sleep(1.2)
        assert [next(glyphs).character for _ in range(2)] == ["和", "九"]
        with pytest.raises(UnavailableError, match="timeout_s=1"):
            next(glyphs)


def test_timeout_bounds_retries(start_mock_server):
    address = start_mock_server(
        GetStyle=lambda _, context: context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "Overloaded.")
    )
    with Client(address, retry_s=3600, timeout_s=0.5) as client, pytest.raises((OverloadedError, UnavailableError)):
        client.describe("plain")


@pytest.mark.parametrize("code", [grpc.StatusCode.CANCELLED, grpc.StatusCode.RESOURCE_EXHAUSTED])
def test_new_client_retries_after_load_shedding(start_mock_server, code):
    def list_styles(_, context):
        if pending_codes:
            context.abort(pending_codes.pop(), "Overloaded.")
        return pb.ListStylesResponse(styles=[pb.Style(name="plain")])

    pending_codes = [grpc.StatusCode.UNAVAILABLE, code]
    with Client(start_mock_server(ListStyles=list_styles), retry_s=float("inf")) as client:
        assert client.styles() == ["plain"]


@pytest.mark.parametrize("status", [pb.GLYPH_STATUS_UNSPECIFIED, 99])
def test_unknown_glyph_status_is_damaged(start_mock_server, status):
    address = start_mock_server(StreamGlyphs=lambda request, _: iter([create_response(request.codepoints, status)]))
    with Client(address) as client:
        assert client.generate("plain", "永")[0].status == "damaged"


@pytest.mark.parametrize(
    ("responses", "expected_message"),
    [
        ([], "after 0 of 1 glyphs"),
        ([create_response([])], "after 0 of 1 glyphs"),
        ([create_response([0x110000])], "not requested"),
        ([create_response([ord("永")] * 2)], "not requested"),
        ([create_response([ord("永")], bitmap=b"short")], "bitmap of 5 bytes, expected 0"),
        ([create_response([ord("永")], bitmap=bytes(128 * 128), width=64, height=64)], "expected 4,096 for width=64"),
    ],
)
def test_invalid_stream_raises_glyphfill_error(start_mock_server, responses, expected_message):
    address = start_mock_server(StreamGlyphs=lambda *_: iter(responses))
    with Client(address) as client, pytest.raises(GlyphfillError, match=expected_message):
        client.generate("plain", "永")


@pytest.mark.parametrize(("threshold", "expected_encoding"), [(None, "COVERAGE"), (0.5, "PACKED_BITS")])
@pytest.mark.parametrize(("height", "width"), [(256, 256), (64, 256), (5, 13)])
def test_bitmap_size_is_read_from_response(start_mock_server, threshold, expected_encoding, height, width):
    def stream_glyphs(request, _):
        assert request.encoding == pb.Encoding.Value(f"ENCODING_{expected_encoding}")
        yield create_response(request.codepoints, bitmap=encoded_pixels.tobytes(), width=width, height=height)

    expected_coverage = encoded_pixels = np.random.default_rng(0).integers(256, size=(height, width), dtype=np.uint8)
    if threshold is not None:
        ink = expected_coverage > 127
        expected_coverage, encoded_pixels = ink * np.uint8(255), np.packbits(ink)
    with Client(start_mock_server(StreamGlyphs=stream_glyphs)) as client:
        (glyph,) = client.generate("plain", "永", threshold=threshold)
    np.testing.assert_array_equal(glyph.coverage, expected_coverage, strict=True)


def test_repeated_page_token_raises_glyphfill_error(start_mock_server):
    address = start_mock_server(ListStyles=lambda *_: pb.ListStylesResponse(next_page_token="same"))
    with Client(address) as client, pytest.raises(GlyphfillError, match="page_token"):
        client.styles()


@pytest.mark.parametrize("is_local", [False, True])
def test_invalid_call_arguments_and_closed_source_raise_glyphfill_error(repository, embedded_server, is_local):
    invalid_values = {
        "version": [-1, 1 << 32, 1.5, "1", True],
        "style": [None, 7, "\ud800", "a" * (5 << 20)],
        "threshold": ["0.5", -1, float("nan"), 10**400],
        "characters": [None, [27704], "永".encode()],
    }
    with LocalGlyphs(repository) if is_local else Client(embedded_server.address) as glyph_source:
        for name, values in invalid_values.items():
            for value in values:
                with pytest.raises(InputError, match=name):
                    list(glyph_source.stream(**{"style": "plain", "characters": "永", name: value}))
                if name in ("style", "version"):
                    with pytest.raises(InputError, match=name):
                        glyph_source.describe(**{"style": "plain", name: value})
        assert next(glyph_source.stream("plain", "永", version=np.int64(1), threshold=np.float32(0.5))).status == "ok"
        unfinished_stream = glyph_source.stream("plain", "永" * 5000)
        next(unfinished_stream)
    for call_method in (lambda: glyph_source.describe("plain"), lambda: list(unfinished_stream)):
        with pytest.raises(GlyphfillError, match="is closed"):
            call_method()


@pytest.mark.parametrize(
    "arguments",
    [
        *({"address": address} for address in (None, 50051, "", "\ud800")),
        *({"ca": path} for path in (Path("missing.pem"), ROOT, 7)),
        *({"timeout_s": timeout_s} for timeout_s in (0, "1", float("nan"))),
        {"retry_s": None},
        {"token": b"secret"},
    ],
)
def test_invalid_constructor_argument_raises_input_error(channel_targets, arguments):
    with pytest.raises(InputError):
        Client(**arguments)


@pytest.mark.parametrize("target", REMOTE_TARGETS)
def test_plaintext_token_is_refused_before_channel_opens(channel_targets, target):
    with pytest.raises(InputError, match="--insecure"):
        Client(target, token="secret")
    assert channel_targets == []
    for arguments in ({}, {"token": "secret", "insecure": True}, {"token": "secret", "tls": True}):
        Client(target, **arguments).close()
    assert channel_targets == [target] * 3


@pytest.mark.parametrize("target", LOOPBACK_TARGETS)
def test_plaintext_token_is_allowed_on_loopback(channel_targets, target):
    Client(target, token="secret").close()
    assert channel_targets == [target]


def test_insecure_flag_allows_plaintext_token(channel_targets, tmp_path):
    @click.command
    @connection_options
    def list_styles(connection):
        with connection.create_client("fonts.invalid:50051") as client:
            click.echo(client.styles())

    (tmp_path / "token").write_text("secret")
    arguments = ["--token-file", str(tmp_path / "token")]
    assert isinstance(CliRunner().invoke(list_styles, arguments).exception, InputError)
    assert "plain" in CliRunner().invoke(list_styles, [*arguments, "--insecure"]).output


@pytest.mark.parametrize("variable", ["http_proxy", "https_proxy", "grpc_proxy"])
def test_loopback_bypasses_proxy(embedded_server, monkeypatch, variable):
    port = embedded_server.ports["grpc"]
    # A port that is bound and not listening refuses every connection.
    with socket.socket() as proxy_socket:
        proxy_socket.bind(("127.0.0.1", 0))
        for name in ("no_proxy", "no_grpc_proxy", "https_proxy", "grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv(variable, f"http://127.0.0.1:{proxy_socket.getsockname()[1]}")
        for host in ("127.0.0.1", "localhost"):
            with Client(f"{host}:{port}") as client:
                assert "plain" in client.styles()
        environment = os.environ | {"GLYPHFILL_HEALTH_PORT": str(port)}
        subprocess.run([sys.executable, ROOT / "deploy/healthcheck.py"], env=environment, check=True)


def test_remote_targets_may_use_proxy():
    assert not any("grpc.enable_http_proxy" in dict(get_channel_options(target)) for target in REMOTE_TARGETS)
