"""Squareness: how strictly a style's edges are aligned with the axes."""

import numpy as np

from glyphfill.opentype.contour_index import Floats
from glyphfill.raster.canvas import Coverage
from glyphfill.tracing.edges import POINT_SPACING, find_edges

_BATCH_SIZE = 16
# Offsets of five edge points that span 6 pixels.
_PROBE_OFFSETS = np.arange(-2, 3)[:, None] * round(1.5 / POINT_SPACING)


def measure_squareness(glyphs: Coverage) -> float:
    """Return the fraction of the nearly axis-aligned edge length of `glyphs` that is exactly axis-aligned."""
    exact_count = near_count = 0
    for edges in filter(
        None, (find_edges(list(glyphs[start : start + _BATCH_SIZE])) for start in range(0, len(glyphs), _BATCH_SIZE))
    ):
        # Unlike `edges.points`, the summed deltas have no curvature correction, which overshoots at corners.
        probe_points = edges.deltas.cumsum()[
            edges.contour_index.offset_items(np.arange(len(edges.points)), _PROBE_OFFSETS)
        ]
        deviation = np.minimum(np.ptp(probe_points.real, axis=0), np.ptp(probe_points.imag, axis=0))
        exact_count = exact_count + int((deviation < 0.02).sum())
        near_count = near_count + int((deviation < 0.25).sum())
    return exact_count / max(near_count, 1)


def compute_axis_tolerance(squareness: float, softness: Floats, length: Floats | float = 0) -> Floats:
    """Return the maximum deviation, in pixels, at which a line of `length` counts as horizontal or vertical."""
    return 0.03 + squareness * (0.13 * softness**2 + (0.33 + 0.012 * length) * (softness - 1).clip(0, 1))
