"""The evaluator and the score table of `evaluate` and `experiments`."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from glyphfill_cli.commands.train import train_with_progress
from glyphfill_training.recipe import Recipe

if TYPE_CHECKING:
    from glyphfill_training.evaluation.evaluator import Evaluator
    from glyphfill_training.evaluation.scores import Scores

SCORE_TABLE_HEADER = "Legibility  Overlap  Extra pieces  Style gap  Pixel accuracy"


def create_evaluator(recipe: Recipe) -> Evaluator:
    from glyphfill_training.evaluation.evaluator import Evaluator

    # A style that fails validation is scored too.
    return Evaluator(partial(train_with_progress, recipe=replace(recipe, keep_failed=True)))


def format_score_row(label: str, scores: Scores) -> str:
    return (
        f"{scores.legibility:10.1%}  {scores.overlap:7.3f}  {scores.extra_pieces:12.2f}  {scores.style_gap:9.2f}  "
        f"{scores.pixel_accuracy:14.3f}  {label}"
    )
