"""Fine-tunes the base on one style."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
import torch
from torch import nn

from glyphfill.sources.registry import get_registered_source, list_source_names
from glyphfill_training.augmentation import apply_random_affine
from glyphfill_training.base import BUNDLED_BASE_PATH, load_base
from glyphfill_training.data.pairs import Pairs, SourceChain
from glyphfill_training.data.replay import render_random_hanzi, render_random_non_hanzi
from glyphfill_training.data.style_statistics import StyleStatistics
from glyphfill_training.grids import create_proportions_grid, resample_glyphs
from glyphfill_training.losses.layout_brush import (
    align_source,
    compute_finisher_loss,
    compute_preservation_loss,
    compute_reconstruction_loss,
)
from glyphfill_training.networks.edge_smoother import EdgeSmoother
from glyphfill_training.networks.layout_brush import LayoutBrushInferenceModel
from glyphfill_training.optimizer import LearningRates, Optimizer
from glyphfill_training.recipe import Precision, Recipe
from glyphfill_training.tensors import GlyphTensor, to_glyph_tensor

# Characters that the user's own source lacks come from a bundled source, so this fraction of the pairs does too.
_FALLBACK_FRACTION = 0.12
# Weights of the preservation loss for a replayed hanzi and non-hanzi. A higher first one suppresses handwriting style.
_PRESERVATION_WEIGHTS = (0.035, 0.25)
# Replay glyphs are warped this many steps ahead. The layout's weights change negligibly in that interval.
_REPLAY_PREFETCH_STEPS = 8


class LayoutBrushTrainer:
    source_names: ClassVar[tuple[str, ...]] = list_source_names()
    batch_size: ClassVar[int] = 8
    cpu_precision: ClassVar[Precision] = "int8"

    def __init__(self, recipe: Recipe, sources: SourceChain, statistics: StyleStatistics, device: torch.device) -> None:
        self.device, self.net = device, (net := load_base(recipe.base or BUNDLED_BASE_PATH, device))
        self.sources, self.statistics = sources, statistics
        self.rigid_grid = create_proportions_grid(statistics.proportions).to(device)
        source_embedding = net.source_embedding.weight[
            get_registered_source(sources.nearest_bundled_name).embedding_row
        ]
        self.style = nn.Parameter((net.font_embedding.weight.mean(0) + source_embedding)[None])
        self.replay_batches = self._generate_replay_batches()
        self.optimizer = Optimizer(
            [
                ([("style", self.style)], LearningRates(4e-3)),
                # With a higher learning rate, the layout overfits the samples.
                (net.layout.named_parameters(), LearningRates(1.5e-4)),
                (net.aligner.named_parameters(), LearningRates(2e-4)),
                (net.brush.named_parameters(), LearningRates(2e-4, muon=0.002)),
                (net.finisher.named_parameters(), LearningRates(2e-3, muon=0.015)),
            ]
        )

    @staticmethod
    def get_default_step_count(sample_count: int) -> int:
        return int(np.clip(40 * sample_count**0.5, 200, 1400))

    def train_batch(self, batch: Pairs, progress: float) -> None:
        use_fallback = (torch.rand(len(batch), 1, 1) < _FALLBACK_FRACTION).numpy()
        sources = to_glyph_tensor(np.where(use_fallback, batch.fallbacks, batch.sources))
        samples = to_glyph_tensor(batch.samples).to(self.device)
        source, target = apply_random_affine(sources.to(self.device), samples)
        warped, layout_loss = align_source(self.net, source, target, self.style)
        replay_glyphs = next(self.replay_batches)
        # One forward pass for both, because each pass has a fixed overhead of about two glyphs.
        logits = self.net.predict_coarse_logits(torch.cat([warped, replay_glyphs]), self.style)
        loss = (
            layout_loss
            + compute_reconstruction_loss(logits[: len(batch)], target)
            + compute_preservation_loss(logits[len(batch) :], replay_glyphs) @ samples.new_tensor(_PRESERVATION_WEIGHTS)
            + compute_finisher_loss(self.net, samples, self.style.detach())
        )
        self.optimizer.update_weights(loss, progress)

    def create_inference_model(self) -> nn.Module:
        statistics = self.statistics
        edge_smoother = EdgeSmoother(statistics.has_horizontal_bars, statistics.has_vertical_stems)
        model = LayoutBrushInferenceModel(self.net, self.style.detach(), statistics.proportions, edge_smoother)
        return model.cpu().eval()

    @torch.no_grad()
    def _generate_replay_batches(self) -> Iterator[GlyphTensor]:
        """Yield batches of one hanzi and one non-hanzi indefinitely, each warped as in inference."""
        while True:
            glyphs = [
                render_glyph(self.sources)
                for render_glyph in (render_random_hanzi, render_random_non_hanzi)
                for _ in range(_REPLAY_PREFETCH_STEPS)
            ]
            hanzi, non_hanzi = to_glyph_tensor(np.stack(glyphs)).to(self.device).chunk(2)
            hanzi = self.net.warp(hanzi, self.net.predict_displacement(hanzi, self.style))
            yield from torch.stack(
                [hanzi, resample_glyphs(non_hanzi, self.rigid_grid.expand(len(non_hanzi), -1, -1, -1))], 1
            )
