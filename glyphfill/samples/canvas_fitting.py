"""Fitting the canvas around the samples."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from glyphfill.raster.canvas import CANVAS_SIZE, Placement
from glyphfill.raster.rasterizer import Extent
from glyphfill.samples.glyph_set import SkippedItem

# A glyph whose radius exceeds the median by this factor is an outlier.
_OUTLIER_RATIO = 1.5


def fit_canvas(
    extents: Mapping[str, Extent], placement: Placement, required_characters: Collection[str] = ()
) -> tuple[str, Placement, list[SkippedItem]]:
    """Return the characters that fit, the placement, and the skipped items.

    `placement` is enlarged about its centre only if a glyph would be clipped, and never for an outlier.
    The largest 1% need not fit, unless they are among `required_characters`.
    """
    if not extents:
        return "", placement, []
    half_size = CANVAS_SIZE / 2 * placement.units_per_pixel
    x, y = placement.left + half_size, placement.top - half_size
    radius = np.array([max(x - e.left, e.right - x, e.top - y, y - e.bottom) for e in extents.values()])
    is_inlier = radius <= _OUTLIER_RATIO * np.median(radius)
    is_required = np.array([character in required_characters for character in extents])
    required_radius = float(
        radius[is_inlier & is_required].max(initial=np.quantile(radius[is_inlier], 0.99, method="higher"))
    )
    if required_radius > half_size:
        half_size = required_radius
        placement = replace(
            placement, units_per_pixel=half_size / (CANVAS_SIZE / 2), left=x - half_size, top=y + half_size
        )
    characters = np.array(list(extents))
    oversized_characters = "".join(characters[radius > half_size])
    skipped_items = [
        SkippedItem.from_characters(oversized_characters, "far larger than the other hanzi, so kept but not trained on")
    ]
    return "".join(characters[radius <= half_size]), placement, skipped_items if oversized_characters else []
