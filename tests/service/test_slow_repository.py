import asyncio
import os
import threading
from contextlib import closing

from prometheus_client import CollectorRegistry

from glyphfill.v1 import glyph_service_pb2 as pb
from glyphfill_service.metrics import Metrics
from glyphfill_service.pipeline import Pipeline
from glyphfill_service.settings import PipelineSettings
from glyphfill_service.validation import validate_request
from tests.service.toy_styles import publish_toy_style


async def generate_glyph(pipeline, name):
    request = validate_request(pb.GenerateGlyphsRequest(style=name, codepoints=[ord("永")]))
    return pb.GenerateGlyphsResponse.FromString(await pipeline.generate_glyphs(request))


def test_blocked_directory_delays_only_its_own_calls(tmp_path, monkeypatch):
    for name in ("blocked", "other"):
        publish_toy_style(tmp_path, name)
    unblocked, accessing_threads = threading.Event(), set()

    def intercept_function(function):
        def call_after_unblocking(path, *arguments, **options):
            if str(path).startswith(str(tmp_path)):
                accessing_threads.add(threading.current_thread())
            if str(path).startswith(str(tmp_path / "blocked")):
                assert unblocked.wait(30)
            return function(path, *arguments, **options)

        return call_after_unblocking

    async def run_calls(pipeline):
        calls = asyncio.gather(*(generate_glyph(pipeline, "blocked") for _ in range(50)))
        listings = asyncio.gather(*(pipeline.catalog.list_styles("", 10) for _ in range(50)))
        assert (await generate_glyph(pipeline, "other")).version == 1
        # The same call as the health service's probe.
        assert await asyncio.to_thread(pipeline.backend.is_ready)
        assert not calls.done() and not listings.done()
        unblocked.set()
        assert {response.version for response in await calls} == {1}
        assert {len(page) for page in await listings} == {2}

    with closing(Pipeline(PipelineSettings(tmp_path, workers=1), Metrics(CollectorRegistry()))) as pipeline:
        for name in ("stat", "lstat", "scandir"):
            monkeypatch.setattr(os, name, intercept_function(getattr(os, name)))
        asyncio.run(run_calls(pipeline))
    assert accessing_threads and threading.current_thread() not in accessing_threads


def test_call_does_not_share_a_scan_that_started_before_it(tmp_path, monkeypatch):
    publish_toy_style(tmp_path, "one")
    listed, unblocked, scandir = threading.Event(), threading.Event(), os.scandir

    def block_first_version_scan(path):
        if str(path) == str(tmp_path / "one/1") and not listed.is_set():
            listed.set()
            assert unblocked.wait(30)
        return scandir(path)

    async def run_calls(pipeline):
        first_call = asyncio.create_task(generate_glyph(pipeline, "one"))
        await asyncio.to_thread(listed.wait, 30)
        publish_toy_style(tmp_path, "one", shift=1)
        second_call = asyncio.create_task(generate_glyph(pipeline, "one"))
        await asyncio.sleep(0)
        unblocked.set()
        assert [(await call).version for call in (first_call, second_call)] == [1, 2]

    monkeypatch.setattr(os, "scandir", block_first_version_scan)
    with closing(Pipeline(PipelineSettings(tmp_path, workers=1), Metrics(CollectorRegistry()))) as pipeline:
        asyncio.run(run_calls(pipeline))
