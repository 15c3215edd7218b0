"""`glyphfill complete`."""

from pathlib import Path
from typing import Any

import click

from glyphfill_cli.commands.train import training_options
from glyphfill_cli.inputs import input_options
from glyphfill_cli.jobs import JobOptions, job_options, print_report


@click.command("complete")
@input_options
@job_options
@click.option("--style", metavar="NAME", help="Publish the trained style under this name, in --repository.")
@click.option("--repository", type=click.Path(file_okay=False, path_type=Path), help="Where to publish the style.")
@training_options
def command(
    inputs: tuple[Path, ...], options: JobOptions, style: str | None, repository: Path | None, **other_options: Any
) -> None:
    """Train a style on INPUT, and write the completed font.

    INPUT is a font, a UFO, a directory of images named by character, photos of filled-in sheets, or a corpus file.
    """
    from glyphfill_cli.console_progress import ConsoleProgress
    from glyphfill_training import complete_font

    if (style is None) != (repository is None):
        raise click.UsageError("To publish the style, pass both --style and --repository.")
    with ConsoleProgress(options.output) as progress:
        report = complete_font(
            inputs, style=style, repository=repository, progress=progress, **vars(options), **other_options
        )
    print_report(report)
