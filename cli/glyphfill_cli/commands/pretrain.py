"""`glyphfill pretrain`."""

from pathlib import Path

import click

from glyphfill_cli.output_files import WEIGHTS_FILE, check_output_file
from glyphfill_cli.progress import create_progress_bar


@click.command("pretrain")
@click.argument("fonts", metavar="FONT[#FACE]...", nargs=-1, required=True)
@click.option(
    "-o", "--output", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The weights file to write."
)
@click.option("--steps", type=click.IntRange(1), default=24_000)
@click.option("--batch-size", type=click.IntRange(1, 1024), default=128)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)
@click.option(
    "--base",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The initial weights.  [default: random weights]",
)
def command(fonts: tuple[str, ...], output: Path, steps: int, batch_size: int, seed: int, base: Path | None) -> None:
    """Train a base on many fonts. The same command resumes an interrupted run."""
    faces = [(Path(path), face or None) for path, _, face in (font.partition("#") for font in fonts)]
    check_output_file(output, WEIGHTS_FILE, *(path for path, _ in faces), base)

    from glyphfill_training.data.pretraining_fonts import PretrainingFont
    from glyphfill_training.pretrain import Plan, Pretrainer

    pretrainer = Pretrainer([PretrainingFont(*face) for face in faces], Plan(steps, batch_size, seed, base), output)
    with create_progress_bar("Pretraining", steps, "steps", initial_count=pretrainer.step) as bar:
        pretrainer.train_base(bar.update)
    click.echo(f"Wrote {output}. Train a style on it with --base.")
