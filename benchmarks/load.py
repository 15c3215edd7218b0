"""The service under load, compared with ONNX Runtime alone: python -m benchmarks.load [SCENARIO...]"""

import argparse
import contextlib
import multiprocessing
import random
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.load_generator import (
    CORE_COUNT,
    create_baseline_session,
    create_inference_call,
    create_service_call,
    find_fastest_baseline,
    generate_requests,
    run_closed_loop,
    run_overload,
)
from deploy.triton import LocalTriton
from glyphfill.charsets import get_gb2312, get_gb18030_2000
from glyphfill.files import stage_output
from glyphfill.styles.repository import Repository
from glyphfill.v1 import glyph_service_pb2 as pb
from tests.service import toy_styles
from tests.service.server_process import ServerProcess, wait_until

ROOT = Path(__file__).parent.parent
FCN8S_MODEL_PATH = ROOT / ".cache/fcn8s.onnx"
# (client count, glyphs per request)
LOADS = ((1, 1), (8, 1), (32, 1), (1, 32), (8, 32), (1, 1024), (2, 1024))
# Values of --triton-instances and --batch-size.
TRITON_VARIANTS = ((1, 24), (1, 8), (2, 12), (3, 16), (3, 24))


def export_fcn8s():
    """Export it untrained, since speed does not depend on the weights."""
    from glyphfill_training.export import to_onnx
    from glyphfill_training.networks.fcn8s import Fcn8s, Fcn8sInferenceModel

    with stage_output(FCN8S_MODEL_PATH) as path:
        path.write_bytes(to_onnx(Fcn8sInferenceModel(Fcn8s())))


def print_row(name, result, note=""):
    latencies = f"{result.compute_percentile(50):9.2f} {result.compute_percentile(99):9.2f}"
    print(f"{name:36} {result.glyphs_per_s:9,.0f} {latencies} {result.cores_used:6.2f}  {note}", flush=True)


class Benchmark:
    """Each `measure_*` method runs one scenario and prints its rows."""

    def __init__(self, repository, style_name, duration_s, soak_minutes, server_flags):
        self._repository, self._style_name, self._server_flags = repository, style_name, server_flags
        self._duration_s, self._soak_s = duration_s, soak_minutes * 60
        self._style = Repository(repository).open_style(style_name)
        self._source_glyphs = np.array([self._style.render_source_glyph(c).coverage for c in get_gb2312()[::200]])
        self._fastest_baseline = self._fcn8s_glyphs_per_s = None

    def measure_fcn8s(self):
        if not FCN8S_MODEL_PATH.exists():
            # In a subprocess, so that PyTorch starts no threads in this process.
            exporter = multiprocessing.get_context("spawn").Process(target=export_fcn8s)
            exporter.start()
            exporter.join()
        call, client_count = find_fastest_baseline(FCN8S_MODEL_PATH, self._source_glyphs, (8, 32), 1)
        result = run_closed_loop(call, client_count, self._duration_s)
        self._fcn8s_glyphs_per_s = result.glyphs_per_s
        print_row("FCN-8s session", result)

    def measure_embedded_backend(self):
        with self._run_server("--cache-mb", 0) as server:
            self._sweep_loads("embedded", server)

    def measure_triton_backend(self):
        with self._run_server_with_triton("--cache-mb", 0) as server:
            self._sweep_loads("triton", server)

    def measure_triton_variants(self):
        """Measure bulk throughput, and the latency of one glyph during a stream, for each of `TRITON_VARIANTS`."""
        for instance_count, batch_size in TRITON_VARIANTS:
            flags = ("--cache-mb", 0, "--triton-instances", instance_count, "--batch-size", batch_size)
            with self._run_server_with_triton(*flags) as server:
                baseline_before = self._measure_baseline().glyphs_per_s
                result = self._measure_load(server, 2, 1024)
                fraction = result.glyphs_per_s / max(baseline_before, self._measure_baseline().glyphs_per_s)
                print_row(f"{instance_count} instances, batches of {batch_size}", result, f"{fraction:.0%} of baseline")
                print_row("  one glyph during a stream", self._measure_during_stream(server))

    def measure_overload(self):
        """Offer ten times the capacity, in requests of 32 glyphs and of 1,024."""
        for request_size in (32, 1024):
            with self._run_server("--cache-mb", 0) as server:
                capacity = self._measure_load(server, 8, 32)
                print_row("capacity, 8 x 32", capacity)
                requests = generate_requests(self._style_name, request_size)
                result = run_overload(server, requests, 10 * capacity.glyphs_per_s / request_size, 2 * self._duration_s)
                note = f"{result.glyphs_per_s / capacity.glyphs_per_s:.0%}; peak {server.get_peak_memory_mb():.0f} MB"
                print_row(f"10x load of {request_size:,}, rejections", result, note)

    def measure_cache_hits(self):
        characters = get_gb2312()[:2048]
        with self._run_server() as server:
            list(server.stream_glyphs(self._style_name, characters))
            for client_count, request_size in ((32, 1), (4, 32), (4, 1024)):
                result = self._measure_load(server, client_count, request_size, characters)
                print_row(f"cached, {client_count} x {request_size:,}", result)

    def measure_without_network(self):
        """Measure one process's throughput when inference takes no time, which approximates a GPU backend."""
        toy_styles.publish_toy_style(self._repository, "no-network")
        with self._run_server("--cache-mb", 0, "--batch-size", 64) as server:
            server.generate_glyphs("no-network", "永")
            call = create_service_call(server, generate_requests("no-network", 1024))
            print_row("no network, 2 x 1,024", run_closed_loop(call, 2, self._duration_s))

    def measure_startup(self):
        durations_s = []
        for _ in range(3):
            start_time = time.perf_counter()
            with ServerProcess(self._repository, *self._server_flags) as server:
                wait_until(server.is_serving)
                ready_s = time.perf_counter() - start_time
                server.generate_glyphs(self._style_name, "永")
                durations_s.append((ready_s, time.perf_counter() - start_time))
        print("ready in {:.2f} s, first glyph at {:.2f} s".format(*np.median(durations_s, axis=0)), flush=True)

    def measure_soak(self):
        """Request under 200 glyphs per second in every encoding, with cancelled and failing calls, and the cache on."""
        rng = random.Random(0)

        def send_requests():
            text = rng.choices(get_gb18030_2000(), k=rng.choice([1, 8, 40]))
            encoding = rng.choice(pb.Encoding.values())
            server.start_call("missing", text).code()
            cancelled_stream = server.stream_glyphs(self._style_name, text[:2], encoding=encoding)
            glyphs = server.generate_glyphs(self._style_name, text, encoding=encoding).glyphs
            cancelled_stream.cancel()
            return len(glyphs)

        with self._run_server() as server:
            for interval_number in range(1, 11):
                result = run_closed_loop(send_requests, 1, self._soak_s / 10, pause_s=0.08)
                note = f"{server.get_memory_mb():.0f} MB, cache {server.fetch_metric('cache_bytes') / 1e6:.0f} MB"
                print_row(f"soak, interval {interval_number} of 10", result, note)

    @contextlib.contextmanager
    def _run_server(self, *flags):
        with ServerProcess(self._repository, *flags, *self._server_flags) as server:
            server.generate_glyphs(self._style_name, get_gb2312()[-64:])
            yield server

    @contextlib.contextmanager
    def _run_server_with_triton(self, *flags):
        with LocalTriton(self._repository) as triton, self._run_server(*flags, "--triton", triton.address) as server:
            yield server

    def _measure_baseline(self):
        if not self._fastest_baseline:
            model_path = self._style.model_path
            self._fastest_baseline = find_fastest_baseline(model_path, self._source_glyphs, (1, 4, 8, 32), 0.4)
        return run_closed_loop(*self._fastest_baseline, self._duration_s)

    def _measure_load(self, server, client_count, request_size, characters=None):
        call = create_service_call(server, generate_requests(self._style_name, request_size, characters))
        return run_closed_loop(call, client_count, self._duration_s)

    def _sweep_loads(self, backend, server):
        baseline_before = self._measure_baseline()
        results = {load: self._measure_load(server, *load) for load in LOADS}
        baseline = max(baseline_before, self._measure_baseline(), key=lambda result: result.glyphs_per_s)
        print_row("baseline", baseline)
        for (client_count, request_size), result in results.items():
            note = f"{result.glyphs_per_s / baseline.glyphs_per_s:.0%} of baseline"
            if self._fcn8s_glyphs_per_s:
                note += f", {result.glyphs_per_s / self._fcn8s_glyphs_per_s:.1f}x FCN-8s"
            print_row(f"{backend}, {client_count} x {request_size:,}", result, note)

        # With `pause_s`, every thread is idle before each call.
        service_call = create_service_call(server, generate_requests(self._style_name, 1))
        baseline_call = create_inference_call(
            create_baseline_session(self._style.model_path, CORE_COUNT), self._source_glyphs[:1]
        )
        print_row("baseline, one glyph", run_closed_loop(baseline_call, 1, self._duration_s / 2, pause_s=0.01))
        del baseline_call
        idle_result = run_closed_loop(service_call, 1, self._duration_s / 2, pause_s=0.01)
        print_row(f"{backend}, one glyph when idle", idle_result)

        print_row(f"{backend}, one glyph during a stream", self._measure_during_stream(server))
        print(f"{backend}: peak {server.get_peak_memory_mb():.0f} MB", flush=True)

    def _measure_during_stream(self, server):
        stream = server.stream_glyphs(self._style_name, get_gb18030_2000()[::-1])
        with ThreadPoolExecutor() as executor:
            executor.submit(lambda: sum(1 for _ in stream))
            call = create_service_call(server, generate_requests(self._style_name, 1))
            result = run_closed_loop(call, 1, 2 * self._duration_s, pause_s=0.005)
            stream.cancel()
        return result


# `fcn8s` is first because `embedded` and `triton` report their throughput relative to it.
SCENARIOS = {
    "fcn8s": Benchmark.measure_fcn8s,
    "embedded": Benchmark.measure_embedded_backend,
    "triton": Benchmark.measure_triton_backend,
    "triton_variants": Benchmark.measure_triton_variants,
    "overload": Benchmark.measure_overload,
    "cached": Benchmark.measure_cache_hits,
    "ceiling": Benchmark.measure_without_network,
    "start": Benchmark.measure_startup,
    "soak": Benchmark.measure_soak,
}
DEFAULT_SCENARIOS = [name for name in SCENARIOS if name not in ("triton_variants", "soak")]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other flags are passed to `glyphfill serve`. Write them as --flag=value."
    )
    parser.add_argument(
        "scenarios",
        nargs="*",
        choices=SCENARIOS,
        metavar="SCENARIO",
        help=f"any of %(choices)s; by default {', '.join(DEFAULT_SCENARIOS)}",
    )
    parser.add_argument("--repository", type=Path, default=ROOT / "model_repository")
    parser.add_argument("--style", default="demo")
    parser.add_argument("--seconds", type=float, default=3, help="the duration of each measurement")
    parser.add_argument("--soak-minutes", type=float, default=10)
    options, server_flags = parser.parse_known_args()

    print(f"{'clients x glyphs':36} {'glyphs/s':>9} {'p50 ms':>9} {'p99 ms':>9} {'cores':>6}")
    with tempfile.TemporaryDirectory() as repository:
        shutil.copytree(options.repository / options.style, Path(repository, options.style))
        benchmark = Benchmark(Path(repository), options.style, options.seconds, options.soak_minutes, server_flags)
        for name in options.scenarios or DEFAULT_SCENARIOS:
            SCENARIOS[name](benchmark)


if __name__ == "__main__":
    main()
