"""Separating ink from background in an image with an alpha channel."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill.raster.morphology import Mask, compute_distances, erode_mask, open_mask

# One channel of an image, shaped (height, width).
type Channel = NDArray[np.uint8]

# Grey levels, of 255, within which two tones count as one.
_TONE_TOLERANCE = 24
# The fraction of the maximum alpha from which a pixel's colour is reliable.
_OPAQUE_FRACTION = 0.9
# An opaque background fills this fraction of its convex hull,
# and has one tone on these fractions of its boundary and its area.
_MIN_BACKGROUND_SOLIDITY, _MIN_BACKGROUND_BOUNDARY_FRACTION, _MIN_BACKGROUND_AREA_FRACTION = 0.95, 0.75, 0.25
# The widest antialiased edge, as a fraction of the image's longer side.
_MAX_EDGE_WIDTH = 0.02
# Each of several ink colours makes up at least this fraction of the boundary.
_MIN_COLOUR_FRACTION = 0.02
# The fraction of pixels that is ignored at each end of the range of tones.
_OUTLIER_FRACTION = 0.002


def flatten_opaque_background(grey: Channel, alpha: Channel) -> Channel | None:
    """`grey` composited on the tone of the opaque background. None if the opaque area is only ink."""
    opaque = _find_opaque_pixels(alpha)
    interior = erode_mask(opaque)
    boundary_tones = grey[opaque & ~interior]
    if not boundary_tones.size or _is_uniform(grey[opaque]):
        return None
    background_tone = np.median(boundary_tones)
    background = opaque & (np.abs(grey - background_tone) <= _TONE_TOLERANCE)
    ink = opaque & ~background
    hull_area = cv2.contourArea(cv2.convexHull(np.asarray(cv2.findNonZero(opaque.view(np.uint8)))))
    if (
        np.mean(np.abs(boundary_tones - background_tone) <= _TONE_TOLERANCE) < _MIN_BACKGROUND_BOUNDARY_FRACTION
        or background.sum() < _MIN_BACKGROUND_AREA_FRACTION * opaque.sum()
        or opaque.sum() < _MIN_BACKGROUND_SOLIDITY * hull_area
        # The antialiased edge of a solid 一 is not ink on it.
        or (ink & interior).sum() <= ink.sum() / 2
        # A dark 田 with white counters is convex too, but its strokes are narrower than its counters.
        or (background_tone < 128 and compute_distances(background).max() < compute_distances(ink).max())
    ):
        return None
    return (background_tone + (grey - background_tone) * (alpha / alpha.max())).astype(np.uint8)


def extract_ink(grey: Channel, alpha: Channel) -> Channel:
    """The intensity of the ink at each pixel, on any scale.

    Usually that is `alpha`. But an editor that erases a background by its colour leaves that colour, the matte, in
    the antialiased edges, and may leave it in the counters.
    """
    opaque = _find_opaque_pixels(alpha)
    if _is_uniform(grey[opaque]):
        return alpha
    interior = erode_mask(opaque)
    boundary, inner_boundary = opaque & ~interior, interior & ~erode_mask(interior)
    has_soft_alpha = np.count_nonzero((alpha > 0) & ~opaque) > boundary.sum() / 2
    has_dark_matte = inner_boundary.any() and grey[boundary].mean() < grey[inner_boundary].mean() - _TONE_TOLERANCE / 2
    contrast = grey if has_dark_matte else ~grey
    strong = opaque & (contrast >= np.quantile(contrast[opaque], 0.95) / 2)
    light_ink = weak = opaque & ~strong
    if not has_soft_alpha:
        # Here edge pixels are weak too, but they lie in a narrow band beside the strong ones.
        is_distant = compute_distances(~strong) > _MAX_EDGE_WIDTH * max(grey.shape)
        light_ink = open_mask(weak & (contrast > _TONE_TOLERANCE), 3) & is_distant
    has_several_colours = min(light_ink[boundary].mean(), strong[boundary].mean()) > _MIN_COLOUR_FRACTION
    if has_several_colours or not weak.any():
        return alpha
    matte = np.quantile(contrast[opaque], _OUTLIER_FRACTION)
    return ((contrast - matte).clip(0) * (alpha / alpha.max())).astype(np.uint8)


def _find_opaque_pixels(alpha: Channel) -> Mask:
    return alpha >= _OPAQUE_FRACTION * alpha.max()


def _is_uniform(tones: NDArray[np.uint8]) -> bool:
    return bool(np.ptp(np.quantile(tones, [_OUTLIER_FRACTION, 1 - _OUTLIER_FRACTION])) <= _TONE_TOLERANCE)
