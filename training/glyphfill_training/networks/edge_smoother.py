"""Straightens the horizontal and vertical edges of rectilinear styles."""

import torch
from torch import Tensor, nn

from glyphfill.raster.canvas import CANVAS_SIZE
from glyphfill_training.tensors import GlyphTensor, create_box_filter

_RADIUS_PIXELS = 6


class EdgeSmoother(nn.Module):
    """Averages coverage near 0.5 along an edge, where slight noise would make the thresholded edge jagged."""

    box_filter: Tensor

    def __init__(self, has_horizontal_bars: bool, has_vertical_stems: bool) -> None:
        super().__init__()
        self.has_horizontal_bars, self.has_vertical_stems = has_horizontal_bars, has_vertical_stems
        self.register_buffer("box_filter", create_box_filter(CANVAS_SIZE, _RADIUS_PIXELS))

    def forward(self, glyphs: GlyphTensor) -> GlyphTensor:
        if not (self.has_horizontal_bars or self.has_vertical_stems):
            return glyphs
        offset = glyphs - 0.5
        edge_weight = (1 - 2.5 * offset.abs()).clamp(min=1e-3)
        weighted, is_edge = edge_weight * offset, edge_weight > 0.1
        if self.has_horizontal_bars:
            mean_weight = edge_weight @ self.box_filter
            offset = torch.where(is_edge & (mean_weight > 0.4), weighted @ self.box_filter / mean_weight, offset)
        if self.has_vertical_stems:
            mean_weight = self.box_filter @ edge_weight
            offset = torch.where(is_edge & (mean_weight > 0.4), self.box_filter @ weighted / mean_weight, offset)
        return offset + 0.5
