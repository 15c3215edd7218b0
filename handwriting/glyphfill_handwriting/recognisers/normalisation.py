"""Shape normalisation of a glyph's position, size, slant and stroke density, before feature extraction."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill.raster.canvas import Coverage

SIDE = 64

# Normalised characters, shaped (N, SIDE, SIDE): 0 is background and 255 is ink.
type NormalisedGlyphs = NDArray[np.uint8]

# A batch this small stays in the processor's cache.
BATCH_SIZE = 32
_EXTENT_SIGMAS = 1.95  # the distance from the centre to the frame, in one-sided standard deviations of the contour
_STRIP_WEIGHT = 0.5  # the weight of an outer strip's own moments against the whole glyph's
_CROSS_KERNEL = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
_POSITIONS = np.linspace(-1, 1, SIDE, dtype=np.float32)
# The weights of the first, middle and last strip at each position across the frame, shaped (SIDE, 3).
_BLEND_WEIGHTS = np.stack(
    [np.maximum(-_POSITIONS, 0), np.zeros_like(_POSITIONS), np.maximum(_POSITIONS, 0)], 1
) * np.float32(_STRIP_WEIGHT)
_BLEND_WEIGHTS[:, 1] = 1 - _BLEND_WEIGHTS.sum(1)


def normalise_glyphs(glyphs: Coverage) -> NormalisedGlyphs:
    """Pseudo-two-dimensional bi-moment normalisation of `glyphs`, shaped (N, height, width). Blanks stay blank."""
    normalised_glyphs = np.empty((len(glyphs), SIDE, SIDE), np.uint8)
    for start in range(0, len(glyphs), BATCH_SIZE):
        normalised_glyphs[start : start + BATCH_SIZE] = _normalise_batch(glyphs[start : start + BATCH_SIZE])
    return normalised_glyphs


def stack_padded_glyphs(glyphs: Coverage) -> NDArray[np.uint8]:
    """Stack `glyphs` vertically, each with one pixel of padding, so that one OpenCV call processes them all."""
    glyph_count, height, width = glyphs.shape
    stacked = np.zeros((glyph_count, height + 2, width + 2), np.uint8)
    stacked[:, 1:-1, 1:-1] = glyphs
    return stacked.reshape(-1, width + 2)


def _normalise_batch(glyphs: Coverage) -> NormalisedGlyphs:
    if max(glyphs.shape[1:]) > SIDE:
        scale = SIDE / max(glyphs.shape[1:])
        size = [max(1, round(side * scale)) for side in (glyphs.shape[2], glyphs.shape[1])]
        glyphs = np.stack([cv2.resize(glyph, size, interpolation=cv2.INTER_AREA) for glyph in glyphs])
    stacked = stack_padded_glyphs(glyphs)
    glyph_count, height, width = len(glyphs), len(stacked) // len(glyphs), stacked.shape[1]
    # Moments of the contour, unlike those of the ink, are independent of stroke width.
    contour = (
        cv2.morphologyEx(stacked, cv2.MORPH_GRADIENT, _CROSS_KERNEL)
        .astype(np.float32)
        .reshape(glyph_count, height, width)
    )
    centre_x, left, right = _compute_moments(_compute_strip_profiles(contour))
    centre_y, above, below = _compute_moments(_compute_strip_profiles(contour.transpose(0, 2, 1)))
    # An elongated glyph such as 一 keeps part of its aspect ratio.
    extent_x, extent_y = (left + right)[:, 1:2], (above + below)[:, 1:2]
    aspect_ratio = np.sqrt(np.sin(np.pi / 2 * np.minimum(extent_x, extent_y) / np.maximum(extent_x, extent_y)))
    fill_x, fill_y = np.where(extent_x < extent_y, aspect_ratio, 1), np.where(extent_x < extent_y, 1, aspect_ratio)
    x = _BLEND_WEIGHTS @ _compute_sampling_curve(centre_x, left / fill_x, right / fill_x)
    y = _compute_sampling_curve(centre_y, above / fill_y, below / fill_y).transpose(0, 2, 1) @ _BLEND_WEIGHTS.T
    np.clip(y, 0, height - 1, out=y)
    y += np.arange(glyph_count, dtype=np.float32)[:, None, None] * height
    normalised_glyphs = cv2.remap(stacked, x.reshape(-1, SIDE), y.reshape(-1, SIDE), cv2.INTER_LINEAR)
    return np.asarray(normalised_glyphs, np.uint8).reshape(glyph_count, SIDE, SIDE)


def _compute_strip_profiles(contour: NDArray[np.float32]) -> NDArray[np.float32]:
    """Return the column sums of `contour` for the upper strip, the full glyph and the lower strip: (N, 3, width)."""
    centre, lower_extent, upper_extent = _compute_moments((contour @ np.ones(contour.shape[2], np.float32))[:, None])
    offsets = np.arange(contour.shape[1], dtype=np.float32) - centre
    # The 0.05 floor makes a strip without contour fall back to the full glyph's profile.
    strip_weights = [
        np.clip(-offsets / lower_extent, 0.05, 1),
        np.ones_like(offsets),
        np.clip(offsets / upper_extent, 0.05, 1),
    ]
    return np.stack(strip_weights, 1) @ contour


def _compute_moments(profiles: NDArray[np.float32]) -> tuple[NDArray[np.float32], ...]:
    """Return the centroid of each of `profiles` along the last axis, and its lower and upper extent."""
    positions = np.arange(profiles.shape[-1], dtype=np.float32)
    profiles = profiles + np.float32(1e-6)
    centre = (profiles @ positions) / profiles.sum(-1)
    offsets = positions - centre[..., None]
    sides = profiles * (offsets < 0), profiles * (offsets >= 0)
    variances = ((side * offsets * offsets).sum(-1) / (side.sum(-1) + np.float32(1e-6)) for side in sides)
    return centre, *(_EXTENT_SIGMAS * np.sqrt(variance + np.float32(0.25)) for variance in variances)


def _compute_sampling_curve(
    centre: NDArray[np.floating], lower_extent: NDArray[np.floating], upper_extent: NDArray[np.floating]
) -> NDArray:
    """Return the input coordinate of each output position: the parabola through both extents and `centre`."""
    half_extent = (upper_extent + lower_extent) / 2
    # A larger curvature would make the curve non-monotonic.
    curvature = np.clip((upper_extent - lower_extent) / 2, -half_extent / 2, half_extent / 2)
    return centre[..., None] + half_extent[..., None] * _POSITIONS + curvature[..., None] * _POSITIONS**2
