"""Random transforms of glyph tensors, for data augmentation."""

import torch
from torch import Tensor
from torch.nn import functional as F

from glyphfill.raster.canvas import CANVAS_SIZE
from glyphfill_training.tensors import GlyphTensor

_PATCH_SIZE = CANVAS_SIZE // 2


def apply_random_affine(source: GlyphTensor, target: GlyphTensor) -> tuple[GlyphTensor, GlyphTensor]:
    """Apply the same random scale and translation to `source` and `target`. Shear would slant vertical stems."""
    pairs = _apply_affine(
        torch.cat([source, target], 1),
        _sample_affine_matrices(source, scale=1, max_scale_delta=0.06, max_translation=0.04),
        CANVAS_SIZE,
    )
    return pairs[:, :1], pairs[:, 1:]


def crop_random_patches(glyphs: GlyphTensor) -> GlyphTensor:
    """Crop a square of `_PATCH_SIZE` pixels at a random position in each of `glyphs`."""
    return _apply_affine(
        glyphs,
        _sample_affine_matrices(glyphs, scale=_PATCH_SIZE / CANVAS_SIZE, max_scale_delta=0.02, max_translation=0.45),
        _PATCH_SIZE,
    )


def degrade_glyphs(glyphs: GlyphTensor) -> GlyphTensor:
    """Simulate uncertain output of the brush: spatially varying blur, locally reduced coverage, and noise."""
    size = glyphs.shape[-1]
    blur_weight = (2 * _generate_smooth_noise(glyphs, 10) - 0.5).sigmoid()
    blurred = torch.lerp(
        _apply_gaussian_blur(glyphs, _sample_uniform(glyphs, 0.4, 0.9)),
        _apply_gaussian_blur(glyphs, _sample_uniform(glyphs, 0.9, 2)),
        blur_weight,
    )
    blurred = blurred * (1 - 0.45 * (_generate_smooth_noise(glyphs, 8) - 0.6).clamp(0, 1))
    checkerboard_noise = torch.randn_like(glyphs[..., :2, :2]).repeat(1, 1, size // 2, size // 2)
    checkerboard_noise = checkerboard_noise * _generate_smooth_noise(glyphs, 10)
    noise = (
        _generate_smooth_noise(glyphs, 6)
        + 0.5 * _generate_smooth_noise(glyphs, 2)
        + 0.3 * (torch.randn_like(glyphs) + checkerboard_noise)
    )
    return (blurred.logit(2e-3) * _sample_uniform(glyphs, 1, 2) + noise * _sample_uniform(glyphs, 0, 0.5)).sigmoid()


def augment_style(glyphs: GlyphTensor) -> tuple[GlyphTensor, Tensor]:
    """Randomly vary the width, height, slant and weight of `glyphs`. Also return those deltas, shaped (N, 4)."""
    style_delta = 2 * torch.rand(len(glyphs), 4, device=glyphs.device) - 1
    style_delta = style_delta * (torch.rand_like(glyphs[:, 0, 0, :4]) < 0.5)
    width, height, slant, weight = style_delta.T
    matrices = torch.zeros(len(glyphs), 2, 3, device=glyphs.device)
    matrices[:, 0, 0] = 1 + 0.2 * width.abs()
    matrices[:, 1, 1] = 1 + 0.15 * height.abs()
    matrices[:, 0, 1] = 0.15 * slant
    glyphs = _apply_affine(glyphs, matrices, CANVAS_SIZE)
    dilated, eroded = F.max_pool2d(glyphs, 3, 1, 1), -F.max_pool2d(-glyphs, 3, 1, 1)
    weight = weight[:, None, None, None]
    glyphs = glyphs + weight.relu() * (dilated - glyphs) + 0.3 * (-weight).relu() * (eroded - glyphs)
    return glyphs, torch.cat([style_delta[:, :2].abs(), style_delta[:, 2:]], 1)


def _sample_affine_matrices(reference: Tensor, scale: float, max_scale_delta: float, max_translation: float) -> Tensor:
    max_delta = reference.new_tensor([[max_scale_delta, 0, max_translation], [0, max_scale_delta, max_translation]])
    return scale * torch.eye(2, 3, device=reference.device) + max_delta * (
        2 * torch.rand(len(reference), 2, 3, device=reference.device) - 1
    )


def _apply_affine(glyphs: Tensor, matrices: Tensor, size: int) -> Tensor:
    grid = F.affine_grid(matrices, [len(glyphs), 1, size, size], align_corners=False)
    # Bilinear sampling would round the corners that the network must learn.
    return F.grid_sample(glyphs, grid, "bicubic", align_corners=False).clamp(0, 1)


def _sample_uniform(reference: GlyphTensor, low: float, high: float) -> Tensor:
    return torch.empty_like(reference[..., :1, :1]).uniform_(low, high)


def _generate_smooth_noise(reference: GlyphTensor, feature_size: int) -> Tensor:
    """Return noise shaped like `reference`, with a correlation length of about `feature_size` pixels."""
    return F.interpolate(
        torch.randn_like(reference[..., ::feature_size, ::feature_size]), reference.shape[-2:], mode="bicubic"
    )


def _apply_gaussian_blur(glyphs: GlyphTensor, sigma: Tensor) -> GlyphTensor:
    coordinates = torch.arange(glyphs.shape[-1], device=glyphs.device)
    squared_distances = (coordinates[:, None] - coordinates).square()
    vertical_kernel, horizontal_kernel = (
        (-squared_distances / (2 * (sigma * _sample_uniform(glyphs, 0.8, 1.25)) ** 2)).softmax(-1) for _ in range(2)
    )
    return vertical_kernel @ glyphs @ horizontal_kernel.mT
