"""Contact sheets: images of many glyphs in a grid."""

import numpy as np
from PIL import Image

from glyphfill.raster.canvas import Coverage


def render_contact_sheet(glyphs: Coverage, column_count: int = 20) -> Image.Image:
    """Render `glyphs`, of shape (N, height, width), black on white in row-major order."""
    glyph_count, height, width = glyphs.shape
    column_count = min(column_count, glyph_count)
    cells = np.pad(glyphs, ((0, -glyph_count % column_count), (0, 0), (0, 0))).reshape(-1, column_count, height, width)
    return Image.fromarray(255 - cells.transpose(0, 2, 1, 3).reshape(-1, column_count * width))
