"""Fits a line and an arc to any span of an edge in constant time.

The integral of the heading over the arc length is linear for a line and quadratic for an arc, and its residual
approximates the distance from the edge. Prefix sums of its moments give the least-squares fit of any span.
"""

from dataclasses import dataclass

import numpy as np

from glyphfill.opentype.contour_index import ContourIndex, Flags, Floats, Indices
from glyphfill.tracing.edges import POINT_SPACING, Edges


@dataclass(frozen=True, slots=True)
class SpanFits:
    """The least-squares line and arc of each span. Lengths are in canvas pixels, and angles in radians."""

    length: Floats
    softness: Floats
    # The direction of the line, which is also that of the arc at its midpoint, and the arc's turning angle.
    heading: Floats
    turn: Floats
    # The integral of the squared distance from the edge.
    line_residual: Floats
    arc_residual: Floats
    # Shape (2, span count), for both ends: whether it is a corner, and the angle between the edge and the line.
    is_corner: Flags
    tangent_error: Floats


class SpanFitter:
    """Prefix sums over `edges`. Each contour is opened at `start_indices`, and repeats its first point at its end."""

    def __init__(self, edges: Edges, is_corner: Flags, start_indices: Indices) -> None:
        self.contour_index = contour_index = ContourIndex(
            edges.contour_index.sizes + 1, edges.contour_index.contour_glyph
        )
        # Each point's index in `edges`.
        self.edge_indices = start_indices.repeat(contour_index.sizes) + contour_index.index
        self.edge_indices -= (
            self.edge_indices > edges.contour_index.last.repeat(contour_index.sizes)
        ) * edges.contour_index.sizes.repeat(contour_index.sizes)
        self.is_corner = is_corner[self.edge_indices]
        turns, softness = edges.turns[self.edge_indices], edges.softness[self.edge_indices]
        cumulative_turn = contour_index.accumulate_by_glyph(turns)
        outgoing_heading = cumulative_turn + (
            np.angle(edges.deltas[start_indices]) - cumulative_turn[contour_index.first]
        ).repeat(contour_index.sizes)
        heading_integral = (contour_index.accumulate_by_glyph(outgoing_heading) - outgoing_heading) * POINT_SPACING
        heading_integral -= heading_integral[contour_index.first].repeat(contour_index.sizes)
        self._position, self._heading = contour_index.index.astype(float), outgoing_heading - turns / 2
        # The sharpest points dominate a span's softness, so that a long line cannot ignore a sharp detail.
        self._sharpness_sums = contour_index.accumulate_by_glyph(1 / np.square(np.square(softness)))
        # Sampling rounds a corner, so the points next to one are excluded from the fit.
        self._trim_counts = np.zeros(contour_index.item_count, np.intp)
        self._trim_counts[self.is_corner] = 2 * softness[self.is_corner] ** 0.7 + 0.5
        moments = np.stack(
            [
                heading_integral,
                heading_integral * self._position,
                heading_integral * self._position**2,
                heading_integral**2,
            ]
        )
        self._inclusive_sums = contour_index.accumulate_by_glyph(moments)
        self._exclusive_sums = self._inclusive_sums - moments

    def fit_spans(self, first: Indices, last: Indices) -> SpanFits:
        """Fit the points from `first` to `last` by least squares, with orthogonal polynomials."""
        step_count = last - first
        max_trim = (step_count - 1) >> 1
        low = first + np.minimum(self._trim_counts[first], max_trim)
        high = last - np.minimum(self._trim_counts[last], max_trim)
        sum0, sum1, sum2, sum_of_squares = self._inclusive_sums.take(high, 1) - self._exclusive_sums.take(low, 1)
        point_count = high - low + 1.0
        middle = self._position[low] + (point_count - 1) / 2
        variance = (point_count**2 - 1) / 12
        linear = sum1 - middle * sum0
        quadratic = sum2 - middle * (sum1 + linear) - variance * sum0
        slope = linear / (point_count * variance)
        half_curvature = (
            quadratic / np.maximum(point_count * variance * (point_count**2 - 4) / 15, 1e-3) * (point_count > 2)
        )
        line_residual = (sum_of_squares - sum0**2 / point_count - slope * linear) * POINT_SPACING
        heading = slope / POINT_SPACING
        return SpanFits(
            length=step_count * POINT_SPACING,
            softness=np.sqrt(np.sqrt(step_count / (self._sharpness_sums[last] - self._sharpness_sums[first]))),
            heading=heading,
            turn=half_curvature * step_count * (2 / POINT_SPACING),
            line_residual=line_residual,
            arc_residual=line_residual - half_curvature * quadratic * POINT_SPACING,
            is_corner=np.stack([self.is_corner[first], self.is_corner[last]]),
            tangent_error=np.stack([heading - self._heading[first], self._heading[last] - heading]),
        )
