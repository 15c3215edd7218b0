"""`glyphfill serve` as a subprocess, for the tests and the load benchmark."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import grpc
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from glyphfill.rpc.channels import get_channel_options
from glyphfill.v1 import glyph_service_pb2 as pb
from glyphfill.v1.glyph_service_pb2_grpc import GlyphServiceStub

SERVE_COMMAND = [sys.executable, "-m", "glyphfill_cli", "serve"]


def wait_until(condition, timeout_s=120):
    """Poll `condition`, and return its first truthy value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"condition is still false after timeout_s={timeout_s}")
        time.sleep(0.02)
    return value


def read_peak_memory_mb(pid):
    """Linux only."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) * 1024 / 1e6


class ServerProcess:
    """Listens on free loopback ports, unless `flags` specify others. The constructor waits until it listens."""

    def __init__(self, repository, *flags, variables=None):
        self._directory = tempfile.TemporaryDirectory()
        self._log_path = Path(self._directory.name, "log")
        command = [*SERVE_COMMAND, "--repository", repository, "--port", 0, "--metrics-port", 0, *flags]
        with self._log_path.open("wb") as log:
            self.process = subprocess.Popen(list(map(str, command)), stderr=log, env=os.environ | (variables or {}))
        try:
            self.ports = wait_until(self._read_ports)
        except BaseException:
            self.process.kill()
            raise
        self.address = f"127.0.0.1:{self.ports['grpc']}"
        self.channel = grpc.insecure_channel(self.address, get_channel_options(self.address))
        self.stub = GlyphServiceStub(self.channel)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.channel.close()
        self.process.kill()
        self.process.wait()
        self._directory.cleanup()

    def generate_glyphs(self, style, text, **fields):
        return self.start_call(style, text, **fields).result()

    def start_call(self, style, text, timeout=120, metadata=(), **fields):
        """Return the future of a `GenerateGlyphs` call."""
        request = pb.GenerateGlyphsRequest(style=style, codepoints=map(ord, text), **fields)
        return self.stub.GenerateGlyphs.future(request, timeout=timeout, metadata=metadata)

    def stream_glyphs(self, style, text, **fields):
        return self.stub.StreamGlyphs(pb.StreamGlyphsRequest(style=style, codepoints=map(ord, text), **fields))

    def is_serving(self, service=""):
        response = health_pb2_grpc.HealthStub(self.channel).Check(health_pb2.HealthCheckRequest(service=service))
        return response.status == health_pb2.HealthCheckResponse.SERVING

    def read_logs(self):
        return [json.loads(line) for line in self._log_path.read_text().split("\n")[:-1] if line.startswith("{")]

    def fetch_metrics_text(self):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.ports['metrics']}/metrics") as response:
            return response.read().decode()

    def fetch_metric(self, name, **labels):
        """Return the sum of the series of metric `name` that have `labels`."""
        samples = (
            sample for family in text_string_to_metric_families(self.fetch_metrics_text()) for sample in family.samples
        )
        return sum(s.value for s in samples if s.name == f"glyphfill_{name}" and labels.items() <= s.labels.items())

    def wait_for_metric(self, name, expected, **labels):
        wait_until(lambda: self.fetch_metric(name, **labels) == expected)

    def get_memory_mb(self):
        return psutil.Process(self.process.pid).memory_info().rss / 1e6

    def get_peak_memory_mb(self):
        return read_peak_memory_mb(self.process.pid)

    def _read_ports(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"The server did not start:\n{self._log_path.read_text()}")
        return next((entry["ports"] for entry in self.read_logs() if "ports" in entry), None)
