"""`glyphfill train`, and the training options that other commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from glyphfill_cli.inputs import input_options, load_glyph_set
from glyphfill_cli.options import call_with_options, combine_options
from glyphfill_training.recipe import Architecture, Recipe

if TYPE_CHECKING:
    from glyphfill.samples.sample_set import SampleSet
    from glyphfill_training.train import TrainedStyle

_FILE_TYPE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _check_source_face(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def invoke_command(**values: Any) -> None:
        if values["source_face"] and not values["source"]:
            raise click.UsageError("--source-face selects a face of the --source font. Pass --source too.")
        command(**values)

    return invoke_command


training_options = combine_options(
    click.option("--steps", type=click.IntRange(1), help="Training steps.  [default: depends on the sample count]"),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="The random seed of training."),
    click.option(
        "--source",
        type=click.Path(exists=True, path_type=Path),
        metavar="FONT",
        help="Take each character's structure from this font.",
    ),
    click.option("--source-face", metavar="NAME|INDEX", help="Which face of a --source collection to use."),
    click.option("--architecture", type=click.Choice(get_args(Architecture)), default=Recipe.architecture),
    click.option("--batch-size", type=click.IntRange(1, 1024), help="[default: the architecture's]"),
    click.option("--base", type=_FILE_TYPE, help="Initial weights, such as the output of `pretrain`."),
    click.option("--keep-failed", is_flag=True, help="Use a style even if it fails validation."),
    _check_source_face,
)


def recipe_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `training_options`, and pass their values to `command` as one `recipe`."""

    @functools.wraps(command)
    def invoke_command(**values: Any) -> None:
        from glyphfill_training.training_steps import create_recipe

        recipe = call_with_options(create_recipe, values)
        command(recipe=recipe, **values)

    return training_options(invoke_command)


def train_with_progress(samples: SampleSet, recipe: Recipe) -> TrainedStyle:
    from glyphfill_cli.console_progress import ConsoleProgress
    from glyphfill_training.training_steps import run_training

    with ConsoleProgress() as progress:
        return run_training(samples, recipe, progress)


@click.command("train")
@input_options
@click.option("--style", required=True, metavar="NAME", help="The style's name. Training it again adds a version.")
@click.option(
    "--repository", required=True, type=click.Path(file_okay=False, path_type=Path), help="Where to publish the style."
)
@recipe_options
def command(style: str, repository: Path, recipe: Recipe, **input_arguments: Any) -> None:
    """Train a style on INPUT, and publish it for serving."""
    from glyphfill_cli.console_progress import ConsoleProgress
    from glyphfill_training.training_steps import prepare_repository

    destination = prepare_repository(repository, style)
    trained_style = train_with_progress(load_glyph_set(**input_arguments).samples, recipe)
    ConsoleProgress().on_style_published(trained_style.publish_style(destination, style))
