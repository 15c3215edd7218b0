import numpy as np
import pytest
from fontTools.pens.areaPen import AreaPen

from glyphfill.opentype.cubics import convert_to_cubic_contours
from glyphfill.opentype.outline import CurveType
from glyphfill.raster.canvas import CANVAS_SIZE, EM_SQUARE
from glyphfill.sources.library import bundled
from glyphfill.tracing import Outline, trace
from glyphfill.tracing.rendering import render_outline


def measure_area(draw):
    draw(pen := AreaPen())
    return pen.value


@pytest.mark.parametrize("character", "永鹰口。g")
def test_conversion_preserves_shape_and_reverses_direction_without_adding_curves(character):
    glyph = bundled("kai").draw(character)
    outline = trace(glyph.coverage, glyph.placement)
    cubic = convert_to_cubic_contours(outline, 0.7)
    cubic_outline = Outline.from_draw_function(cubic.replay, outline.advance, CurveType.CUBIC)
    expected, actual = (render_outline(o, glyph.placement, 1024).astype(int) for o in (outline, cubic_outline))
    # A pixel is 1.1 units, so an edge displaced by more would change a pixel from 0 to 255.
    assert np.abs(expected - actual).max() < 255
    assert measure_area(cubic.replay) == pytest.approx(-measure_area(outline.draw), rel=0.01)
    assert sum(operator == "curveTo" for operator, _ in cubic.value) <= (~outline.on_curve).sum()


def test_split_quadratic_curve_is_merged_into_one_cubic():
    points = np.int32([[0, 0], [0, 150], [150, 300], [300, 300], [300, 0]])
    outline = Outline(points, np.array([1, 0, 0, 1, 1], bool), np.int32([4]), 1000)
    assert convert_to_cubic_contours(outline, 0.7).value == [
        ("moveTo", ((0, 0),)),
        ("lineTo", ((300, 0),)),
        ("lineTo", ((300, 300),)),
        ("curveTo", ((100, 300), (0, 200), (0, 0))),
        ("closePath", ()),
    ]


def test_empty_outline_has_no_contours():
    assert convert_to_cubic_contours(trace(np.zeros((CANVAS_SIZE, CANVAS_SIZE), np.uint8), EM_SQUARE), 0.7).value == []
