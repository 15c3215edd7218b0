import signal
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from grpc import StatusCode

from glyphfill.charsets import get_gb18030_2000, get_gbk
from glyphfill.v1 import glyph_service_pb2 as pb
from tests.service.server_process import wait_until
from tests.service.toy_styles import collect_bitmaps, compute_expected_bitmaps

LARGE_TEXTS = [get_gbk()[start : start + 1000] for start in range(0, 20_000, 1000)]
# Only one test requests each of these, so none is in a shared server's cache.
UNCACHED_CHARACTERS = get_gb18030_2000()[len(get_gbk()) :]


def wait_for_stable_metric(server, metric):
    """Return the value of `metric` once it is constant and the queue is empty."""

    def is_stable():
        previous_value = server.fetch_metric(metric)
        time.sleep(0.3)
        return server.fetch_metric(metric) == previous_value and not server.fetch_metric("queued_glyphs")

    wait_until(is_stable)
    return server.fetch_metric(metric)


def test_full_queue_rejects_immediately_and_serves_cached_glyphs(server):
    server.generate_glyphs("slow", "永")
    dropped_count = server.fetch_metric("dropped_glyphs_total")
    calls = [server.start_call("slow", text) for text in LARGE_TEXTS]
    # The queue admits eight calls, and the rest are rejected before the first admitted one completes.
    wait_until(lambda: sum(call.done() for call in calls) >= 11)
    assert {call.code() for call in calls if call.done()} == {StatusCode.RESOURCE_EXHAUSTED}
    assert collect_bitmaps(server.generate_glyphs("slow", "永")) == compute_expected_bitmaps("永")

    for call in calls:
        call.cancel()
    assert wait_for_stable_metric(server, "dropped_glyphs_total") - dropped_count > 6000
    character = UNCACHED_CHARACTERS[0]
    assert collect_bitmaps(server.generate_glyphs("slow", character)) == compute_expected_bitmaps(character)


def test_work_for_expired_call_is_dropped(server):
    server.generate_glyphs("slow", "永")
    generated_count = wait_for_stable_metric(server, "drawn_glyphs_total")
    assert server.start_call("slow", LARGE_TEXTS[0], timeout=0.2).code() == StatusCode.DEADLINE_EXCEEDED
    assert wait_for_stable_metric(server, "drawn_glyphs_total") - generated_count < 500


def test_small_call_has_priority_over_large_calls_and_stream(server):
    stream = server.stream_glyphs("slow", get_gb18030_2000()[::-1])
    next(stream)
    large_calls = [server.start_call("slow", text) for text in LARGE_TEXTS[:3]]
    wait_until(lambda: server.fetch_metric("queued_glyphs") > 2000)
    character = UNCACHED_CHARACTERS[1]
    assert collect_bitmaps(server.generate_glyphs("slow", character)) == compute_expected_bitmaps(character)
    assert not any(call.done() for call in large_calls)
    for call in (stream, *large_calls):
        call.cancel()


def test_many_small_calls_do_not_starve_large_call(server):
    def send_small_calls(characters):
        for character in characters:
            server.generate_glyphs("slow", character)
            if large_call.done():
                return True
        return False

    large_call = server.start_call("slow", UNCACHED_CHARACTERS[200:300])
    with ThreadPoolExecutor(40) as executor:
        assert all(executor.map(send_small_calls, [UNCACHED_CHARACTERS[1000 + i : 3000 : 40] for i in range(40)]))
    assert collect_bitmaps(large_call.result()) == compute_expected_bitmaps(UNCACHED_CHARACTERS[200:300])


def test_calls_are_batched_and_duplicate_glyphs_are_generated_once(server):
    server.generate_glyphs("slow", "永")
    generated_count = wait_for_stable_metric(server, "drawn_glyphs_total")
    batch_count = server.fetch_metric("batch_size_count")
    text = UNCACHED_CHARACTERS[100:200]
    calls = [server.start_call("slow", character) for character in text for _ in range(2)]
    assert collect_bitmaps(*(call.result() for call in calls[1::2])) == compute_expected_bitmaps(text)
    assert server.fetch_metric("drawn_glyphs_total") - generated_count == 100
    assert server.fetch_metric("batch_size_count") - batch_count < 100


def test_stalled_reader_applies_backpressure_and_blocks_no_other_stream(server):
    sent_count = wait_for_stable_metric(server, "glyphs_total")
    stalled_stream = server.stream_glyphs("shifted", get_gb18030_2000(), encoding=pb.ENCODING_COVERAGE)
    next(stalled_stream)
    assert wait_for_stable_metric(server, "glyphs_total") - sent_count < 3000
    text = LARGE_TEXTS[2][:200]
    assert collect_bitmaps(*server.stream_glyphs("plain", text)) == compute_expected_bitmaps(text)
    stalled_stream.cancel()
    server.wait_for_metric("calls_in_progress", 0)


def test_call_and_stream_limits_reject_until_slots_are_released(single_stream_server):
    server = single_stream_server
    # Failed calls release their slots too.
    for _ in range(3):
        assert server.start_call("missing", "永").code() == StatusCode.NOT_FOUND
        assert server.start_call("slow", LARGE_TEXTS[0], timeout=0.05).code() == StatusCode.DEADLINE_EXCEEDED
        assert server.stream_glyphs("missing", "永").code() == StatusCode.NOT_FOUND
        server.wait_for_metric("calls_in_progress", 0)
    active_calls = [
        server.start_call("slow", LARGE_TEXTS[0]),
        server.start_call("slow", LARGE_TEXTS[1]),
        server.stream_glyphs("slow", get_gbk()),
    ]
    server.wait_for_metric("calls_in_progress", 3)
    assert server.start_call("plain", "永").code() == StatusCode.RESOURCE_EXHAUSTED
    assert server.stream_glyphs("plain", "永").code() == StatusCode.RESOURCE_EXHAUSTED
    assert server.is_serving()
    for call in active_calls:
        call.cancel()
    server.wait_for_metric("calls_in_progress", 0)
    responses = server.generate_glyphs("plain", "永"), *server.stream_glyphs("plain", "永")
    assert collect_bitmaps(*responses) == compute_expected_bitmaps("永永")


def test_sigterm_drains_calls_in_progress(start_server, repository):
    server = start_server(repository, "--workers", 1)
    unary_call = server.start_call("slow", LARGE_TEXTS[0][:100])
    stream = server.stream_glyphs("slow", LARGE_TEXTS[1][:200])
    first_response = next(stream)
    server.process.send_signal(signal.SIGTERM)
    wait_until(lambda: server.start_call("plain", "永").code() == StatusCode.UNAVAILABLE)
    assert collect_bitmaps(unary_call.result()) == compute_expected_bitmaps(LARGE_TEXTS[0][:100])
    assert collect_bitmaps(first_response, *stream) == compute_expected_bitmaps(LARGE_TEXTS[1][:200])
    assert server.process.wait(60) == 0
    assert {entry["level"] for entry in server.read_logs()} == {"info"}


def test_second_signal_aborts_drain(start_server, repository):
    server = start_server(repository, "--drain-s", 600)
    stream = server.stream_glyphs("slow", get_gb18030_2000(), encoding=pb.ENCODING_COVERAGE)
    next(stream)
    server.process.send_signal(signal.SIGINT)
    wait_until(lambda: any("Draining" in entry["message"] for entry in server.read_logs()))
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(60) == 0
    with pytest.raises(grpc.RpcError):
        list(stream)
