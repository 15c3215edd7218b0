"""`Client` and `LocalGlyphs` have the same behaviour."""

import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from deploy.triton import find_free_ports
from glyphfill import Client
from glyphfill.charsets import get_gbk
from glyphfill.client.glyphs import Status
from glyphfill.errors import BrokenStyleError, InputError, OverloadedError, StyleNotFoundError, UnavailableError
from glyphfill.raster.canvas import EM_SQUARE, to_ink
from glyphfill.rpc.limits import MAX_STREAM_GLYPHS
from glyphfill_service.local import LocalGlyphs
from tests.service.server_process import wait_until
from tests.service.toy_styles import compute_expected_coverage, publish_model, publish_toy_style


@pytest.fixture(params=["client", "local"])
def glyph_source(request, repository, embedded_server):
    with Client(embedded_server.address) if request.param == "client" else LocalGlyphs(repository) as glyph_source:
        yield glyph_source


def test_glyphs_keep_request_order_with_status_and_placement(glyph_source):
    hanzi, emoji, letter = glyph_source.stream("shifted", iter("永😀i"))
    assert [(g.character, g.status) for g in (hanzi, emoji)] == [("永", Status.OK), ("😀", Status.UNSUPPORTED)]
    assert np.array_equal(hanzi.coverage, compute_expected_coverage("永", 2)) and not emoji.coverage.any()
    assert hanzi.placement == EM_SQUARE and letter.placement.advance < 500
    assert [glyph.status for glyph in glyph_source.stream("low-agreement", "永")] == [Status.DAMAGED]
    assert list(glyph_source.stream("plain", "")) == []


def test_threshold_binarises_coverage(glyph_source):
    (glyph,) = glyph_source.stream("plain", "永", threshold=0.25)
    assert np.array_equal(glyph.coverage, to_ink(compute_expected_coverage("永"), 0.25) * 255)


def test_versions_are_described_and_can_be_pinned(glyph_source, repository, style_name):
    first_version = publish_toy_style(repository, style_name, shift=1)
    publish_toy_style(repository, style_name, shift=2)
    info = glyph_source.describe(style_name, 1)
    assert info.model_sha256 == first_version.content_sha256
    assert (info.squareness, info.sample_characters) == (0.25, "永和九年")
    assert glyph_source.describe(style_name).version == 2
    assert np.array_equal(
        next(glyph_source.stream(style_name, "永", version=1)).coverage, compute_expected_coverage("永", 1)
    )


def test_each_failure_raises_its_error_type(glyph_source, repository, style_name):
    publish_model(repository, style_name, b"no graph")
    for name, text, expected_error in (
        ("missing", "永", StyleNotFoundError),
        ("../plain", "永", InputError),
        ("plain", "\ud800", InputError),
        (style_name, "永", BrokenStyleError),
    ):
        with pytest.raises(expected_error):
            list(glyph_source.stream(name, text))


def test_unfinished_stream_does_not_block_next_stream(glyph_source):
    unfinished_stream = glyph_source.stream("slow", get_gbk())
    assert next(unfinished_stream).character == get_gbk()[0]
    assert next(glyph_source.stream("slow", get_gbk()[::-1])).character == get_gbk()[-1]


def test_text_over_stream_limit_is_split(glyph_source):
    text = "😀" * MAX_STREAM_GLYPHS + "永"
    (last_glyph,) = itertools.islice(glyph_source.stream("plain", text), MAX_STREAM_GLYPHS, None)
    assert np.array_equal(last_glyph.coverage, compute_expected_coverage("永"))


def test_stream_resumes_with_same_version_after_server_restart(start_server, tmp_path):
    publish_toy_style(tmp_path, "one", shift=1)
    server, text = start_server(tmp_path), get_gbk()[:2000]
    with Client(server.address, retry_s=120) as client:
        glyphs = client.stream("one", text)
        first_glyph = next(glyphs)
        server.process.kill()
        server.process.wait()
        publish_toy_style(tmp_path, "one", shift=2)
        restarted_server = start_server(tmp_path, "--port", server.ports["grpc"])
        for character, glyph in zip(text, [first_glyph, *glyphs], strict=True):
            assert np.array_equal(glyph.coverage, compute_expected_coverage(character, 1))
    assert restarted_server.fetch_metric("glyphs_total") > 0


def test_call_to_overloaded_server_is_retried(single_stream_server):
    server = single_stream_server
    rejected_count = server.fetch_metric("errors_total", code="RESOURCE_EXHAUSTED")
    blocking_stream = server.stream_glyphs("slow", get_gbk()[::-1])
    next(blocking_stream)
    with Client(server.address, retry_s=0) as client, pytest.raises(OverloadedError):
        client.generate("plain", "永")
    with Client(server.address, retry_s=120) as client, ThreadPoolExecutor() as executor:
        future = executor.submit(client.generate, "plain", "永")
        wait_until(lambda: server.fetch_metric("errors_total", code="RESOURCE_EXHAUSTED") > rejected_count + 1)
        blocking_stream.cancel()
        assert future.result()[0].status == Status.OK


def test_unreachable_server_fails_immediately_with_its_address():
    address = f"127.0.0.1:{find_free_ports(1)[0]}"
    with Client(address, retry_s=3600) as client, pytest.raises(UnavailableError, match=address):
        client.describe("plain")


def test_package_import_loads_neither_grpc_nor_numpy():
    script = "import sys, glyphfill, glyphfill_cli.commands.serve; sys.exit(bool({'grpc', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
