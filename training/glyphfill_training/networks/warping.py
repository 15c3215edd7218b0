"""B-spline warps. `displacement` is the sampling offset in pixels, shaped (N, 2, control points, control points)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphfill.raster.canvas import CANVAS_SIZE
from glyphfill_training.grids import create_identity_grid, resample_glyphs
from glyphfill_training.tensors import GlyphTensor

CONTROL_POINT_COUNT = 16


class Warp(nn.Module):
    spline: Tensor
    identity: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("spline", _create_spline_matrix(), persistent=False)
        self.register_buffer("identity", create_identity_grid(CANVAS_SIZE), persistent=False)

    def compute_grid(self, displacement: Tensor) -> Tensor:
        return self.identity + self.spline @ (displacement * (2 / CANVAS_SIZE)) @ self.spline.T

    def forward(self, glyphs: GlyphTensor, displacement: Tensor) -> GlyphTensor:
        """Call it outside mixed precision: bfloat16 cannot resolve the coordinates of adjacent pixels."""
        return resample_glyphs(glyphs, self.compute_grid(displacement))


def _create_spline_matrix() -> Tensor:
    """Return the cubic B-spline weights, shaped (CANVAS_SIZE, CONTROL_POINT_COUNT)."""
    positions = (torch.arange(CANVAS_SIZE) + 0.5) * CONTROL_POINT_COUNT / CANVAS_SIZE - 0.5
    distance = (positions[:, None] - torch.arange(CONTROL_POINT_COUNT)).abs()
    weights = (F.relu(2 - distance) ** 3 - 4 * F.relu(1 - distance) ** 3) / 6
    return weights / weights.sum(1, keepdim=True)
