"""Aligning two versions of an outline at the on-curve points that they share."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from glyphfill.opentype.contours import Contour, Segment
from glyphfill.provenance.curve_prediction import Span

# The error of rounding a coordinate, with an allowance for floating-point error.
_ROUNDING_TOLERANCE = 0.501
# The most original segments that a converter replaces without preserving an on-curve point.
_MAX_SPAN_SEGMENTS = 24


def pair_spans(original: list[Contour], current: list[Contour]) -> list[tuple[Span, Span]]:
    """Empty unless each contour shares an on-curve point with its counterpart."""
    original, current = _normalize_contours(original), _normalize_contours(current)
    if len(original) != len(current) or not current:
        return []
    distances = np.abs(_compute_bounds(original)[:, None] - _compute_bounds(current)).sum(axis=2)
    indices = distances.argmin(axis=1).tolist()
    if len(set(indices)) < len(current):
        return []
    groups = [list(_split_at_shared_nodes(contour, current[i])) for contour, i in zip(original, indices, strict=True)]
    return [pair for group in groups for pair in group] if all(groups) else []


def _normalize_contours(contours: list[Contour]) -> list[Contour]:
    """Counterclockwise, and without zero-length segments."""
    normalized_contours = []
    for contour in contours:
        segments = [segment for segment in contour if segment.count(segment[0]) < len(segment)]
        area = sum((start.conjugate() * end).imag for segment in segments for start, end in pairwise(segment))
        if segments:
            normalized_contours.append(segments if area >= 0 else [segment[::-1] for segment in reversed(segments)])
    return normalized_contours


def _compute_bounds(contours: list[Contour]) -> np.ndarray:
    """(contour count, 4): the bounding box of each contour's on-curve points."""
    coordinates = [([s[0].real for s in contour], [s[0].imag for s in contour]) for contour in contours]
    return np.array([(min(xs), min(ys), max(xs), max(ys)) for xs, ys in coordinates])


def _split_at_shared_nodes(original: Contour, current: Contour) -> Iterator[tuple[Span, Span]]:
    # An implied point may coincide by chance, so an explicit one is the better start.
    start_indices = sorted(range(len(current)), key=lambda j: is_implied_node(current[j - 1], current[j]))
    shared_indices = ((i, j) for j in start_indices for i, s in enumerate(original) if is_close(s[0], current[j][0]))
    if not (first_indices := next(shared_indices, None)):
        return
    i, j = first_indices
    original, current = original[i:] + original[:i], current[j:] + current[:j]
    original_start = current_start = 0
    for j in range(1, len(current)):
        for i in range(original_start + 1, min(original_start + 1 + _MAX_SPAN_SEGMENTS, len(original))):
            if is_close(original[i][0], current[j][0]):
                yield original[original_start:i], current[current_start:j]
                original_start, current_start = i, j
                break
    yield original[original_start:], current[current_start:]


def is_close(first: complex, second: complex) -> bool:
    difference = first - second
    return abs(difference.real) <= _ROUNDING_TOLERANCE and abs(difference.imag) <= _ROUNDING_TOLERANCE


def is_implied_node(incoming: Segment, outgoing: Segment) -> bool:
    """Whether the point between two curves is the midpoint of its handles, as TrueType implies it."""
    if len(incoming) == 2 or len(outgoing) == 2:
        return False
    # Conversion to cubics rounds the point and its handles separately.
    tolerance = 0 if len(outgoing) == 3 else math.sqrt(2)
    return abs((incoming[-2] + outgoing[1]) / 2 - outgoing[0]) <= tolerance
