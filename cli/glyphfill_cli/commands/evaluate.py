"""`glyphfill evaluate`."""

from pathlib import Path
from typing import Any

import click

from glyphfill_cli.commands.train import recipe_options
from glyphfill_cli.inputs import input_options, load_glyph_set
from glyphfill_cli.output_files import IMAGE_FILE, check_output_file
from glyphfill_cli.progress import print_message
from glyphfill_cli.scoring import SCORE_TABLE_HEADER, create_evaluator, format_score_row
from glyphfill_training.recipe import Recipe


@click.command("evaluate")
@input_options
@click.option("--samples", type=click.IntRange(10), default=100, help="The number of characters to train on.")
@click.option(
    "--sheet",
    type=click.Path(dir_okay=False, path_type=Path),
    default="evaluation.png",
    help="The path of the PNG contact sheet.",
)
@recipe_options
def command(samples: int, sheet: Path, recipe: Recipe, **input_arguments: Any) -> None:
    """Train on a subset of a complete font, and score the generated glyphs."""
    from glyphfill.files import stage_output
    from glyphfill_handwriting.scans.input_detection import is_sample

    resolved_sheet_path = sheet.resolve()
    is_input_image = is_sample(resolved_sheet_path) and resolved_sheet_path.parent in map(
        Path.resolve, input_arguments["inputs"]
    )
    check_output_file(sheet, IMAGE_FILE, *input_arguments["inputs"], resolved_sheet_path if is_input_image else None)
    comparison = create_evaluator(recipe).create_run(load_glyph_set(**input_arguments), samples).compare_glyphs()
    click.echo(SCORE_TABLE_HEADER)
    click.echo(format_score_row("untouched source", comparison.compute_source_scores()))
    click.echo(format_score_row("bitmaps, as served", comparison.compute_scores()))
    click.echo(format_score_row("outlines, as in a finished font", comparison.compute_traced_scores()))
    with stage_output(sheet) as path:
        comparison.render_contact_sheet().save(path, "PNG")
    print_message(
        f"Wrote {sheet}: {len(comparison.characters)} test characters, each as source (grey), generated and reference."
    )
