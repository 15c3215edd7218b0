"""Rasterizes an outline as a font renderer would."""

import numpy as np
from fontTools.pens.freetypePen import FreeTypePen

from glyphfill.opentype.outline import Outline
from glyphfill.raster.canvas import CANVAS_SIZE, Coverage, Placement


def render_outline(outline: Outline, placement: Placement, size: int = CANVAS_SIZE) -> Coverage:
    pen, scale = FreeTypePen(None), size / CANVAS_SIZE / placement.units_per_pixel
    outline.draw(pen)
    pixels, _ = pen.buffer(size, size, (scale, 0, 0, scale, -placement.left * scale, size - placement.top * scale))
    return np.frombuffer(pixels, np.uint8).reshape(size, size)
