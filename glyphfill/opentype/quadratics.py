"""Conversion of cubic contours to quadratic ones."""

from fontTools.pens.cu2quPen import Cu2QuPen

from glyphfill.opentype.outline import CurveType, DrawFunction, Outline


def convert_to_quadratic_outline(draw_cubic: DrawFunction, advance: int, tolerance: float) -> Outline:
    """Approximate the curves of `draw_cubic` within `tolerance` font units, and reverse the contour direction."""
    return Outline.from_draw_function(
        lambda pen: draw_cubic(Cu2QuPen(pen, tolerance, reverse_direction=True)), advance, CurveType.QUADRATIC
    )
