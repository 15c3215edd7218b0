"""The standard conversions between quadratic and cubic Bézier curves, for a known number of output segments.

fontTools' cu2qu and qu2cu compute the same points, but choose that number from a tolerance, which is unknown here.
"""

import math
from collections.abc import Iterator
from functools import cache
from itertools import pairwise, product

import numpy as np
from fontTools.misc.bezierTools import splitCubicAtTC
from numpy.typing import NDArray

from glyphfill.opentype.contours import Segment

# Consecutive segments of a contour.
type Span = list[Segment]

IDENTITY, VIA_CUBIC = "identity", "via cubic"
_STEPS_PER_SEGMENT = 12
_TIE_OFFSETS = (1e-6 + 1e-6j, 1e-6 - 1e-6j, -1e-6 + 1e-6j, -1e-6 - 1e-6j)


def predict_conversions(span: Span, target: Span) -> Iterator[tuple[str, Span]]:
    """The name and unrounded result of each conversion of `span` to the degree and segment count of `target`."""
    degrees = (len(span[0]) - 1, len(target[0]) - 1)
    if degrees[0] == degrees[1]:
        yield IDENTITY, span
    if any(len(segment) != len(span[0]) for segment in span):
        return
    match degrees:
        case 2, 3:
            yield "to cubic", _merge_quadratics(span) if len(target) == 1 else _elevate_quadratics(span)
        case 3, 2 if len(span) == 1:
            yield "to quadratic", _approximate_cubic(span[0], len(target))
            for cubic in _round_cubic(span[0]):
                yield "to quadratic, rounded first", _approximate_cubic(cubic, len(target))
        case 2, 2 if cubics := _merge_quadratics(span):
            for cubic in _round_cubic(cubics[0]):
                yield VIA_CUBIC, _approximate_cubic(cubic, len(target))
        case 3, 3 if len(span) == 1:
            # A UFO with quadratic curves is read as cubics, so this includes a single conversion of a UFO.
            quadratics = _approximate_cubic(span[0], len(target))
            yield "via quadratic", _elevate_quadratics(quadratics)
            controls = [round_point(control) for _, control, _ in quadratics]
            yield "via rounded quadratic", _elevate_quadratics(_build_spline(target[0][0], controls, target[-1][-1]))


def round_point(point: complex) -> complex:
    """Halves round up, as in OpenType."""
    return complex(math.floor(point.real + 0.5), math.floor(point.imag + 0.5))


def measure_deviation(first: Span, second: Span) -> float:
    """The Hausdorff distance between two spans, in font units."""
    first_points, second_points = _flatten_span(first), _flatten_span(second)
    return max(_measure_distance(first_points, second_points), _measure_distance(second_points, first_points))


def _round_cubic(cubic: Segment) -> Iterator[Segment]:
    """Each way to round `cubic`. Floating-point error decides which way a computed half goes."""
    start, first_control, second_control, end = cubic
    roundings = ({round_point(point + offset) for offset in _TIE_OFFSETS} for point in (first_control, second_control))
    return product([round_point(start)], *roundings, [round_point(end)])


def _elevate_quadratics(span: Span) -> Span:
    return [(start, (start + 2 * control) / 3, (end + 2 * control) / 3, end) for start, control, end in span]


def _merge_quadratics(span: Span) -> Span:
    """One cubic with the end tangents of `span`. The handle lengths at each joint give the parameter intervals."""
    intervals = [1.0]
    for (_, incoming, joint), (_, outgoing, _) in pairwise(span):
        if joint in (incoming, outgoing):
            return []
        intervals.append(intervals[-1] * abs(outgoing - joint) / abs(joint - incoming))
    (start, first_control, _), (_, last_control, end) = span[0], span[-1]
    length = 2 / 3 * sum(intervals)
    return [(start, start + (first_control - start) * length, end + (last_control - end) * length / intervals[-1], end)]


def _approximate_cubic(cubic: Segment, segment_count: int) -> Span:
    start, first_control, second_control, end = cubic
    if segment_count == 1:
        # The control point is where the end tangents intersect.
        normal, tangent = (first_control - start).conjugate(), end - second_control
        determinant = (normal * tangent).imag
        offset = tangent * (normal * (start - second_control)).imag / determinant if determinant else 0
        return [(start, second_control + offset, end)]
    parts = splitCubicAtTC(*cubic, *(index / segment_count for index in range(1, segment_count)))
    controls = []
    for index, (p0, p1, p2, p3) in enumerate(parts):
        weight = index / (segment_count - 1)
        controls.append((1 - weight) * (3 * p1 - p0) / 2 + weight * (3 * p2 - p3) / 2)
    return _build_spline(start, controls, end)


def _build_spline(start: complex, controls: list[complex], end: complex) -> Span:
    """Quadratics whose inner on-curve points are implied."""
    nodes = [start, *((first + second) / 2 for first, second in pairwise(controls)), end]
    return list(zip(nodes, controls, nodes[1:], strict=False))


def _flatten_span(span: Span) -> NDArray[np.complex128]:
    return np.concatenate([_compute_bernstein_basis(len(segment) - 1) @ segment for segment in span])


@cache
def _compute_bernstein_basis(degree: int) -> NDArray[np.float64]:
    t = np.linspace(0, 1, _STEPS_PER_SEGMENT + 1)
    return np.stack([math.comb(degree, k) * t**k * (1 - t) ** (degree - k) for k in range(degree + 1)], axis=1)


def _measure_distance(points: NDArray[np.complex128], polyline: NDArray[np.complex128]) -> float:
    """The largest distance from one of `points` to `polyline`."""
    offsets, edges = points[:, None] - polyline[:-1], np.diff(polyline)
    t = np.clip((offsets * edges.conj()).real / (np.abs(edges) ** 2 + 1e-12), 0, 1)
    return float(np.abs(offsets - t * edges).min(axis=1).max())
