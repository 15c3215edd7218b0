"""TrueType contours in a UFO.

fontmake's overlap removal accepts only cubic curves, so the contours are stored as the exact cubic equivalents. The
glyph's lib keeps the original points, which its instructions address by index. They are restored for TrueType output
unless the outline has been edited.
"""

from itertools import batched

from ufoLib2.objects import Contour, Glyph, Point

LIB_KEY = "glyphfill.trueTypeContours"
# In font units: an editor may round coordinates to integers.
_ROUNDING_TOLERANCE = 0.51
_DECIMAL_DIGITS = 3

# x, y and whether the point is on the curve.
type TrueTypePoint = tuple[float, float, bool]


def convert_to_cubic(glyph: Glyph) -> None:
    """Replace the quadratic contours of `glyph` by cubic ones in PostScript direction."""
    if glyph.contours:
        contours = [[(point.x, point.y, point.type is not None) for point in contour] for contour in glyph.contours]
        glyph.lib[LIB_KEY] = [" ".join(f"{x:g} {y:g} {on_curve:d}" for x, y, on_curve in points) for points in contours]
        glyph.contours = list(map(_create_cubic_contour, contours))


def restore_quadratic(glyph: Glyph) -> bool:
    """Restore the contours that `convert_to_cubic` replaced. Return False if there are none or `glyph` was edited."""
    try:
        contours = [
            [(float(x), float(y), on_curve == "1") for x, y, on_curve in batched(text.split(), 3, strict=True)]
            for text in glyph.lib.get(LIB_KEY, ())
        ]
    except AttributeError, TypeError, ValueError:
        # The lib entry is malformed, so only the cubic contours are usable.
        return False
    if not contours or not all(contours) or len(contours) != len(glyph.contours):
        return False
    if not all(map(_is_same_contour, map(_create_cubic_contour, contours), glyph.contours, strict=True)):
        return False
    glyph.contours = list(map(_create_quadratic_contour, contours))
    return True


def _create_quadratic_contour(points: list[TrueTypePoint]) -> Contour:
    return Contour(
        [
            Point(x, y, ("line" if points[index - 1][2] else "qcurve") if on_curve else None)
            for index, (x, y, on_curve) in enumerate(points)
        ]
    )


def _create_cubic_contour(points: list[TrueTypePoint]) -> Contour:
    points = points[:1] + points[:0:-1]
    cubic_points = []
    for index, (x, y, on_curve) in enumerate(points):
        previous_point, next_point = points[index - 1], points[(index + 1) % len(points)]
        if on_curve:
            cubic_points.append(Point(x, y, "line" if previous_point[2] else "curve"))
            continue
        for neighbour_x, neighbour_y, is_neighbour_on_curve in (previous_point, next_point):
            # A cubic control point lies a third of the way from the quadratic one to the end of the segment. Between
            # two off-curve points that end is their midpoint.
            divisor = 3 if is_neighbour_on_curve else 6
            control_x, control_y = x + (neighbour_x - x) / divisor, y + (neighbour_y - y) / divisor
            cubic_points.append(Point(_round_coordinate(control_x), _round_coordinate(control_y)))
        if not next_point[2]:
            middle_x, middle_y = (x + next_point[0]) / 2, (y + next_point[1]) / 2
            cubic_points.append(Point(_round_coordinate(middle_x), _round_coordinate(middle_y), "curve", smooth=True))
    start_index = next(index for index, point in enumerate(cubic_points) if point.type)
    return Contour(cubic_points[start_index:] + cubic_points[:start_index])


def _round_coordinate(value: float) -> float:
    return int(value) if value.is_integer() else round(value, _DECIMAL_DIGITS)


def _is_same_contour(expected: Contour, actual: Contour) -> bool:
    """An editor may start a closed contour at another point."""
    if len(expected) != len(actual):
        return False
    return any(
        all(map(_is_same_point, expected.points, actual.points[index:] + actual.points[:index], strict=True))
        for index, point in enumerate(actual.points)
        if _is_same_point(expected.points[0], point)
    )


def _is_same_point(expected: Point, actual: Point) -> bool:
    distance = max(abs(expected.x - actual.x), abs(expected.y - actual.y))
    return expected.type == actual.type and distance <= _ROUNDING_TOLERANCE
