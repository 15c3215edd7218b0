"""Pretrains the base on many fonts."""

import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from glyphfill.errors import InputError
from glyphfill.sources.registry import list_source_names
from glyphfill_training.augmentation import apply_random_affine, augment_style
from glyphfill_training.base import find_best_font_embedding, load_base, save_base
from glyphfill_training.data.pretraining_fonts import PretrainingFont
from glyphfill_training.losses.layout_brush import compute_finisher_loss, compute_generation_loss
from glyphfill_training.networks.layout_brush import LayoutBrush
from glyphfill_training.optimizer import LearningRates, Optimizer
from glyphfill_training.tensors import move_to_device, select_training_device, to_glyph_tensor
from glyphfill_training.weights import read_weights, write_weights

_CHECKPOINT_INTERVAL_STEPS = 100
_FROM_SCRATCH_RATES, _FINE_TUNING_RATES = LearningRates(6e-4, muon=0.015), LearningRates(1e-4, muon=0.001)


@dataclass(frozen=True)
class Plan:
    steps: int
    batch_size: int
    seed: int
    # The initial weights. None selects random initialisation.
    base_path: Path | None


class Pretrainer:
    """Resumes from the checkpoint of an interrupted run with the same `pretraining_fonts`, `plan` and `output_path`."""

    def __init__(self, pretraining_fonts: Sequence[PretrainingFont], plan: Plan, output_path: Path) -> None:
        self.pretraining_fonts, self.plan, self.output_path = pretraining_fonts, plan, output_path
        self.checkpoint_path = output_path.with_name(output_path.name + ".checkpoint")
        self.device = select_training_device()
        options = {
            "steps": plan.steps,
            "batch_size": plan.batch_size,
            "seed": plan.seed,
            "base": plan.base_path and str(plan.base_path),
            "fonts": [pretraining_font.name for pretraining_font in pretraining_fonts],
        }
        self.signature = torch.tensor(zlib.crc32(json.dumps(options).encode()))
        checkpoint = read_weights(self.checkpoint_path) if self.checkpoint_path.exists() else None
        if checkpoint and checkpoint.get("signature") != self.signature:
            raise InputError(f"{self.checkpoint_path} is from a run with other fonts or options. Delete it to restart.")
        torch.manual_seed(plan.seed)
        self.net = net = move_to_device(LayoutBrush(len(pretraining_fonts)), self.device)
        learning_rates = _FINE_TUNING_RATES if plan.base_path else _FROM_SCRATCH_RATES
        self.optimizer = Optimizer(
            [
                *(
                    (module.named_parameters(), LearningRates(3e-3))
                    for module in (net.font_embedding, net.augmentation_projection)
                ),
                *(
                    (module.named_parameters(), learning_rates)
                    for module in (net.source_embedding, net.layout, net.aligner, net.brush)
                ),
                (net.finisher.named_parameters(), LearningRates(2e-3, muon=0.015)),
            ]
        )
        self.step = int(checkpoint["step"]) if checkpoint else 0
        if checkpoint:
            net.load_state_dict(_select_by_prefix("net.", checkpoint))
            self.optimizer.load_state(_select_by_prefix("optimizer.", checkpoint))
        elif plan.base_path:
            self._initialize_from_base(load_base(plan.base_path, self.device))

    def train_base(self, on_step: Callable[[], object] = lambda: None) -> None:
        while self.step < self.plan.steps:
            self.optimizer.update_weights(self._compute_loss(), self.step / self.plan.steps)
            self.step += 1
            if self.step % _CHECKPOINT_INTERVAL_STEPS == 0:
                self._save_checkpoint()
            on_step()
        save_base(self.net, self.output_path)
        self.checkpoint_path.unlink(missing_ok=True)

    def _compute_loss(self) -> Tensor:
        # Seeded by the step, so that a resumed run equals an uninterrupted one.
        rng = np.random.default_rng((self.plan.seed, self.step))
        torch.manual_seed(rng.integers(2**32))
        font_indices = rng.integers(len(self.pretraining_fonts), size=self.plan.batch_size)
        source_rows, sources, targets = zip(
            *(self.pretraining_fonts[int(font_index)].render_random_pair(rng) for font_index in font_indices),
            strict=True,
        )
        target, style_delta = augment_style(to_glyph_tensor(np.stack(targets)).to(self.device))
        style = (
            self.net.font_embedding(torch.tensor(font_indices, device=self.device))
            + self.net.source_embedding(torch.tensor(source_rows, device=self.device))
            + self.net.augmentation_projection(style_delta)
        )
        source, target = apply_random_affine(to_glyph_tensor(np.stack(sources)).to(self.device), target)
        generation_loss = compute_generation_loss(self.net, source, target, style)
        return generation_loss + compute_finisher_loss(self.net, target, style.detach())

    def _initialize_from_base(self, base: LayoutBrush) -> None:
        """`base` may have other fonts, so each of `pretraining_fonts` starts from the embedding that fits it best."""
        rng, embeddings = np.random.default_rng(self.plan.seed), []
        for pretraining_font in self.pretraining_fonts:
            source_rows, sources, targets = zip(
                *(pretraining_font.render_random_pair(rng, list_source_names()[:1]) for _ in range(4)), strict=True
            )
            source, target = (to_glyph_tensor(np.stack(glyphs)).to(self.device) for glyphs in (sources, targets))
            embeddings.append(find_best_font_embedding(base, source, target, source_rows[0]))
        base.font_embedding = nn.Embedding.from_pretrained(torch.stack(embeddings))
        self.net.load_state_dict(base.state_dict())

    def _save_checkpoint(self) -> None:
        states = {"net.": self.net.state_dict(), "optimizer.": self.optimizer.get_state()}
        tensors = {prefix + name: tensor for prefix, state in states.items() for name, tensor in state.items()}
        write_weights({**tensors, "step": torch.tensor(self.step), "signature": self.signature}, self.checkpoint_path)


def _select_by_prefix(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
