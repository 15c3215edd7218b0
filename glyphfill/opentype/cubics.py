"""Conversion of quadratic contours to cubic ones. With fontTools' `Qu2CuPen`, a build takes about 16% longer."""

import numpy as np
from fontTools.pens.recordingPen import RecordingPen

from glyphfill.opentype.contour_index import ContourIndex, Flags, Points
from glyphfill.opentype.outline import Outline

# The parameter values at which each of two quadratic curves is compared with their merged cubic.
_T_SAMPLES = np.array([0.25, 0.5, 0.75, 1])[:, None]


def convert_to_cubic_contours(outline: Outline, tolerance: float) -> RecordingPen:
    """Convert a quadratic `outline` to integer coordinates in PostScript direction.

    Two consecutive curves are merged into one if the error is below `tolerance` font units.
    """
    contour_index = ContourIndex(
        np.diff(outline.contour_ends, prepend=-1).astype(np.intp), np.zeros(len(outline.contour_ends), np.intp)
    )
    reversed_indices = (
        contour_index.first[contour_index.contour] + -contour_index.index % contour_index.sizes[contour_index.contour]
    )
    points, on_curve = outline.points[reversed_indices] @ np.array([1, 1j]), outline.on_curve[reversed_indices]

    # An off-curve point indexes its curve. An on-curve point indexes the line that starts at it, if any.
    start, end = contour_index.compute_curve_ends(points, on_curve)
    controls = np.stack([start + (points - start) * (2 / 3), end + (points - end) * (2 / 3), end])
    is_segment = ~on_curve | (on_curve[contour_index.next] & (contour_index.next > np.arange(contour_index.item_count)))

    segments = np.flatnonzero(is_segment)
    first_indices, second_indices = segments[:-1], segments[1:]
    is_curve_pair = (
        ~on_curve[first_indices]
        & ~on_curve[second_indices]
        & (contour_index.contour[first_indices] == contour_index.contour[second_indices])
    )
    merged_controls, within_tolerance = _merge_curve_pairs(
        np.stack(
            [
                start[first_indices],
                points[first_indices],
                end[first_indices],
                points[second_indices],
                end[second_indices],
            ]
        ),
        tolerance,
    )
    is_selected = _select_alternate_items(is_curve_pair & within_tolerance)
    controls[:, first_indices[is_selected]] = merged_controls[:, is_selected]
    is_segment[second_indices[is_selected]] = False

    pen, segments = RecordingPen(), np.flatnonzero(is_segment)
    rounded_controls = (
        np.floor(np.stack([controls.real, controls.imag], -1)[:, segments] + 0.5).astype(int).swapaxes(0, 1)
    )
    operations = [
        ("lineTo", (tuple(last),)) if is_line else ("curveTo", (tuple(first), tuple(second), tuple(last)))
        for is_line, (first, second, last) in zip(on_curve[segments].tolist(), rounded_controls.tolist(), strict=True)
    ]
    bounds = segments.searchsorted([contour_index.first, contour_index.last + 1]).T.tolist()
    for start_point, (start_index, end_index) in zip(outline.points[contour_index.first].tolist(), bounds, strict=True):
        pen.value += [("moveTo", (tuple(start_point),)), *operations[start_index:end_index], ("closePath", ())]
    return pen


def _merge_curve_pairs(pairs: Points, tolerance: float) -> tuple[Points, Flags]:
    """For `pairs` of shape (5, N), return each merged cubic's last three points and whether it is in `tolerance`."""
    start, first, joint, second, end = pairs
    incoming_length, outgoing_length = np.abs(joint - first) + 1e-6, np.abs(second - joint) + 1e-6
    joint_fraction = incoming_length / (incoming_length + outgoing_length)
    start_handle = start + (first - start) * (2 / 3) / joint_fraction
    end_handle = end + (second - end) * (2 / 3) / (1 - joint_fraction)

    def compute_error(t: np.ndarray, p0: Points, p1: Points, p2: Points) -> np.ndarray:
        cubic = (1 - t) ** 2 * ((1 - t) * start + 3 * t * start_handle) + t**2 * (3 * (1 - t) * end_handle + t * end)
        return np.abs(
            cubic - ((1 - _T_SAMPLES) ** 2 * p0 + 2 * _T_SAMPLES * (1 - _T_SAMPLES) * p1 + _T_SAMPLES**2 * p2)
        ).max(0)

    max_error = np.maximum(
        compute_error(_T_SAMPLES * joint_fraction, start, first, joint),
        compute_error(1 - _T_SAMPLES * (1 - joint_fraction), end, second, joint),
    )
    return np.stack([start_handle, end_handle, end]), max_error < tolerance


def _select_alternate_items(is_candidate: Flags) -> Flags:
    """Select the first, third, fifth and later odd items of each run of true values."""
    indices = np.arange(len(is_candidate))
    return is_candidate & ((indices - np.maximum.accumulate(np.where(is_candidate, -1, indices))) % 2 == 1)
