"""Converts an image of any size, greyscale or bilevel, to the input that `find_edges` expects."""

import math

import cv2
import numpy as np

from glyphfill.raster.canvas import CANVAS_SIZE, Coverage, to_ink
from glyphfill.raster.morphology import Mask, dilate_mask, label_blobs, open_mask

# A higher resolution costs time, and adds no detail that integer font units can represent.
_MAX_SIZE = 4 * CANVAS_SIZE
# Gaussian sigmas in pixels: one that removes aliasing, and one that reduces it but preserves one-pixel strokes.
_ANTIALIAS_SIGMA, _THIN_ANTIALIAS_SIGMA = 0.9, 0.45
# With fewer steps than this per pixel of edge, the edges are horizontal and vertical and need no smoothing.
_MIN_ALIASED_FRACTION = 0.1
# In pixels of the image. It makes a diagonal line about as wide as a horizontal one.
_CONTACT_RADIUS = 0.8
_MIN_UPSCALING = 4


def resample_coverage(coverage: Coverage) -> Coverage:
    if _is_bilevel(coverage):
        coverage = _smooth_aliasing(coverage)
    return _resize_coverage(coverage, min(max(len(coverage), CANVAS_SIZE), _MAX_SIZE))


def _resize_coverage(coverage: Coverage, size: int) -> Coverage:
    if size == len(coverage):
        return coverage
    interpolation = cv2.INTER_CUBIC if size > len(coverage) else cv2.INTER_AREA
    return np.asarray(cv2.resize(coverage, (size, size), interpolation=interpolation), np.uint8)


def _is_bilevel(coverage: Coverage) -> bool:
    return not ((coverage > 16) & (coverage < 240)).any()


def _smooth_aliasing(coverage: Coverage) -> Coverage:
    ink = to_ink(coverage)
    vertical_edges = ink[:, 1:] ^ ink[:, :-1]
    edge_length = vertical_edges.sum() + (ink[1:] ^ ink[:-1]).sum()
    is_aliased = (vertical_edges[1:] ^ vertical_edges[:-1]).sum() > _MIN_ALIASED_FRACTION * edge_length
    thin_mask = _find_thin_features(ink) | _find_thin_features(~ink)
    if not thin_mask.any() or len(ink) > _MAX_SIZE:
        return _blur_coverage(coverage, _ANTIALIAS_SIGMA) if is_aliased else coverage
    # A subpixel blur needs an upscaled image. It is applied only near `thin_mask`.
    factor = max(math.ceil(CANVAS_SIZE / len(ink)), _MIN_UPSCALING)
    size = min(factor * len(ink), _MAX_SIZE)
    fine = _resize_coverage(_blur_coverage(_upscale_ink(ink, factor), _THIN_ANTIALIAS_SIGMA * factor), size)
    coarse = _resize_coverage(_blur_coverage(coverage, _ANTIALIAS_SIGMA), size)
    weights = _resize_coverage(
        _blur_coverage(dilate_mask(thin_mask) * np.uint8(255), _THIN_ANTIALIAS_SIGMA), size
    ) / np.float32(255)
    return np.asarray(cv2.blendLinear(fine, coarse, weights, 1 - weights), np.uint8)


def _find_thin_features(mask: Mask) -> Mask:
    """Flag one-pixel lines and isolated pixels. A single pixel that protrudes from a wider shape is aliasing."""
    wide_mask = open_mask(mask, 2)
    labels, areas, _ = label_blobs(mask & ~wide_mask)
    return (areas > 1)[labels] | (mask & ~dilate_mask(wide_mask))


def _upscale_ink(ink: Mask, factor: int) -> Coverage:
    """Upscale `ink` by `factor`, and add a diamond where two pixels are connected only diagonally."""
    upscaled = (ink * np.uint8(255)).repeat(factor, 0).repeat(factor, 1)
    is_contact = (ink[:-1, :-1] == ink[1:, 1:]) & (ink[:-1, 1:] == ink[1:, :-1]) & (ink[:-1, :-1] != ink[:-1, 1:])
    offsets = np.abs(np.arange(-factor, factor) + 0.5)
    diamond = offsets[:, None] + offsets <= _CONTACT_RADIUS * factor
    for top, left in np.argwhere(is_contact) * factor:
        upscaled[top : top + 2 * factor, left : left + 2 * factor][diamond] = 255
    return upscaled


def _blur_coverage(coverage: Coverage, sigma: float) -> Coverage:
    return np.asarray(cv2.GaussianBlur(coverage, (0, 0), sigma), np.uint8)
