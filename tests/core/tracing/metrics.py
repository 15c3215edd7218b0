"""Outline metrics that are independent of the tracer: FreeType rasterizes, and Skia detects overlaps."""

from dataclasses import dataclass

import freetype
import numpy as np
import pathops
from fontTools.pens.areaPen import AreaPen

from glyphfill.raster.canvas import CANVAS_SIZE, Placement, to_ink
from glyphfill.raster.rasterizer import Rasterizer


@dataclass
class ReferenceGlyphs:
    """A font's glyphs rendered at canvas size and at 512 px, and their total point count."""

    placement: Placement
    coverage: np.ndarray
    high_resolution: np.ndarray
    point_count: int


def load_reference_glyphs(path, characters, face_index=0):
    rasterizer, face = Rasterizer(path.read_bytes(), face_index), freetype.Face(str(path), face_index)
    available_characters = [character for character in characters if rasterizer.get_extent(character)]
    placement, point_count = rasterizer.compute_centred_placement(available_characters), 0
    for character in available_characters:
        face.load_char(character, freetype.FT_LOAD_NO_SCALE)
        point_count += face.glyph.outline.n_points
    coverage, high_resolution = (
        np.stack([rasterizer.render_glyph(c, placement, size) for c in available_characters])
        for size in (CANVAS_SIZE, 512)
    )
    return ReferenceGlyphs(placement, coverage, high_resolution, point_count)


def compute_iou(first, second):
    first, second = to_ink(first), to_ink(second)
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


def is_overlap_free(outline):
    """Return whether overlap removal has no effect on `outline`: no contour intersects or has the wrong direction."""
    path, original_area = pathops.Path(), AreaPen()
    outline.draw(path.getPen())
    outline.draw(original_area)
    simplified, simplified_area = pathops.simplify(path, clockwise=True), AreaPen()
    simplified.draw(simplified_area)
    return (
        len(list(simplified.contours)) == len(outline.contour_ends)
        and abs(original_area.value - simplified_area.value) < 1
    )
