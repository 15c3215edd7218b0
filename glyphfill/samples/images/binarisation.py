"""Separating ink from background in an image file."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill.raster.image_io import read_grey_image
from glyphfill.raster.morphology import Mask, dilate_mask, label_blobs, open_mask
from glyphfill.raster.thin_strokes import FAINT_INK_THRESHOLD, MIN_STROKE_LENGTH, find_faint_strokes
from glyphfill.samples.images.transparency import extract_ink, flatten_opaque_background

# In grey levels, of 255. An image with less contrast is treated as uniform.
_MIN_CONTRAST = 32
# As a fraction of the total ink area.
_MAX_SPECKLE_FRACTION = 0.002
# As a fraction of the image's longer side.
_MAX_STROKE_WIDTH = 0.12
# Up to this size, strokes may be narrower than a pixel. Above it, lines up to this coverage are printed guides.
_MAX_SUBPIXEL_SIZE, _MAX_GUIDE_COVERAGE = 80, 100


@dataclass(frozen=True)
class DarknessImage:
    """An image's darkness, stretched so that its two main tones are 0 and 255. Transparency is background."""

    darkness: NDArray[np.uint8]
    # Whether the ink is the dark tone. None if that is ambiguous, as in a tight crop.
    is_ink_dark: bool | None

    def to_coverage(self, is_ink_dark_by_default: bool) -> NDArray[np.uint8]:
        is_ink_dark = is_ink_dark_by_default if self.is_ink_dark is None else self.is_ink_dark
        return _remove_speckles(self.darkness if is_ink_dark else 255 - self.darkness)


def read_darkness_image(path: Path) -> DarknessImage:
    grey, alpha = read_grey_image(path)
    if alpha is not None and alpha.min() < 128 and int(alpha.max()) - int(alpha.min()) >= _MIN_CONTRAST:
        if (flattened := flatten_opaque_background(grey, alpha)) is None:
            return DarknessImage(_stretch_contrast(extract_ink(grey, alpha)), True)
        grey = flattened
    elif alpha is not None and alpha.max() < _MIN_CONTRAST:
        return DarknessImage(np.zeros_like(grey), True)
    darkness = _stretch_contrast(255 - grey)
    dark_mask = darkness > 127
    dark_border_fraction = np.concatenate([dark_mask[0], dark_mask[-1], dark_mask[:, 0], dark_mask[:, -1]]).mean()
    is_dark_minority = bool(dark_mask.mean() < 0.5)
    has_uniform_border = dark_border_fraction < 0.005 if is_dark_minority else dark_border_fraction > 0.995
    # A bar such as 一 can fill its crop, but a square of one tone is empty.
    is_bar = max(dark_mask.shape) > 3 * min(dark_mask.shape)
    return DarknessImage(darkness, is_dark_minority if has_uniform_border and not is_bar else None)


def _stretch_contrast(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    threshold, _ = cv2.threshold(pixels, 0, 255, cv2.THRESH_OTSU)
    cumulative_counts = np.bincount(pixels.ravel(), minlength=256).cumsum()
    low_count = cumulative_counts[int(threshold)]
    # Edge pixels lie between the two tones, so each tone is a quantile far from the threshold.
    low, high = np.searchsorted(
        cumulative_counts, [low_count * 0.4, low_count + (cumulative_counts[-1] - low_count) * 0.7], side="right"
    )
    if low_count in (0, cumulative_counts[-1]) or high - low < _MIN_CONTRAST:
        return np.full_like(pixels, 255 if pixels.mean() > 127 else 0)
    return np.asarray(np.interp(np.arange(256), [low, high], [0, 255]).round(), np.uint8)[pixels]


def _remove_speckles(coverage: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Clear speckles and background texture: every pixel that is not near a stroke."""
    ink = coverage > 127
    if not ink.any():
        return np.zeros_like(coverage)
    labels, areas, extents = label_blobs(ink | _find_light_strokes(coverage))
    is_large = areas >= min(_MAX_SPECKLE_FRACTION * areas.sum(), areas.max() / 4)
    is_stroke = is_large | (extents >= MIN_STROKE_LENGTH * max(coverage.shape))
    return coverage * dilate_mask(is_stroke[labels], 5)


def _find_light_strokes(coverage: NDArray[np.uint8]) -> Mask:
    size = max(coverage.shape)
    threshold = FAINT_INK_THRESHOLD if size <= _MAX_SUBPIXEL_SIZE else _MAX_GUIDE_COVERAGE
    faint = find_faint_strokes(coverage, threshold)
    if not faint.any():
        return faint
    # A shadow is too wide to be a stroke.
    return faint & ~dilate_mask(open_mask(faint, max(round(_MAX_STROKE_WIDTH * size), 3)), 5)
