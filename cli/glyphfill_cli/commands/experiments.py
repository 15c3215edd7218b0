"""`glyphfill experiments`."""

from pathlib import Path

import click

from glyphfill_cli.commands.train import recipe_options
from glyphfill_cli.inputs import load_glyph_set
from glyphfill_cli.output_files import TEXT_FILE, check_output_file
from glyphfill_cli.progress import print_message
from glyphfill_cli.scoring import SCORE_TABLE_HEADER, create_evaluator, format_score_row
from glyphfill_training.recipe import Recipe


@click.command("experiments")
@click.argument("fonts", metavar="FONT...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path), help="The output directory."
)
@click.option(
    "--count",
    "counts",
    type=click.IntRange(10),
    multiple=True,
    default=(10, 50, 100, 500, 1000, 2000, 3000),
    help="A sample count to train the first font with. Repeatable.",
)
@click.option("--samples", type=click.IntRange(10), default=100, help="The sample count to train every font with.")
@recipe_options
def command(fonts: tuple[Path, ...], output: Path, counts: tuple[int, ...], samples: int, recipe: Recipe) -> None:
    """Plot quality by number of samples, by font and by script.

    These are the three experiments of Xue, "Chinese font style transfer with neural network" (2017).
    """
    from glyphfill_training.evaluation.experiments import run_experiments

    check_output_file(output / "results.json", TEXT_FILE)
    glyph_sets = [load_glyph_set([font]) for font in fonts]
    click.echo(SCORE_TABLE_HEADER)
    for label, scores in run_experiments(create_evaluator(recipe), glyph_sets, sorted(counts), samples, output):
        click.echo(format_score_row(label, scores))
    print_message(f"Wrote the plots, contact sheets and results.json to {output}")
