"""The callback object that prints a job's progress. It imports NumPy, so commands import it only when they run."""

from pathlib import Path
from typing import Self

import click
from tqdm import tqdm

from glyphfill.styles.style import Style
from glyphfill_cli.progress import create_progress_bar, print_message
from glyphfill_training.progress import CompletionProgress


class ConsoleProgress(CompletionProgress):
    """Use it as a context manager, so that the current progress bar is closed before an error is printed."""

    def __init__(self, output: Path | None = None) -> None:
        """`output` is the path of the font, if the command writes one."""
        self._output = output
        self._bar = tqdm(disable=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def on_message(self, message: str) -> None:
        print_message(message)

    def on_training_start(self, sample_count: int, step_count: int) -> None:
        self._bar = create_progress_bar(f"Training on {sample_count:,} samples", step_count, "steps")

    def on_training_step(self) -> None:
        self._bar.update()

    def on_training_end(self) -> None:
        self._bar.close()

    def on_style_published(self, style: Style) -> None:
        click.echo(f"Wrote version {style.version} of {style.name} to {style.directory}")

    def started(self, total: int, resumed: int) -> None:
        if resumed:
            print_message(f"Resuming: {resumed:,} glyphs are already generated.")
        self._bar = create_progress_bar("Generating", total, "glyphs", resumed)

    def advanced(self, count: int) -> None:
        self._bar.update(count)

    def writing(self) -> None:
        self._bar.close()
        print_message(f"Writing {self._output}")
