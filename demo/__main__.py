"""Train a style on 100 characters, serve it, and complete GB 2312 over gRPC."""

import shlex
import subprocess
import sys
import time
from pathlib import Path

import click

from demo.specimen import draw_specimen
from deploy.loopback import find_free_ports, run_server
from glyphfill.files import stage_output
from glyphfill.provenance.checksums import is_unedited_output

SAMPLE_FONT = Path("demo/sample.ttf")
STYLE_NAME = "kuaile"
REPOSITORY, OUTPUT_FONT, SPECIMEN_PATH = Path("out/styles"), Path("out/demo.ttf"), Path("out/demo.png")


def echo_command(*arguments: object) -> list[str]:
    """Print a `glyphfill` command line, and return the arguments that run it with this interpreter."""
    argument_strings = list(map(str, arguments))
    click.secho(f"\n$ glyphfill {shlex.join(argument_strings)}", bold=True)
    return [sys.executable, "-m", "glyphfill_cli", *argument_strings]


def run_command(*arguments: object) -> None:
    if exit_status := subprocess.call(echo_command(*arguments)):
        sys.exit(exit_status)


@click.command(help=__doc__)
@click.option("--steps", type=int, help="Training steps, if not the default of `glyphfill train`.")
def main(steps: int | None) -> None:
    # `build` would reject it only after training, and its --force could destroy the user's edits.
    if OUTPUT_FONT.exists() and not is_unedited_output(OUTPUT_FONT):
        sys.exit(f"Delete {OUTPUT_FONT}, or move it to keep it: it was edited, or an earlier release wrote it.")
    start_time = time.monotonic()
    run_command(
        "train",
        SAMPLE_FONT,
        "--style",
        STYLE_NAME,
        "--repository",
        REPOSITORY,
        *([] if steps is None else ["--steps", steps]),
    )
    port, metrics_port = find_free_ports(2)
    serve_command = echo_command("serve", "--repository", REPOSITORY, "--port", port, "--metrics-port", metrics_port)
    # The service's log would corrupt the progress bar.
    with run_server([*serve_command, "--log-level", "warning"], port) as address:
        run_command(
            "build",
            "--style",
            STYLE_NAME,
            "--server",
            address,
            "--charset",
            "gb2312",
            "--into",
            SAMPLE_FONT,
            "-o",
            OUTPUT_FONT,
        )
    with stage_output(SPECIMEN_PATH) as path:
        draw_specimen(SAMPLE_FONT, OUTPUT_FONT).save(path, optimize=True)
    click.secho(
        f"\nDone in {time.monotonic() - start_time:.0f} s. See {SPECIMEN_PATH}, and install {OUTPUT_FONT}.",
        bold=True,
    )


main()
