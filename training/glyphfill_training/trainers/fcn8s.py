"""The published recipe: a Song source, per-pixel cross-entropy with L2, batch 32, 12,000 steps."""

import copy
from typing import ClassVar

import torch
from torch import nn
from torch.nn import functional as F

from glyphfill.errors import InputError
from glyphfill_training.data.pairs import Pairs, SourceChain
from glyphfill_training.data.style_statistics import StyleStatistics
from glyphfill_training.networks.fcn8s import Fcn8s, Fcn8sInferenceModel
from glyphfill_training.recipe import Precision, Recipe
from glyphfill_training.tensors import enable_mixed_precision, move_to_device, to_glyph_tensor
from glyphfill_training.weights import download_weights, read_weights

_VGG16_MODEL_ID = "timm/vgg16.tv_in1k"
_LEARNING_RATE, _WEIGHT_DECAY = 1e-4, 1e-6


class Fcn8sTrainer:
    source_names: ClassVar[tuple[str, ...]] = ("song",)
    batch_size: ClassVar[int] = 32
    # This baseline is served unquantized, as published.
    cpu_precision: ClassVar[Precision] = "float32"

    def __init__(self, recipe: Recipe, sources: SourceChain, statistics: StyleStatistics, device: torch.device) -> None:
        path = recipe.base or download_weights(_VGG16_MODEL_ID)
        weights = read_weights(path)
        if "features.0.weight" not in weights:
            raise InputError(f"{path} does not contain VGG-16 weights.")
        self.device = device
        self.net = Fcn8s(width_divisor=64 // len(weights["features.0.weight"]))
        self.net.load_state_dict(weights, strict=False)
        move_to_device(self.net, device)
        self.optimizer = torch.optim.Adam(self.net.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)

    @staticmethod
    def get_default_step_count(sample_count: int) -> int:
        return 12_000

    def train_batch(self, batch: Pairs, progress: float) -> None:
        with enable_mixed_precision(self.device):
            logits = self.net(to_glyph_tensor(batch.sources).to(self.device))
        self.optimizer.zero_grad()
        F.binary_cross_entropy_with_logits(logits, to_glyph_tensor(batch.samples).to(self.device).round()).backward()
        self.optimizer.step()

    def create_inference_model(self) -> nn.Module:
        self.optimizer.zero_grad()
        return Fcn8sInferenceModel(copy.deepcopy(self.net)).cpu().eval()
