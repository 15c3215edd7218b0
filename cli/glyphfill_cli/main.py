"""The entry point: loads the commands, and prints user errors as one line."""

import importlib
import logging
import signal
import sys

import click

from glyphfill.errors import GlyphfillError

# Each is a module of `commands` that defines `command`. It defers its slow imports until the command runs.
COMMANDS = (
    "complete",
    "train",
    "serve",
    "build",
    "suggest",
    "sheet",
    "scan",
    "evaluate",
    "experiments",
    "pretrain",
    "corpus",
)
EXTRA_BY_MODULE = {
    **dict.fromkeys(("torch", "onnx", "onnxscript", "safetensors", "huggingface_hub"), "train"),
    "rapidocr": "evaluate",
    **dict.fromkeys(("scipy", "sklearn", "threadpoolctl", "matplotlib"), "handwriting"),
    **dict.fromkeys(("pillow_heif", "pypdfium2", "reportlab", "skimage", "zxingcpp"), "handwriting"),
}


class LazyCommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"glyphfill_cli.commands.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(cls=LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="glyphfill")
def glyphfill() -> None:
    """Draw a hundred Chinese characters and get the whole font."""


def main() -> None:
    # These log harmless anomalies of real fonts, such as their timestamps, and each record of a corrupt font.
    for logger_name in ("fontTools", "ufo2ft"):
        logging.getLogger(logger_name).setLevel(logging.CRITICAL)
    # Unwinding the stack on SIGTERM removes partially written outputs.
    signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))
    # Reports contain hanzi, which the encoding of a pipe may not support.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        glyphfill(prog_name="glyphfill")
    except GlyphfillError as error:
        sys.exit(f"glyphfill: {error}")
    except OSError as error:
        sys.exit(f"glyphfill: {error.filename}: {error.strerror}" if error.filename else f"glyphfill: {error}")
    except ModuleNotFoundError as error:
        if (extra := EXTRA_BY_MODULE.get(str(error.name).partition(".")[0])) is None:
            raise
        sys.exit(f"glyphfill: this needs the '{extra}' extra. In the Glyphfill checkout: pip install '.[{extra}]'")
