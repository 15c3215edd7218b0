"""The steps around `train_style` that `complete_font` and `glyphfill train` share."""

from pathlib import Path
from typing import TYPE_CHECKING, get_args

from glyphfill.errors import InputError
from glyphfill.files import require_writable_path
from glyphfill.samples import read_source_sfnt
from glyphfill.samples.sample_set import SampleSet
from glyphfill.styles.repository import Repository, check_style_name
from glyphfill_training.progress import TrainingProgress
from glyphfill_training.recipe import Architecture, Recipe

if TYPE_CHECKING:
    from glyphfill_training.train import TrainedStyle


def create_recipe(
    *,
    steps: int | None,
    seed: int,
    source: str | Path | None,
    source_face: str | int | None,
    architecture: Architecture,
    batch_size: int | None,
    base: str | Path | None,
    keep_failed: bool,
) -> Recipe:
    """Validate the training options, and read the `source` font."""
    if architecture not in get_args(Architecture):
        raise InputError(f"architecture={architecture!r} is unknown. Pass one of {', '.join(get_args(Architecture))}.")
    for name, value, minimum in (("steps", steps, 1), ("batch_size", batch_size, 1), ("seed", seed, 0)):
        if value is not None and not (isinstance(value, int) and value >= minimum):
            raise InputError(f"{name}={value!r} is invalid. Pass an integer of at least {minimum}.")
    for name, path in (("source", source), ("base", base)):
        if path and not Path(path).exists():
            raise InputError(f"{name}={path} does not exist.")
    if source_face and not source:
        raise InputError(f"source_face={source_face!r} selects a face of `source`. Pass `source` too.")
    return Recipe(
        architecture=architecture,
        steps=steps,
        batch_size=batch_size,
        seed=seed,
        own_source=read_source_sfnt(Path(source), source_face) if source else None,
        base=Path(base) if base else None,
        keep_failed=keep_failed,
    )


def prepare_repository(directory: Path, style_name: str) -> Repository:
    """Raise `InputError` before training if `style_name` could not be published in `directory`."""
    check_style_name(style_name)
    require_writable_path(directory / style_name)
    return Repository(directory)


def run_training(samples: SampleSet, recipe: Recipe, progress: TrainingProgress) -> TrainedStyle:
    """Call `train_style`, and report its steps and its validation result to `progress`."""
    # PyTorch takes seconds to import, so an invalid input is reported first.
    from glyphfill_training.train import get_step_count, train_style

    progress.on_training_start(len(samples.characters), get_step_count(samples, recipe))
    trained_style = train_style(samples, recipe, progress.on_training_step)
    progress.on_training_end()
    scores = trained_style.manifest.validation
    validation_set = f"{scores['held_out']:.0f} held-out samples" if scores["held_out"] else "the training samples"
    progress.on_message(
        f"On {validation_set}: overlap {scores['overlap']:.2f} "
        f"(the unmodified source has {scores['source_overlap']:.2f}), confidence {scores['confidence']:.2f}."
    )
    if trained_style.failure:
        draft_clause = "is a draft, and " if recipe.steps else ""
        progress.on_message(f"The style {draft_clause}failed validation: {trained_style.failure}.")
    return trained_style
