"""Time and peak memory of every feature, on a small input and on one ten times the size.

    python -m benchmarks.features [--font FONT] [cli|python|grpc ...]

A command's time includes its start-up. Python and gRPC calls are timed without their set-up, each in a new process.
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, nullcontext
from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks.processes import GLYPHFILL_COMMAND, measure_command
from benchmarks.scan_speed import photograph_sheet
from glyphfill import Client
from glyphfill.building import plan_job
from glyphfill.charsets import get_gb2312
from glyphfill.proof import write_proof
from glyphfill.samples import open_input
from glyphfill.styles.vectorization import VectorizationParameters, vectorize_glyphs
from glyphfill_service.local import LocalGlyphs
from tests.service.server_process import ServerProcess, read_peak_memory_mb

# From Debian's fonts-cwtex-fs. Nothing was tuned on it.
DEFAULT_FONT = Path("/usr/share/fonts/truetype/cwtex/cwfs.ttf")
SAMPLE_COUNT, GLYPH_COUNT, STEP_COUNT = 100, 300, 20
REPOSITORY = Path("styles")


def prepare_inputs(font: Path) -> None:
    """Write the inputs, at both scales, to the working directory."""
    samples = open_input(font, have_rights=True).samples
    photograph_sheet(Path("photos-1"), Path())
    Path("photos-10").mkdir()
    subprocess.run([*GLYPHFILL_COMMAND, "corpus", "write", font, "-o", "writer.hcl"], check=True, capture_output=True)
    for scale in (1, 10):
        Path(f"list-{scale}.txt").write_text(get_gb2312()[: GLYPH_COUNT * scale], "utf-8")
        Path(f"images-{scale}").mkdir()
        for character, glyph in zip(samples.characters[: SAMPLE_COUNT * scale], samples.glyphs, strict=False):
            Image.fromarray(255 - glyph).save(f"images-{scale}/{character}.png")
        Path(f"corpus-{scale}").mkdir()
        for index in range(100 * scale):
            os.link("writer.hcl", f"corpus-{scale}/hh{index:04}.hcl")
    for index, photo in enumerate(sorted(Path("photos-1").iterdir()) * 10):
        shutil.copy(photo, f"photos-10/{index}.jpg")
    shutil.copytree(Path(__file__).parent.parent / "model_repository", REPOSITORY)


def build_commands(scale: int, server: str | None) -> dict[str, list]:
    charset_options, corpus = ["--charset", f"list-{scale}.txt"], f"corpus-{scale}"
    build_arguments = ["build", "--style", "demo", "--server", server, *charset_options, "--into", "images-1", "-o"]
    return {
        "`suggest`, 100 characters": ["suggest", "--count", 100 * scale],
        "`sheet`, 100 characters": ["sheet", "--count", 100 * scale, "-o", f"sheet-{scale}.pdf"],
        "`scan`, 2 photos": ["scan", f"photos-{scale}", "-o", f"scanned-{scale}"],
        f"`train`, {SAMPLE_COUNT} images, {STEP_COUNT} steps": [
            *("train", f"images-{scale}", "--style", "a", "--repository", "trained", "--steps", STEP_COUNT)
        ],
        **{
            f"`build`, {GLYPH_COUNT} glyphs, {suffix.upper()}": [*build_arguments, f"font-{scale}.{suffix}"]
            for suffix in ("ttf", "otf", "woff2", "ufo")
        },
        "`corpus index`, 100 files": ["corpus", "index", corpus],
        "`corpus samples`, 100 files": ["corpus", "samples", corpus, "-c", "永"],
    }


# Each `prepare_*` function below does the set-up, and returns the call to time.


def prepare_image_reading(scale, _):
    return lambda: open_input(Path(f"images-{scale}")).samples


def prepare_font_reading(scale, _):
    plan_job(Path("read.ttf"), f"list-{scale}.txt", proof=False).run(LocalGlyphs(REPOSITORY), "demo")
    return lambda: open_input(Path("read.ttf"))


def prepare_training(scale, _):
    from glyphfill_training.recipe import Recipe
    from glyphfill_training.train import train_style

    samples = open_input(Path("images-1")).samples
    return partial(train_style, samples, Recipe(steps=STEP_COUNT * scale))


def prepare_generation(scale, server):
    generator = Client(server) if server else LocalGlyphs(REPOSITORY)
    return lambda: list(generator.stream("demo", get_gb2312()[: GLYPH_COUNT * scale]))


def prepare_tracing(scale, _):
    glyphs = prepare_generation(1, None)() * scale
    parameters = VectorizationParameters.from_metadata(LocalGlyphs(REPOSITORY).describe("demo"))
    return lambda: list(vectorize_glyphs(parameters, glyphs))


def prepare_proof(scale, _):
    job = plan_job(Path("proofed.ttf"), f"list-{scale}.txt", proof=False)
    report = job.run(LocalGlyphs(REPOSITORY), "demo")
    return partial(write_proof, Path("proof.html"), report.font, report.review, job.charset)


CALL_FACTORIES = {
    f"Read {SAMPLE_COUNT} images": prepare_image_reading,
    f"Read a generated font of {GLYPH_COUNT}": prepare_font_reading,
    f"Train {STEP_COUNT} steps and export": prepare_training,
    f"Generate {GLYPH_COUNT} glyphs": prepare_generation,
    f"Trace {GLYPH_COUNT} glyphs on one core": prepare_tracing,
    f"Write the proof of {GLYPH_COUNT}": prepare_proof,
}


def _measure_call(prepare_call, scale, server):
    call, start_time = prepare_call(scale, server), time.perf_counter()
    call()
    return time.perf_counter() - start_time, read_peak_memory_mb(os.getpid())


def time_call(prepare_call, scale, server=None):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(_measure_call, prepare_call, scale, server).result()


def time_command(arguments):
    return measure_command([*GLYPHFILL_COMMAND, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def print_row(interface, name, *runs):
    cells = " | ".join(f"{seconds:.2f} s, {megabytes:,.0f} MB" for seconds, megabytes in runs)
    print(f"| {interface} | {name} | {cells} |", flush=True)


def run_benchmarks(interfaces):
    print("| Interface | Feature | Stated input size | 10 times the input size |\n|---|---|---|---|")
    if "cli" in interfaces:
        print_row("Command", "`--help`", time_command(["--help"]))
        for name in build_commands(1, None):
            runs = []
            for scale in (1, 10):
                with ServerProcess(REPOSITORY) if "build" in name else nullcontext() as server:
                    runs.append(time_command(build_commands(scale, server and server.address)[name]))
            print_row("Command", name, *runs)
    if "python" in interfaces:
        for name, prepare_call in CALL_FACTORIES.items():
            print_row("Python", name, *(time_call(prepare_call, scale) for scale in (1, 10)))
    if "grpc" in interfaces:
        start_time = time.perf_counter()
        with ServerProcess(REPOSITORY, "--cache-mb", 0) as server:
            server.generate_glyphs("demo", "永")
            print_row(
                "gRPC",
                "From `serve` to the first glyph",
                (time.perf_counter() - start_time, server.get_peak_memory_mb()),
            )
            print_row(
                "gRPC",
                f"Stream {GLYPH_COUNT} glyphs",
                *(time_call(prepare_generation, scale, server.address) for scale in (1, 10)),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("interfaces", nargs="*", default=["cli", "python", "grpc"])
    parser.add_argument("--font", type=Path, default=DEFAULT_FONT, help="a font of at least 1,000 hanzi")
    options = parser.parse_args()
    font = options.font.resolve()
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        os.environ.update(XDG_CACHE_HOME=directory, XDG_DATA_HOME=directory)
        prepare_inputs(font)
        run_benchmarks(options.interfaces)


if __name__ == "__main__":
    main()
