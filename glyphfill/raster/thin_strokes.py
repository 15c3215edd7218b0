"""Preserves thin and faint strokes, which downscaling or thresholding would erase."""

import cv2
import numpy as np

from glyphfill.raster.canvas import CANVAS_SIZE, Coverage, to_ink
from glyphfill.raster.morphology import Mask, dilate_mask, label_blobs, open_mask

# Coverage above which a pixel may belong to a stroke. A stroke half a pixel wide always has such pixels.
FAINT_INK_THRESHOLD = 63
# A thin blob shorter than this many times the minimum width is a corner or the tip of a wider stroke.
_MIN_STROKE_ASPECT = 6
# As a fraction of the image's longer side. A shorter blob of faint pixels is texture.
MIN_STROKE_LENGTH = 0.1
# As a fraction of the highest coverage nearby.
_MIN_RIDGE_HEIGHT = 0.9


def find_faint_strokes(coverage: Coverage, threshold: int = FAINT_INK_THRESHOLD) -> Mask:
    """Flag the strokes between `threshold` and half coverage, which are light or narrower than a pixel."""
    # Faint pixels beside the ink are its antialiased edge.
    window = _get_edge_window(coverage)
    faint = (coverage > threshold) & ~dilate_mask(to_ink(coverage), window)
    stroke_mask = _select_strokes(faint, coverage, min_length=max(MIN_STROKE_LENGTH * max(coverage.shape), 2))
    return dilate_mask(stroke_mask, window) & (coverage > threshold) if stroke_mask.any() else stroke_mask


def amplify_faint_strokes(coverage: Coverage) -> Coverage:
    """Scale each faint stroke by its local peak, so that it reaches full coverage at its own width."""
    # Exclude solid ink from `peaks`, or a gap would remain between it and the stroke.
    stroke_mask = coverage * (find_faint_strokes(coverage) & ~to_ink(coverage))
    peaks = cv2.dilate(stroke_mask, np.ones((3, 3), np.uint8))
    return np.maximum(coverage, cv2.divide(stroke_mask, np.maximum(peaks, 1), scale=255))


def widen_thin_strokes(coverage: Coverage, min_width: int) -> Coverage:
    """Make the strokes that are narrower than `min_width` pixels solid and that wide."""
    wide_mask = dilate_mask(open_mask(to_ink(coverage), min_width))
    stroke_mask = _select_strokes(
        (coverage > FAINT_INK_THRESHOLD) & ~wide_mask, coverage, min_length=_MIN_STROKE_ASPECT * min_width
    )
    if not stroke_mask.any():
        return coverage
    for width in range(2, min_width + 1):
        # Each pass adds one pixel to the parts that are still too narrow, on alternating sides.
        narrow_mask = stroke_mask & ~open_mask(stroke_mask, width)
        stroke_mask |= cv2.dilate(narrow_mask.view(np.uint8), np.ones((2, 2), np.uint8), anchor=(width % 2,) * 2) > 0
    return np.maximum(coverage, stroke_mask * np.uint8(255))


def measure_stroke_width(coverage: Coverage) -> float:
    """Return the mean stroke width in pixels: twice the ink area divided by its perimeter."""
    gradient = cv2.morphologyEx(coverage, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    return 2 * cv2.norm(coverage, cv2.NORM_L1) / max(cv2.norm(gradient, cv2.NORM_L1), 1)


def _select_strokes(mask: Mask, coverage: Coverage, min_length: float) -> Mask:
    """Select the blobs of `mask` that reach `min_length` and have a ridge. A blurred edge is long, but has none."""
    if not mask.any():
        return mask
    labels, _, extents = label_blobs(mask)
    peaks = cv2.dilate(coverage, np.ones((_get_edge_window(coverage),) * 2, np.uint8))
    is_ridge = coverage[mask] >= _MIN_RIDGE_HEIGHT * peaks[mask]
    ridge_lengths = np.bincount(labels[mask][is_ridge], minlength=len(extents))
    is_stroke = (extents >= min_length) & (ridge_lengths > extents / 4)
    return is_stroke[labels] if is_stroke.any() else np.zeros_like(mask)


def _get_edge_window(coverage: Coverage) -> int:
    """Return the kernel size for a radius of one canvas pixel, and of at least one pixel of `coverage`."""
    return 2 * max(round(max(coverage.shape) / CANVAS_SIZE), 1) + 1
