"""Constraints that snap nearly horizontal and nearly vertical lines to the axes."""

import numpy as np

from glyphfill.opentype.contour_index import Indices, expand_counts
from glyphfill.tracing.spline import Spline
from glyphfill.tracing.squareness import compute_axis_tolerance

# In pixels. A shorter line may be a stroke's end, and a shorter gap between two lines may be a crossing stroke.
_MAX_STROKE_WIDTH = 14


def tie_coordinates(spline: Spline, squareness: float) -> Indices:
    """Label the vertex coordinates so that those that must be equal have the same label.

    The end points of a nearly horizontal line share one y coordinate, also with a collinear line on the other side
    of a crossing stroke. Vertical lines share an x coordinate likewise.
    """
    is_straight = spline.segments.is_straight
    joints = spline.compute_joints()
    start, end = joints[is_straight], joints[spline.contour_index.next[is_straight]]
    left, right, _ = spline.vertex_indices[:, is_straight]
    delta, softness = end - start, spline.segments.softness[is_straight]
    is_horizontal = np.abs(delta.real) > np.abs(delta.imag)
    # Rotate the vertical lines, so that every line is parallel to the real axis.
    start, end = np.where(is_horizontal, start, start * -1j), np.where(is_horizontal, end, end * -1j)
    signed_length, deviation = (end - start).real, np.abs((end - start).imag)
    tolerance = compute_axis_tolerance(squareness, softness, np.abs(signed_length))
    slope_limit = np.abs(signed_length) * 0.1 * (0.2 + squareness) * softness
    axis_aligned = np.flatnonzero(
        deviation
        < np.minimum(tolerance * np.where(np.abs(signed_length) < _MAX_STROKE_WIDTH, softness, 1), slope_limit)
    )
    axis = is_horizontal[axis_aligned].astype(np.intp)
    middle = (start + end)[axis_aligned] / 2
    signed_length = signed_length[axis_aligned]
    end_coordinates = 2 * left[axis_aligned] + axis, 2 * right[axis_aligned] + axis

    first, second = _enumerate_pairs(
        4 * spline.contour_index.glyph[is_straight][axis_aligned] + 2 * axis + (signed_length > 0)
    )
    offset = middle[first] - middle[second]
    gap = np.abs(offset.real) - (np.abs(signed_length[first]) + np.abs(signed_length[second])) / 2
    is_collinear = (np.abs(offset.imag) < compute_axis_tolerance(squareness, softness[axis_aligned])[second] / 2) & (
        gap < _MAX_STROKE_WIDTH
    )
    first, second = first[is_collinear], second[is_collinear]
    a = np.concatenate([end_coordinates[0], end_coordinates[0][first]])
    b = np.concatenate([end_coordinates[1], end_coordinates[0][second]])
    labels = np.arange(2 * len(spline.vertices))
    while (labels[a] != labels[b]).any():
        min_labels = np.minimum(labels[a], labels[b])
        np.minimum.at(labels, a, min_labels)
        np.minimum.at(labels, b, min_labels)
    return labels


def _enumerate_pairs(groups: Indices) -> tuple[Indices, Indices]:
    """Return the indices of all ordered pairs of items that have the same value in `groups`."""
    order, sizes = groups.argsort(), np.bincount(groups)
    first, index = expand_counts(sizes[groups])
    return first, order[(sizes.cumsum() - sizes)[groups[first]] + index]
