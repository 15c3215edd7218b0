"""The losses of the layout-and-brush network."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from glyphfill.raster.canvas import CANVAS_SIZE
from glyphfill_training.augmentation import crop_random_patches, degrade_glyphs
from glyphfill_training.layout_distance import compute_layout_distance
from glyphfill_training.networks.layout_brush import LayoutBrush
from glyphfill_training.tensors import GlyphTensor, create_box_filter


def compute_generation_loss(net: LayoutBrush, source: GlyphTensor, target: GlyphTensor, style: Tensor) -> Tensor:
    """Return the brush's loss on the aligned `source`, plus the layout's, which penalises the aligner's correction."""
    warped, layout_loss = align_source(net, source, target, style)
    return layout_loss + compute_reconstruction_loss(net.predict_coarse_logits(warped, style), target)


def align_source(
    net: LayoutBrush, source: GlyphTensor, target: GlyphTensor, style: Tensor
) -> tuple[GlyphTensor, Tensor]:
    """Return `source` warped onto `target`, and the loss of the layout and the aligner."""
    predicted_displacement = net.predict_displacement(source, style)
    correction = net.predict_correction(source, target, predicted_displacement, style)
    displacement = predicted_displacement + correction
    warped = net.warp(source, displacement + 0.3 * torch.randn_like(displacement))
    correction_penalty = correction.square().mean() + 2 * _compute_smoothness_loss(correction)
    distance = compute_layout_distance(warped, target)
    return warped, 0.3 * distance + 0.02 * correction_penalty + 0.004 * _compute_smoothness_loss(displacement)


def compute_reconstruction_loss(logits: Tensor, target: GlyphTensor) -> Tensor:
    probabilities, background_loss = logits.sigmoid(), F.softplus(logits)
    dice = (2 * (probabilities * target).sum((1, 2, 3)) + 1) / ((probabilities**2 + target**2).sum((1, 2, 3)) + 1)
    # Errors on the centre line of a stroke or of a narrow gap break or merge strokes, so they have a higher weight.
    positive_weight = target + 3 * _extract_centre_lines(target)
    negative_weight = 1 - target + 3 * _extract_centre_lines(1 - target, 0.8)
    cross_entropy = positive_weight * (background_loss - logits) + negative_weight * background_loss
    return cross_entropy.mean() + 0.5 * (1 - dice).mean()


def compute_preservation_loss(logits: Tensor, warped: GlyphTensor) -> Tensor:
    """Return each glyph's loss for strokes and gaps of `warped` that `logits` omit, and for ink far from any stroke."""
    missing_ink_loss = _extract_centre_lines(warped) * F.softplus(2 - F.max_pool2d(logits, 3, 1, 1))
    merged_gap_loss = _extract_centre_lines(1 - warped, 0.8) * F.softplus(-F.max_pool2d(-logits, 3, 1, 1))
    filter_matrix = _get_box_filter(10, warped.device)
    far_from_ink = filter_matrix @ (warped >= 0.1).float() @ filter_matrix == 0
    return (missing_ink_loss + merged_gap_loss + 0.1 * far_from_ink * F.softplus(logits)).mean((1, 2, 3))


def compute_finisher_loss(net: LayoutBrush, target: GlyphTensor, style: Tensor) -> Tensor:
    """Return the loss for restoring degraded patches of `target`. They are exactly aligned, so the optimum is sharp."""
    target_patches = crop_random_patches(target)
    degraded_patches = degrade_glyphs(target_patches)
    return F.binary_cross_entropy_with_logits(net.predict_refined_logits(degraded_patches, style), target_patches)


@torch.no_grad()
def _extract_centre_lines(glyphs: GlyphTensor, max_density: float = 1) -> GlyphTensor:
    """Return the ridge pixels of `glyphs` whose local ink density is at most `max_density`."""
    blur_matrix = _get_box_filter(2, glyphs.device).matrix_power(2)
    density = blur_matrix @ glyphs @ blur_matrix

    def find_ridges(axis: int) -> Tensor:
        is_concave = 2 * density - density.roll(3, axis) - density.roll(-3, axis) > 0.1
        return is_concave & (density > density.roll(-1, axis)) & (density >= density.roll(1, axis))

    return glyphs * ((find_ridges(-1) | find_ridges(-2)) & (density <= max_density))


@cache
def _get_box_filter(radius: int, device: torch.device) -> Tensor:
    return create_box_filter(CANVAS_SIZE, radius).to(device)


def _compute_smoothness_loss(displacement: Tensor) -> Tensor:
    return displacement.diff(dim=-1).square().mean() + displacement.diff(dim=-2).square().mean()
