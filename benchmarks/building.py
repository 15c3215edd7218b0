"""Time and memory for `glyphfill build` to write a whole character set, and for Chromium to open its proof.

    python -m benchmarks.building [--repository DIR] [--style NAME] [--charset NAME] [-o FONT]

The service runs on the same machine. Memory is the peak sum of the resident sets of the service, the command and
its workers.
"""

import argparse
import os
import resource
import shutil
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.processes import GLYPHFILL_COMMAND, measure_command
from tests.service.server_process import ServerProcess

_WAIT_FOR_PAINT_SCRIPT = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def measure_build(repository: Path, style: str, charset: str, output: Path) -> None:
    with ServerProcess(repository) as server:
        options = ["--server", server.address, "--style", style, "--charset", charset, "-o", str(output)]
        wall_s, peak_mb = measure_command([*GLYPHFILL_COMMAND, "build", *options])
    # On a loaded machine, the CPU time shows how much of the cores the build received.
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(f"build {wall_s:.1f} s, CPU {usage.ru_utime + usage.ru_stime:.1f} s, peak {peak_mb:.0f} MB")
    print(f"font {sum(path.stat().st_size for path in (output, *output.rglob('*'))) / 1e6:.1f} MB")


def measure_proof(proof_path: Path) -> None:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        page = browser.new_page()
        actions = {
            "open": lambda: (page.goto(proof_path.as_uri()), page.wait_for_selector(".tile")),
            "tint": lambda: page.dispatch_event("#tint", "click"),
            "type": lambda: page.fill("#typed", "天地玄黄宇宙洪荒" * 10),
            "next page": lambda: page.dispatch_event("#next", "click"),
        }
        print(f"proof {proof_path.stat().st_size / 1e6:.1f} MB")
        for name, action in actions.items():
            start_time = time.perf_counter()
            action()
            page.evaluate(_WAIT_FOR_PAINT_SCRIPT)
            print(f"  {name} {time.perf_counter() - start_time:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repository", type=Path, default=Path(__file__).parent.parent / "model_repository")
    parser.add_argument("--style", default="demo")
    parser.add_argument("--charset", default="gb18030-2000")
    parser.add_argument("-o", "--output", type=Path, help="Output path. The default is a temporary file.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        # Isolate the run from earlier checkpoints, and keep its provenance record out of the user's data directory.
        os.environ["XDG_CACHE_HOME"] = os.environ["XDG_DATA_HOME"] = temporary_directory
        output = (arguments.output or Path(temporary_directory, "font.ttf")).absolute()
        measure_build(arguments.repository, arguments.style, arguments.charset, output)
        measure_proof(output.with_suffix(".proof.html"))


if __name__ == "__main__":
    main()
