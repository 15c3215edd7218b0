"""Load generators for a server, or for the baseline: an ONNX Runtime session without the service."""

import contextlib
import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import onnxruntime
import psutil
from grpc import StatusCode

from glyphfill.charsets import get_gb18030_2000
from glyphfill.inference.tensor_spec import RIGID_INPUT, SOURCE_INPUT
from glyphfill.v1 import glyph_service_pb2 as pb

CORE_COUNT = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class LoadResult:
    glyphs_per_s: float
    latencies_ms: list
    # By this process and its descendants. A value far below `CORE_COUNT` suggests contention with other processes.
    cores_used: float

    def compute_percentile(self, percent):
        return float(np.percentile(self.latencies_ms, percent))


def get_cpu_seconds():
    total = time.process_time()
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:2])
    return total


def run_closed_loop(call, client_count, duration_s, pause_s=0):
    """Each client repeats `call`, which returns its glyph count. Calls that start within `duration_s` complete."""

    def run_client(_):
        glyph_count, latencies = 0, []
        while (call_start_time := time.perf_counter()) < start_time + duration_s:
            glyph_count += call()
            latencies.append((time.perf_counter() - call_start_time) * 1000)
            if pause_s:
                time.sleep(pause_s)
        return glyph_count, latencies

    start_cpu_s, start_time = get_cpu_seconds(), time.perf_counter()
    with ThreadPoolExecutor(client_count) as executor:
        glyph_counts, latencies = zip(*executor.map(run_client, range(client_count)), strict=True)
    elapsed = time.perf_counter() - start_time
    return LoadResult(
        sum(glyph_counts) / elapsed, list(itertools.chain(*latencies)), (get_cpu_seconds() - start_cpu_s) / elapsed
    )


def generate_requests(style, request_size, characters=None):
    """Cycle through `characters`, by default GB 18030-2000, so that no two concurrent calls request one glyph."""
    code_points = list(map(ord, characters or get_gb18030_2000()))
    starts = range(0, len(code_points) - request_size + 1, request_size)
    return itertools.cycle(
        [pb.GenerateGlyphsRequest(style=style, codepoints=code_points[i : i + request_size]) for i in starts]
    )


def create_service_call(server, requests):
    return lambda: len(server.stub.GenerateGlyphs(next(requests)).glyphs)


def run_overload(server, requests, calls_per_s, duration_s):
    """Fill the queue, then start `calls_per_s` calls per second in an open loop. Latencies are of rejected calls."""
    calls, rejection_latencies_ms = [], []

    def start_call():
        def record_rejection(call):
            if call.code() == StatusCode.RESOURCE_EXHAUSTED:
                rejection_latencies_ms.append((time.perf_counter() - call_start_time) * 1000)

        call_start_time = time.perf_counter()
        calls.append(server.stub.GenerateGlyphs.future(next(requests)))
        calls[-1].add_done_callback(record_rejection)

    while not rejection_latencies_ms:
        start_call()
        time.sleep(0.005)
    # Counting responses is too coarse for a few seconds. No admitted call fails, so every generated glyph is served.
    initial_count = server.fetch_metric("drawn_glyphs_total")
    start_cpu_s, start_time = get_cpu_seconds(), time.perf_counter()
    for call_number in range(1, round(calls_per_s * duration_s) + 1):
        start_call()
        time.sleep(max(0, start_time + call_number / calls_per_s - time.perf_counter()))
    generated_count = server.fetch_metric("drawn_glyphs_total") - initial_count
    elapsed = time.perf_counter() - start_time
    result = LoadResult(generated_count / elapsed, rejection_latencies_ms, (get_cpu_seconds() - start_cpu_s) / elapsed)
    if unexpected := {call.code() for call in calls if call.done()} - {StatusCode.OK, StatusCode.RESOURCE_EXHAUSTED}:
        raise RuntimeError(f"Calls ended with {unexpected}, expected OK or RESOURCE_EXHAUSTED")
    for call in calls:
        call.cancel()
    return result


def create_baseline_session(model_path, thread_count):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count
    return onnxruntime.InferenceSession(model_path, options, ["CPUExecutionProvider"])


def create_inference_call(session, source_glyphs):
    """Return a call that runs only the graph, on the rasterized `source_glyphs`."""
    inputs = {SOURCE_INPUT: source_glyphs, RIGID_INPUT: np.zeros((len(source_glyphs), 1), np.uint8)}
    session.run(None, inputs)
    return lambda: len(session.run(None, inputs)[0])


def find_fastest_baseline(model_path, source_glyphs, batch_sizes, duration_s):
    """Return the fastest (call, client count), of all cores on one batch and one batch per core."""
    trials = []
    for thread_count, client_count in ((CORE_COUNT, 1), (1, CORE_COUNT)):
        session = create_baseline_session(model_path, thread_count)
        for batch_size in batch_sizes:
            call = create_inference_call(session, source_glyphs[:batch_size])
            trials.append((run_closed_loop(call, client_count, duration_s).glyphs_per_s, call, client_count))
    return max(trials, key=lambda trial: trial[0])[1:]
