"""Sampling grids, shaped (N, 2, height, width): the x and y in [-1, 1] at which each output pixel reads the input."""

import torch
from torch import Tensor
from torch.nn import functional as F

from glyphfill.raster.canvas import CANVAS_SIZE
from glyphfill.styles.manifest import Proportions
from glyphfill_training.tensors import GlyphTensor


def create_identity_grid(size: int) -> Tensor:
    """Return the coordinates of each pixel centre, shaped (1, 2, `size`, `size`)."""
    coordinates = (torch.arange(size) + 0.5) * (2 / size) - 1
    return torch.stack(torch.meshgrid(coordinates, coordinates, indexing="xy"))[None]


def create_proportions_grid(proportions: Proportions) -> Tensor:
    """Return the grid that scales and shears a glyph by `proportions` about the centre of the canvas."""
    x, y = create_identity_grid(CANVAS_SIZE).chunk(2, 1)
    return torch.cat([(x + y * proportions.slant) / proportions.width, y / proportions.height], 1)


def apply_proportions(glyphs: GlyphTensor, proportions: Proportions) -> GlyphTensor:
    return resample_glyphs(glyphs, create_proportions_grid(proportions).expand(len(glyphs), -1, -1, -1))


def resample_glyphs(glyphs: GlyphTensor, grid: Tensor) -> GlyphTensor:
    """Sample `glyphs` bilinearly at `grid`, which has one entry for each glyph."""
    return F.grid_sample(glyphs, grid.permute(0, 2, 3, 1), align_corners=False)
