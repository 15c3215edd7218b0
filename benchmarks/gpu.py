"""Train a style, serve it through each available GPU backend, and compare the glyphs with the CPU's: make gpu-check"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
import numpy as np
import onnxruntime
import torch

from deploy.loopback import HOST, find_free_ports, run_server
from glyphfill import Client
from glyphfill.charsets import get_gb2312, get_gb18030_2000
from glyphfill.errors import GlyphfillError
from glyphfill.inference.providers import CPU, CUDA, TENSORRT, Provider, create_session, diagnose_provider
from glyphfill.inference.tensor_spec import COVERAGE_OUTPUT, RIGID_INPUT, SOURCE_INPUT
from glyphfill.raster.canvas import Coverage, to_ink
from glyphfill.samples import open_input
from glyphfill.styles.repository import Repository
from glyphfill.styles.style import Style
from glyphfill_training.train import train_style
from glyphfill_training.validation import compute_overlap

ROOT = Path(__file__).resolve().parent.parent
COMPARED_CHARACTERS = get_gb2312()[::27] + "Aa1あ。"
# Mean intersection over union with the CPU's glyphs. Nearly all of the difference is the rounding of int8.
MIN_OVERLAP = 0.97
BATCH_SIZE = 64

type ServerFactory = Callable[[], AbstractContextManager[str]]


@dataclass(frozen=True)
class Measurement:
    coverage: Coverage
    glyphs_per_s: float
    single_glyph_ms: float


def train_demo_style(repository: Path) -> Style:
    samples, step_times = open_input(ROOT / "demo/sample.ttf").samples, []
    start_time = time.perf_counter()
    trained_style = train_style(samples, on_step=lambda: step_times.append(time.perf_counter()))
    print(
        f"Trained on {torch.cuda.get_device_name()} in {time.perf_counter() - start_time:.1f} s, "
        f"of which the {len(step_times)} steps took {step_times[-1] - step_times[0]:.1f} s: "
        f"{trained_style.manifest.validation}"
    )
    return trained_style.publish_style(Repository(repository), "check")


@contextmanager
def run_service(repository: Path, *flags: str, hide_gpu: bool = False) -> Iterator[str]:
    port, metrics_port = find_free_ports(2)
    command = [sys.executable, "-m", "glyphfill_cli", "serve", "--repository", repository, "--cache-mb", 0, *flags]
    options = ["--port", port, "--metrics-port", metrics_port, "--log-level", "error"]
    environment = os.environ | ({"CUDA_VISIBLE_DEVICES": ""} if hide_gpu else {})
    with run_server([*command, *options], port, env=environment) as address:
        yield address


@contextmanager
def run_service_on_triton(repository: Path, provider: str) -> Iterator[str]:
    """Triton is NVIDIA's container, at the version that the Compose file names."""
    (image,) = re.findall(r"nvcr\.io/\S+", (ROOT / "deploy/compose.gpu.yaml").read_text("utf-8"))
    (port,) = find_free_ports(1)
    subprocess.run(["docker", "pull", "--quiet", image], check=True)
    docker_command = [
        "docker",
        "run",
        "--rm",
        "--gpus=1",
        f"--publish={HOST}:{port}:8001",
        f"--volume={repository}:/styles:ro",
    ]
    triton_command = ["tritonserver", "--model-repository=/styles", "--model-control-mode=explicit"]
    with (
        run_server([*docker_command, image, *triton_command], port, stdout=subprocess.DEVNULL) as triton_address,
        run_service(repository, "--triton", triton_address, "--gpu-provider", provider) as address,
    ):
        yield address


def diagnose_docker() -> str | None:
    if not shutil.which("docker") or subprocess.run(["docker", "info"], capture_output=True).returncode:
        return "no Docker engine"
    return None if shutil.which("nvidia-ctk") else "no NVIDIA Container Toolkit"


def measure_service(create_server: ServerFactory, style: Style, glyph_count: int) -> Measurement:
    with create_server() as address, Client(address, retry_s=60) as client:
        coverage = np.stack([glyph.coverage for glyph in client.stream(style.name, COMPARED_CHARACTERS)])
        start_time = time.perf_counter()
        streamed_count = sum(1 for _ in client.stream(style.name, get_gb18030_2000()[:glyph_count]))
        glyphs_per_s = streamed_count / (time.perf_counter() - start_time)
        call_times = [time.perf_counter()]
        for character in get_gb2312()[:100]:
            client.generate(style.name, character)
            call_times.append(time.perf_counter())
    return Measurement(coverage, glyphs_per_s, 1000 * float(np.median(np.diff(call_times))))


def run_graph(style: Style, provider: Provider, repeat_count: int = 1) -> tuple[Coverage, float]:
    """Run the GPU graph without the service. Return its output for `COMPARED_CHARACTERS`, and its glyphs per second."""
    session = create_session(style.read_model(gpu=True), onnxruntime.SessionOptions(), [provider])
    sources = [style.render_source_glyph(character) for character in COMPARED_CHARACTERS]
    inputs = {
        SOURCE_INPUT: np.stack([source.coverage for source in sources]),
        RIGID_INPUT: np.uint8([[source.rigid] for source in sources]),
    }
    batches = [
        {name: array[start : start + BATCH_SIZE] for name, array in inputs.items()}
        for start in range(0, len(sources), BATCH_SIZE)
    ]
    coverage = np.concatenate([session.run([COVERAGE_OUTPUT], batch)[0] for batch in batches])
    session.run(None, batches[0])
    start_time = time.perf_counter()
    for _ in range(repeat_count):
        session.run(None, batches[0])
    return coverage, repeat_count * BATCH_SIZE / (time.perf_counter() - start_time)


def check_backends(style: Style, backends: dict[str, tuple[str | None, ServerFactory]]) -> bool:
    """`backends` maps each name to a skip reason and a server factory. Return whether all that ran passed."""
    reference, _ = run_graph(style, CPU)
    print(f"The GPU graph alone, on CUDA, in batches of {BATCH_SIZE}: {run_graph(style, CUDA, 200)[1]:,.0f} glyphs/s")
    cpu_result = measure_service(partial(run_service, style.directory.parents[1], hide_gpu=True), style, 4096)
    print(f"\n{'Through gRPC':20} {'Glyphs/s':>9} {'One glyph':>10} {'Overlap with the CPU':>21}")
    print(f"{'Embedded, CPU':20} {cpu_result.glyphs_per_s:9,.0f} {cpu_result.single_glyph_ms:7.1f} ms")
    all_passed = True
    for name, (skip_reason, create_server) in backends.items():
        if skip_reason:
            print(f"{name:20} not run: {skip_reason}")
            continue
        try:
            result = measure_service(create_server, style, len(get_gb18030_2000()))
        except (GlyphfillError, OSError, subprocess.CalledProcessError) as error:
            print(f"{name:20} FAILED: {error}")
            all_passed = False
            continue
        overlap = compute_overlap(to_ink(result.coverage), to_ink(cpu_result.coverage))
        # A backend that fell back to the CPU graph would match the CPU's glyphs best of all.
        ran_gpu_graph = compute_overlap(to_ink(result.coverage), to_ink(reference)) > overlap
        status = "FAILED: not the GPU graph" if not ran_gpu_graph else "ok" if overlap >= MIN_OVERLAP else "FAILED"
        print(f"{name:20} {result.glyphs_per_s:9,.0f} {result.single_glyph_ms:7.1f} ms {overlap:21.3f}  {status}")
        all_passed &= status == "ok"
    return all_passed


@click.command(help=__doc__)
def main() -> None:
    if cause := diagnose_provider(CUDA) or (None if torch.cuda.is_available() else "PyTorch finds no CUDA device"):
        sys.exit(f"CUDA cannot run here: {cause}.")
    with tempfile.TemporaryDirectory() as directory:
        repository = Path(directory)
        backends = {
            "Embedded, CUDA": (None, partial(run_service, repository)),
            "Embedded, TensorRT": (
                diagnose_provider(TENSORRT),
                partial(run_service, repository, "--gpu-provider", "tensorrt"),
            ),
            "Triton, CUDA": (diagnose_docker(), partial(run_service_on_triton, repository, "cuda")),
            "Triton, TensorRT": (diagnose_docker(), partial(run_service_on_triton, repository, "tensorrt")),
        }
        sys.exit(0 if check_backends(train_demo_style(repository), backends) else 1)


if __name__ == "__main__":
    main()
