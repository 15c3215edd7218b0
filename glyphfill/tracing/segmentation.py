"""Splits edges into lines and curves, minimising the segment count plus the weighted residual."""

from dataclasses import dataclass

import numpy as np

from glyphfill.opentype.contour_index import ContourIndex, Flags, Floats, Indices, expand_counts
from glyphfill.tracing.edges import POINT_SPACING, Edges
from glyphfill.tracing.shortest_path import find_min_cost_path
from glyphfill.tracing.span_fitting import SpanFits, SpanFitter
from glyphfill.tracing.squareness import compute_axis_tolerance

# The reduction in residual that justifies one more segment on a sharp edge.
_RESIDUAL_PER_SEGMENT = 0.012
# A quadratic curve's maximum distance from its arc, in pixels, and its maximum turning angle, in radians.
_MAX_ARC_ERROR, _MAX_CURVE_ANGLE = 0.07, 1.85
# Spans with at least this cost, in segments, are pruned.
_PRUNING_COST = 10
# The tangent error at the end of a line, in radians, that costs as much as one segment.
_TANGENT_TOLERANCE = 0.15
_MAX_CANDIDATES_SPANNED = 48
_SMOOTHING_KERNEL = np.hanning(9)[1:-1] / 4


@dataclass(frozen=True, slots=True)
class Segments:
    """Lines and quadratic curves, in contour order. `start` and `length` are measured in edge points."""

    contour_index: ContourIndex
    start: Floats
    length: Floats
    is_straight: Flags
    starts_at_corner: Flags
    softness: Floats


def segment_edges(edges: Edges, is_corner: Flags, squareness: float) -> Segments:
    curvature = np.abs(edges.contour_index.convolve_values(edges.turns, _SMOOTHING_KERNEL)[0])
    fitter = SpanFitter(edges, is_corner, start_indices=edges.contour_index.find_max_items(curvature + is_corner))
    contour_index, is_fixed = fitter.contour_index, fitter.is_corner.copy()
    is_fixed[contour_index.first] = is_fixed[contour_index.last] = True
    knots = _select_knots(curvature[fitter.edge_indices], is_fixed, contour_index)
    depth = _compute_depths(is_fixed[knots])
    start, end = _enumerate_spans(depth, is_contour_start=contour_index.index[knots] == 0)
    costs = _compute_costs(fitter.fit_spans(knots[start], knots[end]), squareness)
    retained = np.flatnonzero((np.minimum(*costs) < _PRUNING_COST) | (end - start == 1))
    start, end = start[retained], end[retained]
    path, is_straight = find_min_cost_path(start, end, costs.take(retained, 1), is_fixed[knots], depth)
    first, last = knots[start[path]], knots[end[path]]
    start_indices = edges.contour_index.index[fitter.edge_indices[first]]
    return _join_spans(
        contour_index.regroup_items(contour_index.contour[first]),
        start_indices,
        fitter.fit_spans(first, last),
        is_straight,
    )


def _select_knots(curvature: Floats, is_fixed: Flags, contour_index: ContourIndex) -> Indices:
    """Return the candidate segment boundaries: the fixed points, and others whose density grows with `curvature`."""
    bins = np.floor(contour_index.accumulate_by_glyph((np.sqrt(curvature) * 1.2).clip(POINT_SPACING / 8, 0.5)))
    is_candidate = np.diff(bins, prepend=0) > 0
    is_candidate.put(np.flatnonzero(is_fixed) + np.arange(-3, 4)[:, None], False, mode="clip")
    return np.flatnonzero(is_fixed | is_candidate)


def _compute_depths(is_fixed: Flags) -> Indices:
    """Return each knot's distance, in knots, from the preceding fixed knot."""
    indices = np.arange(len(is_fixed))
    return indices - np.roll(np.maximum.accumulate(indices * is_fixed), 1)


def _enumerate_spans(depth: Indices, is_contour_start: Flags) -> tuple[Indices, Indices]:
    """Return the first and last knot of every span with no fixed knot in its interior, sorted by last knot."""
    end, offset = expand_counts(np.minimum(depth, _MAX_CANDIDATES_SPANNED) * ~is_contour_start)
    return end - offset - 1, end


def _compute_costs(fits: SpanFits, squareness: float) -> Floats:
    """Return the cost of each span as a line and as an arc, in segments. Shape (2, span count)."""
    length, softness, turn = fits.length, fits.softness.clip(max=2.3), np.abs(fits.turn)
    tolerance, uncertainty = _RESIDUAL_PER_SEGMENT * softness**2, (softness - 1).clip(0, 1)
    # The tolerance grows with length, and much faster for axis-aligned lines in a style with high squareness.
    max_deviation = compute_axis_tolerance(squareness, softness, length)
    is_axis_aligned = np.abs(np.sin(2 * fits.heading)) / 2 * length < max_deviation
    tolerance_factor = (
        1 + length / 30 + is_axis_aligned * (squareness * softness) ** 2 * (2 * softness + length * 0.15 * uncertainty)
    )
    line_cost = 1 + fits.line_residual / (tolerance * tolerance_factor)
    arc_cost = 0.5 + 0.6 * _count_required_curves(turn, length) + fits.arc_residual / tolerance
    # Penalise arcs that are too short to be visible, and nearly straight ones on a soft, axis-aligned edge.
    is_nearly_straight = is_axis_aligned & (turn * length / 8 < max_deviation / 2)
    arc_cost += 2 * (length < 2) + 2 * is_nearly_straight * squareness**2 * uncertainty
    # Penalise tangent errors at smooth joints, or a soft edge's tolerance would let a span extend into the next curve.
    tangent_weight = ~fits.is_corner * uncertainty / _TANGENT_TOLERANCE**2
    line_cost += (tangent_weight * fits.tangent_error**2).sum(0).clip(max=6)
    arc_cost += (tangent_weight * (fits.tangent_error - fits.turn / 2) ** 2).sum(0).clip(max=6) / 4
    return np.stack([line_cost, arc_cost])


def _count_required_curves(turn: Floats, length: Floats) -> Floats:
    """The distance between a parabola and a circular arc is about radius * angle**4 / 128."""
    count_for_error = np.sqrt(np.sqrt(length * turn * turn**2 / (128 * _MAX_ARC_ERROR)))
    return np.ceil(np.maximum(count_for_error, turn / _MAX_CURVE_ANGLE) + 1e-9)


def _join_spans(contour_index: ContourIndex, start: Indices, fits: SpanFits, is_straight: Flags) -> Segments:
    """Insert a corner or a fillet where two spans meet at an angle, and split arcs into quadratic curves."""
    # A short line between two smooth joints has no vertex, so it could not absorb their angles. Make it a curve.
    is_straight = is_straight & ((fits.length > 3) | fits.is_corner.any(0))
    length, turn = fits.length / POINT_SPACING, fits.turn * ~is_straight
    joint_angle = fits.heading - turn / 2 - (fits.heading + turn / 2)[contour_index.previous]
    joint_angle = np.abs((joint_angle + np.pi) % (2 * np.pi) - np.pi)
    both_straight = is_straight & is_straight[contour_index.previous]
    min_length = np.minimum(length, length[contour_index.previous])
    is_obtuse_corner = (
        (joint_angle > np.where(both_straight, 0.2, 0.45)) & (joint_angle < 2) & (min_length > 5 * fits.softness)
    )
    starts_at_corner = fits.is_corner[0] | is_obtuse_corner
    is_filleted = ~starts_at_corner & (both_straight | (joint_angle * min_length * POINT_SPACING > 0.5 * fits.softness))
    # One quadratic curve turns by at most `_MAX_CURVE_ANGLE`.
    fillet_counts = is_filleted * (1 + (joint_angle > _MAX_CURVE_ANGLE))
    radius = is_filleted * np.minimum(min_length / 3, np.maximum(1.2 / (joint_angle + 0.01), joint_angle / 1.5))
    remaining_length = length - radius - radius[contour_index.next]
    curve_counts = _count_required_curves(
        np.abs(turn) * remaining_length / length, remaining_length * POINT_SPACING
    ).astype(np.intp)
    # The fillets at the start of a span have a negative `index_in_span`.
    span, index_in_span = expand_counts(curve_counts + fillet_counts)
    index_in_span -= fillet_counts[span]
    segment_length = np.where(
        index_in_span < 0, (2 * radius / fillet_counts.clip(1))[span], (remaining_length / curve_counts)[span]
    )
    return Segments(
        contour_index=contour_index.repeat_items(curve_counts + fillet_counts),
        start=(start + radius)[span] + index_in_span * segment_length,
        length=segment_length,
        is_straight=is_straight[span] & (index_in_span >= 0),
        starts_at_corner=starts_at_corner[span] & (index_in_span == 0),
        softness=fits.softness[span],
    )
