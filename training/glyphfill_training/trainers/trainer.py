"""The interface that each architecture's trainer implements."""

from typing import ClassVar, Protocol

import torch
from torch import nn

from glyphfill_training.data.pairs import Pairs, SourceChain
from glyphfill_training.data.style_statistics import StyleStatistics
from glyphfill_training.recipe import Precision, Recipe


class Trainer(Protocol):
    source_names: ClassVar[tuple[str, ...]]
    batch_size: ClassVar[int]
    cpu_precision: ClassVar[Precision]

    def __init__(
        self, recipe: Recipe, sources: SourceChain, statistics: StyleStatistics, device: torch.device
    ) -> None: ...

    @staticmethod
    def get_default_step_count(sample_count: int) -> int: ...

    def train_batch(self, batch: Pairs, progress: float) -> None:
        """Run one optimizer step on `batch`. `progress` runs from 0 to 1 over all steps."""

    def create_inference_model(self) -> nn.Module:
        """Return a module with the current weights, for `export.ExportWrapper`."""
