"""Trains a style: from a `SampleSet` through `data`, `trainers` and `export` to `validation`."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn

from glyphfill.errors import InputError
from glyphfill.samples.sample_set import SampleSet
from glyphfill.samples.validation import require_trainable_samples
from glyphfill.styles.manifest import Manifest
from glyphfill.styles.repository import Repository
from glyphfill.styles.style import InMemoryStyle, Style
from glyphfill_training.data.dataset import Dataset, create_dataset
from glyphfill_training.data.pairs import SourceChain
from glyphfill_training.export import to_onnx
from glyphfill_training.quantization import to_float16, to_int8
from glyphfill_training.recipe import Architecture, Recipe
from glyphfill_training.tensors import select_training_device
from glyphfill_training.trainers.fcn8s import Fcn8sTrainer
from glyphfill_training.trainers.layout_brush import LayoutBrushTrainer
from glyphfill_training.trainers.trainer import Trainer
from glyphfill_training.validation import compute_validation_scores, diagnose_validation_failure

TRAINERS: dict[Architecture, type[Trainer]] = {"layout-brush": LayoutBrushTrainer, "fcn8s": Fcn8sTrainer}


@dataclass(frozen=True)
class TrainedStyle:
    """A style that is not in a repository yet."""

    cpu_graph: bytes
    gpu_graph: bytes
    manifest: Manifest
    recipe: Recipe

    @property
    def failure(self) -> str | None:
        """The cause of the validation failure, or None if the style passed."""
        return diagnose_validation_failure(self.manifest.validation)

    def is_publishable(self, repository: Repository, name: str) -> bool:
        """The newest version is served immediately, so a failed style must not supersede a version of `name`."""
        return not self.failure or self.recipe.keep_failed or not repository.list_versions(name)

    def publish_style(self, repository: Repository, name: str) -> Style:
        if not self.is_publishable(repository, name):
            raise InputError(
                f"This draft failed validation, so it does not replace the current version of {name!r}. "
                "Train for more steps, choose another --style, or add --keep-failed."
            )
        return repository.publish_style(
            name, self.cpu_graph, self.manifest, self.recipe.own_source, gpu_model=self.gpu_graph
        )


def get_step_count(samples: SampleSet, recipe: Recipe) -> int:
    return recipe.steps or TRAINERS[recipe.architecture].get_default_step_count(len(samples.characters))


def train_style(
    samples: SampleSet,
    recipe: Recipe = Recipe(),  # noqa: B008
    on_step: Callable[[], object] = lambda: None,
) -> TrainedStyle:
    """Train, export and validate. A failed style is an `InputError`, unless `recipe` sets `steps` or `keep_failed`."""
    if not recipe.keep_failed:
        require_trainable_samples(samples)
    trainer_class = TRAINERS[recipe.architecture]
    step_count, batch_size = get_step_count(samples, recipe), recipe.batch_size or trainer_class.batch_size
    sources = SourceChain.from_samples(samples, trainer_class.source_names, recipe.own_source)
    dataset = create_dataset(samples, sources, recipe.seed)
    float_graph = to_onnx(train_network(dataset, recipe, step_count, batch_size, on_step))
    is_int8 = trainer_class.cpu_precision == "int8"
    cpu_graph = to_int8(float_graph, dataset.training_pairs.sources) if is_int8 else float_graph
    manifest = Manifest(
        sources=sources.create_records(),
        placement=samples.placement,
        proportions=dataset.statistics.proportions,
        squareness=dataset.statistics.squareness,
        blob_ratio=dataset.statistics.blob_ratio,
        sample_characters=samples.characters,
        recipe={
            "architecture": recipe.architecture,
            "steps": step_count,
            "batch_size": batch_size,
            "seed": recipe.seed,
        },
    )
    scores = compute_validation_scores(InMemoryStyle(cpu_graph, manifest, recipe.own_source), dataset)
    manifest = manifest.model_copy(update={"validation": scores})
    style = TrainedStyle(cpu_graph, to_float16(float_graph), manifest, recipe)
    if style.failure and not (recipe.steps or recipe.keep_failed):
        raise InputError(f"The style failed validation: {style.failure}. To use it anyway, add --keep-failed.")
    return style


def train_network(
    dataset: Dataset, recipe: Recipe, step_count: int, batch_size: int, on_step: Callable[[], object] = lambda: None
) -> nn.Module:
    """Run `step_count` optimizer steps on `dataset`, and return the inference model."""
    torch.manual_seed(recipe.seed)
    trainer = TRAINERS[recipe.architecture](recipe, dataset.sources, dataset.statistics, select_training_device())
    for step, batch in zip(range(step_count), dataset.generate_batches(batch_size, recipe.seed), strict=False):
        trainer.train_batch(batch, step / step_count)
        on_step()
    return trainer.create_inference_model()
