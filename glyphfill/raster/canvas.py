"""The square pixel grid of source glyphs, samples and generated glyphs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

CANVAS_SIZE = 128
EM_PIXELS = 112

# Shape (CANVAS_SIZE, CANVAS_SIZE) or (N, CANVAS_SIZE, CANVAS_SIZE), rows top down: 0 is background and 255 is ink.
type Coverage = NDArray[np.uint8]
# Thresholded coverage, in the same shapes: True is ink.
type Ink = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Placement:
    """The position of a canvas in a glyph's coordinate system. All fields but `units_per_pixel` are in font units.

    The canvas point (x, y), measured in pixels from its top left corner, is the font's point
    (left + x * units_per_pixel, top - y * units_per_pixel).
    """

    units_per_em: int
    units_per_pixel: float
    left: float
    top: float
    advance: float


# For glyphs without a font: the em square, 880 units above the baseline and 120 below, centred on the canvas.
EM_SQUARE = Placement(
    1000, 1000 / EM_PIXELS, 500 - CANVAS_SIZE / 2 * 1000 / EM_PIXELS, 380 + CANVAS_SIZE / 2 * 1000 / EM_PIXELS, 1000
)


def to_ink(coverage: Coverage, threshold: float = 0.5) -> Ink:
    return coverage > int(threshold * 255)


def compute_ink_boxes(coverage: Coverage) -> NDArray[np.int_]:
    """Return the left, top, right and bottom pixel edges of each glyph's ink. Shape (N, 4). No glyph may be blank."""
    ink = to_ink(coverage)
    columns, rows = ink.max(1), ink.max(2)
    right, bottom = columns.shape[1] - columns[:, ::-1].argmax(1), rows.shape[1] - rows[:, ::-1].argmax(1)
    return np.stack([columns.argmax(1), rows.argmax(1), right, bottom], 1)


def scale_placement(placement: Placement, units_per_em: int) -> Placement:
    """Convert `placement` to the coordinates of a font with `units_per_em`."""
    scale = units_per_em / placement.units_per_em
    return Placement(
        units_per_em,
        placement.units_per_pixel * scale,
        placement.left * scale,
        placement.top * scale,
        placement.advance * scale,
    )
