"""Corner detection from the turning angle along an edge."""

import numpy as np

from glyphfill.opentype.contour_index import Flags, Floats, compute_cross_product, sum_by_group
from glyphfill.tracing.edges import Edges

# Kernels that sum the turning angle within about 0.5, 1 and 2 pixels of a point.
_PEAK_KERNEL = np.array([0.25, 0.7, 1, 0.7, 0.25])
_NARROW_KERNEL = np.array([0.6, 1, 1, 1, 0.6])
_WIDE_KERNEL = np.array([0.5, 1, 1, 1, 1, 1, 1, 1, 0.5])
# Turning angles within 1 pixel, in radians: the minimum for a candidate, and the thresholds for a certain corner.
_MIN_CORNER_ANGLE, _CONVEX_ANGLE_THRESHOLD, _CONCAVE_ANGLE_THRESHOLD = 0.4, 1.2, 0.95
# A smaller angle is a corner if this fraction of the turning within 2 pixels lies within 1 pixel.
_MIN_TURN_CONCENTRATION = 0.75
# In a rounded style, corners account for less than this fraction of the convex turning.
_MIN_CORNER_FRACTION = 0.15


def find_corners(edges: Edges, squareness: float) -> Flags:
    """Flag the point of `edges` that is nearest to each corner."""
    contour_index = edges.contour_index
    peak_turns, narrow_turns, wide_turns = contour_index.convolve_values(
        edges.turns, _PEAK_KERNEL, _NARROW_KERNEL, _WIDE_KERNEL
    )
    candidates = np.flatnonzero(np.abs(narrow_turns) > _MIN_CORNER_ANGLE)
    sign = np.sign(narrow_turns[candidates])
    before = contour_index.previous[candidates]
    after = contour_index.next[candidates]
    peak_height = peak_turns[candidates] * sign
    is_local_maximum = (peak_height > peak_turns[before] * sign) & (
        peak_height > peak_turns[contour_index.previous[before]] * sign
    )
    is_local_maximum &= (peak_height >= peak_turns[after] * sign) & (
        peak_height >= peak_turns[contour_index.next[after]] * sign
    )
    candidates, sign = candidates[is_local_maximum], sign[is_local_maximum]
    turn, wide_turn = narrow_turns[candidates] * sign, wide_turns[candidates] * sign
    softness, is_convex, glyph = edges.softness[candidates], sign > 0, contour_index.glyph[candidates]
    # High curvature indicates a blurred corner: more often at concave junctions than at the stroke ends of a style
    # with low squareness.
    angle_threshold = np.where(
        is_convex,
        (_CONVEX_ANGLE_THRESHOLD + 0.25 * (1 - squareness)) / softness**0.17,
        _CONCAVE_ANGLE_THRESHOLD / softness**0.3,
    )
    is_certain = (turn > angle_threshold) | (turn > _MIN_TURN_CONCENTRATION * wide_turn)
    # With high `squareness` and many sharp stroke ends, the rounded ends are network blur, so lower the threshold.
    total_convex_turn = (
        np.bincount(contour_index.contour_glyph, contour_index.sum_by_contour(wide_turns.clip(0))) / _WIDE_KERNEL.sum()
    )
    corner_fraction = sum_by_group(glyph, wide_turn * (is_certain & is_convex), len(total_convex_turn)) / np.maximum(
        total_convex_turn, 1
    )
    threshold_relaxation = (
        squareness * np.clip(corner_fraction / _MIN_CORNER_FRACTION - 1, 0, 1)[glyph] * (softness - 1).clip(0, 1)
    )
    is_probable = turn > angle_threshold * (1 - threshold_relaxation / 2)
    neighbour_turns = wide_turns[contour_index.offset_items(candidates, np.arange(-4, 5)[:, None])] * sign
    is_probable &= neighbour_turns.max(0) < wide_turn * 1.15
    is_corner = np.zeros(len(narrow_turns), bool)
    is_corner[candidates[is_certain | is_probable]] = True
    _merge_bevels(edges, is_corner, wide_turns)
    _split_tip_corners(edges, is_corner, is_square_glyph=(corner_fraction > _MIN_CORNER_FRACTION) & (squareness > 0.5))
    return is_corner


def _merge_bevels(edges: Edges, is_corner: Flags, wide_turns: Floats) -> None:
    """Merge, in `is_corner`, each pair of corners that results from sampling a single corner as a bevel."""
    corners = np.flatnonzero(is_corner)
    for distance in (3, 4, 5, 6):
        other, middle = edges.contour_index.offset_items(corners, np.array([[distance], [distance // 2]]))
        is_bevel = is_corner[corners] & is_corner[other] & (np.abs(np.abs(wide_turns[middle]) - 1.5) < 0.5)
        is_bevel &= distance <= 2 + 2 * edges.softness[middle]
        is_corner[corners[is_bevel]] = is_corner[other[is_bevel]] = False
        is_corner[middle[is_bevel]] = True


def _split_tip_corners(edges: Edges, is_corner: Flags, is_square_glyph: Flags) -> None:
    """Correct, in `is_corner`, the ends of thin strokes, which are detected as one corner.

    Unless its sides converge, such an end has two corners if `is_square_glyph`, and none otherwise.
    """
    contour_index, corners = edges.contour_index, np.flatnonzero(is_corner)
    radius = (2 + edges.softness[corners]).astype(np.intp)
    probe_indices = contour_index.offset_items(corners, np.stack([-radius - 4, -radius, radius, radius + 4]))
    far_before, before, after, far_after = edges.points[probe_indices]
    incoming, outgoing = before - far_before, far_after - after
    sign = np.sign(compute_cross_product(edges.points[corners] - before, after - before))
    # The sides intersect after cross(after - before, outgoing) / cross(incoming, outgoing) lengths of `incoming`.
    min_distance = radius / 4 + np.where(sign > 0, 0.65, 1.5)
    is_distant = sign * compute_cross_product(after - before, outgoing) > min_distance * sign * compute_cross_product(
        incoming, outgoing
    )
    is_tip = is_distant & ((incoming.conj() * outgoing).real < -0.5 * np.abs(incoming * outgoing))
    corners, sign, offsets = corners[is_tip], sign[is_tip], np.arange(-9, 10)[:, None]
    neighbour_indices, is_near = contour_index.offset_items(corners, offsets), np.abs(offsets) <= radius[is_tip] + 2
    is_isolated = (is_corner[neighbour_indices] & is_near).sum(0) == 1
    is_corner[corners[is_isolated]] = False
    cumulative_turn = (edges.turns[neighbour_indices] * sign * is_near).cumsum(0)
    first = (cumulative_turn > cumulative_turn[-1] / 4).argmax(0)
    second = np.maximum((cumulative_turn > cumulative_turn[-1] * 3 / 4).argmax(0), first + 2).clip(max=len(offsets) - 1)
    pairs = np.take_along_axis(neighbour_indices, np.stack([first, second]), 0)
    is_square = is_square_glyph[contour_index.glyph[corners]]
    is_corner[pairs[:, is_isolated & is_square]] = True
