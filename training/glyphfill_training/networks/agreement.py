"""Scores whether a generated glyph has the strokes of the warped source. It runs inside the served graph."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphfill.raster.canvas import CANVAS_SIZE
from glyphfill_training.tensors import GlyphTensor, create_box_filter

# The fraction of a neighbourhood that the thinnest stroke covers.
_MIN_STROKE_DENSITY = 0.06
# The heaviest faces fill about this many half-resolution pixels of the source's counters by design.
_MAX_COUNTER_FILL = 15
# A full stop has so little ink that background noise would dominate a ratio to it.
_MIN_INK = 200


class Agreement(nn.Module):
    narrow_filter: Tensor
    wide_filter: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("narrow_filter", create_box_filter(CANVAS_SIZE // 2, radius=2))
        self.register_buffer("wide_filter", create_box_filter(CANVAS_SIZE // 2, radius=4))

    def forward(self, generated: GlyphTensor, coarse: GlyphTensor, warped: GlyphTensor) -> Tensor:
        """Return scores from 0 to 1, shaped (N, 1). `coarse` is the finisher's input, at half the resolution."""
        generated, warped = F.avg_pool2d(generated, 2), F.avg_pool2d(warped, 2)
        narrow, wide = self.narrow_filter, self.wide_filter
        missing_ink = warped * (1 - narrow @ generated @ narrow / _MIN_STROKE_DENSITY).relu()
        extra_ink = generated * (1 - wide @ warped @ wide / _MIN_STROKE_DENSITY).relu()
        # A background pixel whose neighbourhood is mostly ink lies in a narrow gap.
        merged_gaps = generated * (narrow @ warped @ narrow - warped - 0.4).relu()
        filled_counters = (wide @ warped @ wide - warped - 0.1).relu() * (narrow @ generated @ narrow - 0.85).relu()
        uncertainty = _sum_pixels((generated - coarse).abs())
        penalty = (
            (2.5 * _sum_pixels(missing_ink) + 2 * _sum_pixels(merged_gaps)) / (_sum_pixels(warped) + 1)
            + (2.5 * _sum_pixels(extra_ink) + 1.2 * uncertainty) / _sum_pixels(generated).clamp(min=_MIN_INK)
            + uncertainty / 400
            + (_sum_pixels(filled_counters) / _MAX_COUNTER_FILL - 1).relu() / 2
            # One missing stroke is a small fraction of a dense glyph's ink, but changes the character.
            + 0.5 * (narrow @ missing_ink @ narrow).flatten(1).amax(1, keepdim=True)
        )
        return torch.clamp(1 - penalty, 0, 1)


def _sum_pixels(glyphs: Tensor) -> Tensor:
    return glyphs.flatten(1).sum(1, keepdim=True)
