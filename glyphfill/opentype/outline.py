"""The contours and advance of one glyph, as arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Self

import numpy as np
from fontTools.misc.roundTools import noRound
from fontTools.pens.basePen import AbstractPen
from fontTools.pens.pointPen import AbstractPointPen, PointToSegmentPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib.tables._g_l_y_f import flagOnCurve
from numpy.typing import NDArray

type DrawFunction = Callable[[AbstractPen], None]


class CurveType(Enum):
    """The value is the name of the OpenType outline format that stores such curves."""

    # Outer contours are clockwise. An on-curve point is implied midway between two off-curve points.
    QUADRATIC = "TrueType"
    # Outer contours are counter-clockwise. Off-curve points occur in pairs.
    CUBIC = "CFF"


@dataclass(frozen=True, slots=True, eq=False)
class Outline:
    """Closed contours in integer font units, y up. Each starts with an on-curve point. An empty glyph has no points."""

    # Shapes (N, 2), (N,) and (contour count,). `contour_ends` has the index of each contour's last point.
    points: NDArray[np.int32]
    on_curve: NDArray[np.bool_]
    contour_ends: NDArray[np.int32]
    advance: int
    curve_type: CurveType = CurveType.QUADRATIC

    @classmethod
    def from_draw_function(cls, draw: DrawFunction, advance: int, curve_type: CurveType) -> Self:
        """Record the contours of `draw`, which has no components and only curves of `curve_type`."""
        draw(pen := TTGlyphPen(None))
        glyph = pen.glyph(round=noRound)
        points = np.array(glyph.coordinates.array).reshape(-1, 2)
        on_curve = np.array(glyph.flags, np.uint8) & flagOnCurve != 0
        contour_ends = np.array(glyph.endPtsOfContours, np.int32)
        is_implied = np.zeros(len(points), bool)
        if curve_type is CurveType.QUADRATIC:
            # Rounding would move these points. The pen's `dropImpliedOnCurves` also drops a contour's first point.
            is_midpoint = (points[:-2] + points[2:] == 2 * points[1:-1]).all(1)
            is_implied[1:-1] = is_midpoint & on_curve[1:-1] & ~on_curve[:-2] & ~on_curve[2:]
            is_implied[contour_ends[:-1] + 1] = False
            contour_ends -= is_implied.cumsum(dtype=np.int32)[contour_ends]
        rounded_points = np.floor(points[~is_implied] + 0.5).astype(np.int32)
        return cls(rounded_points, on_curve[~is_implied], contour_ends, advance, curve_type)

    def draw(self, pen: AbstractPen) -> None:
        self.draw_points(PointToSegmentPen(pen))

    def draw_points(self, pen: AbstractPointPen) -> None:
        points, on_curve, start = self.points.tolist(), self.on_curve.tolist(), 0
        curve_segment_type = "curve" if self.curve_type is CurveType.CUBIC else "qcurve"
        for end in self.contour_ends.tolist():
            pen.beginPath()
            follows_off_curve = not on_curve[end]
            for index in range(start, end + 1):
                segment_type = (curve_segment_type if follows_off_curve else "line") if on_curve[index] else None
                pen.addPoint(tuple(points[index]), segment_type)
                follows_off_curve = segment_type is None
            pen.endPath()
            start = end + 1
