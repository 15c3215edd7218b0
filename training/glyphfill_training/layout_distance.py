"""A distance between the stroke positions of two glyphs."""

import torch
from torch import Tensor
from torch.nn import functional as F

from glyphfill_training.tensors import GlyphTensor

_SCALES = (2, 4, 8)


def compute_layout_distance(a: GlyphTensor, b: GlyphTensor, scales: tuple[int, ...] = _SCALES) -> Tensor:
    """Return the MSE of `a` and `b`, blurred at each of `scales` pixels and normalised to ignore stroke weight."""
    errors = [F.mse_loss(_blur_and_normalise(a, scale), _blur_and_normalise(b, scale)) for scale in scales]
    return torch.stack(errors).mean()


def compute_layout_distance_matrix(a: GlyphTensor, b: GlyphTensor) -> Tensor:
    """Return the layout distance from each glyph of `a` (rows) to each glyph of `b` (columns)."""
    errors = []
    for scale in _SCALES:
        rows, columns = (_blur_and_normalise(glyphs, scale).flatten(1) for glyphs in (a, b))
        errors.append(torch.cdist(rows, columns).square() / rows.shape[1])
    return torch.stack(errors).mean(0)


def _blur_and_normalise(glyphs: GlyphTensor, scale: int) -> Tensor:
    blurred = F.avg_pool2d(F.avg_pool2d(glyphs, scale), 3, 1, 1)
    return blurred / (blurred.square().mean((1, 2, 3), keepdim=True) + 1e-5).sqrt()
