"""Contours in integer font units, and their validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from glyphfill.opentype.contour_index import (
    CanvasLocations,
    ContourIndex,
    Flags,
    Floats,
    Indices,
    Points,
    compute_cross_product,
    expand_counts,
)
from glyphfill.opentype.outline import Outline
from glyphfill.raster.canvas import Placement

# The Bezier parameters at which curves are flattened. They are densest at the ends, since two curves that form
# an acute corner may intersect close to it.
_FLATTENING_PARAMETERS = np.array([0, 0.01, 0.04, 0.1, 0.18, 0.28, 0.39, 0.5, 0.61, 0.72, 0.82, 0.9, 0.96, 0.99])


@dataclass(frozen=True, slots=True)
class Contours:
    # Integer font units as x + iy, with y up.
    points: Points
    on_curve: Flags
    contour_index: ContourIndex
    # One for each glyph of the batch.
    placements: Sequence[Placement]

    @classmethod
    def from_canvas_points(
        cls, canvas_points: Points, on_curve: Flags, contour_index: ContourIndex, placements: Sequence[Placement]
    ) -> Self:
        """Round `canvas_points` to font units, and drop the resulting zero-length lines."""
        scale, origin = _get_transforms(placements, contour_index.glyph)
        points = np.round(canvas_points.conj() * scale + origin)
        is_kept = ~(on_curve & on_curve[contour_index.next] & (points == points[contour_index.next]))
        is_kept[contour_index.first[~np.logical_or.reduceat(is_kept, contour_index.first)]] = True
        return cls(points[is_kept], on_curve[is_kept], contour_index.repeat_items(is_kept), placements)

    def to_outline(self, glyph: int) -> Outline:
        glyph_slice = self.contour_index.glyph_slices.get(glyph, slice(0, 0))
        points = self.points[glyph_slice].view(float).reshape(-1, 2).astype(np.int32)
        last_indices = self.contour_index.last[self.contour_index.contour_glyph == glyph]
        contour_ends = (last_indices - glyph_slice.start).astype(np.int32)
        return Outline(points, self.on_curve[glyph_slice].copy(), contour_ends, round(self.placements[glyph].advance))

    def find_errors(self, encloses_ink: Flags) -> CanvasLocations:
        """Return the locations of intersections, and of contours whose direction contradicts `encloses_ink`."""
        polygon, contour_index = self._flatten_curves()
        reversed_indices = np.flatnonzero(
            (contour_index.compute_areas(polygon) * np.where(encloses_ink, 1, -1) >= 0).repeat(contour_index.sizes)
        )
        intersections, side_indices = _find_intersections(polygon, contour_index)
        glyph = contour_index.glyph[np.concatenate([side_indices, reversed_indices])]
        scale, origin = _get_transforms(self.placements, glyph)
        error_points: Points = np.concatenate([intersections, polygon[reversed_indices]])
        return CanvasLocations((error_points - origin).conj() / scale, glyph)

    def _flatten_curves(self) -> tuple[Points, ContourIndex]:
        """Approximate the contours with polygons."""
        points, on_curve, contour_index = self.points, self.on_curve, self.contour_index
        start, end = contour_index.compute_curve_ends(points, on_curve)
        # An on-curve point before a curve needs no vertex: it is the curve's first one.
        vertex_counts = np.where(on_curve, on_curve[contour_index.next], len(_FLATTENING_PARAMETERS))
        start, control, end = (array[~on_curve, None] for array in (start, points, end))
        polygon = points.repeat(vertex_counts)
        polygon[~on_curve.repeat(vertex_counts)] = (
            start
            + _FLATTENING_PARAMETERS * (2 * (control - start) + _FLATTENING_PARAMETERS * (start + end - 2 * control))
        ).ravel()
        return polygon, contour_index.repeat_items(vertex_counts)


def _get_transforms(placements: Sequence[Placement], glyph: Indices) -> tuple[Floats, Points]:
    """Return the font units per pixel and the canvas origin for each index in `glyph`."""
    scales = np.array([placement.units_per_pixel for placement in placements])
    return scales[glyph], np.array([complex(placement.left, placement.top) for placement in placements])[glyph]


def _find_intersections(start: Points, contour_index: ContourIndex) -> tuple[Points, Indices]:
    """Return the intersections of non-adjacent polygon sides in each glyph, and a side index for each."""
    end = start[contour_index.next]
    # Offset the glyphs horizontally, so that no two overlap.
    shift = contour_index.glyph * (np.ptp(start.real) + 1)
    left, right = np.minimum(start.real, end.real) + shift, np.maximum(start.real, end.real) + shift
    # Sweep: after sorting by `left`, the later sides that overlap a side in x form a contiguous range.
    order = left.argsort()
    min_y, max_y = np.minimum(start.imag, end.imag)[order], np.maximum(start.imag, end.imag)[order]
    a, offset = expand_counts(left[order].searchsorted(right[order], "right") - np.arange(1, len(order) + 1))
    b = a + offset + 1
    overlapping = np.flatnonzero((min_y[a] <= max_y[b]) & (min_y[b] <= max_y[a]))
    a, b = order[a[overlapping]], order[b[overlapping]]
    is_nonadjacent = (contour_index.next[a] != b) & (contour_index.next[b] != a)
    a, b = np.minimum(a, b)[is_nonadjacent], np.maximum(a, b)[is_nonadjacent]
    direction_a, direction_b = end[a] - start[a], end[b] - start[b]
    intersects = (
        compute_cross_product(direction_a, start[b] - start[a]) * compute_cross_product(direction_a, end[b] - start[a])
        <= 0
    )
    distances_from_b = (
        compute_cross_product(direction_b, start[a] - start[b]),
        compute_cross_product(direction_b, end[a] - start[b]),
    )
    intersects &= distances_from_b[0] * distances_from_b[1] <= 0
    start_distance, end_distance = np.abs(distances_from_b)[:, intersects]
    offsets = direction_a[intersects] * start_distance / (start_distance + end_distance + 1e-9)
    return start[a[intersects]] + offsets, a[intersects]
