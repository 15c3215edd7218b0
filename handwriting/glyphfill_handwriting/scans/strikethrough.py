"""Detection of long lines that may be a strikethrough."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill_handwriting.scans.skeleton import Skeleton, compute_distance_map, rasterize_points

# Characters are compared in a frame of FRAME_SIZE pixels, with their longer side scaled to GLYPH_SIZE.
FRAME_SIZE, GLYPH_SIZE = 128, 108

_MIN_LENGTH_FRACTION = 0.74
_MAX_LINES = 8
_MAX_ENDPOINTS = 40
_PATH_POSITIONS = np.linspace(0, 1, 40, dtype=np.float32)[:, None]
# Long handwritten strokes curve. These are perpendicular offsets along a chord, for five curvatures.
_ARC_OFFSETS = (
    np.linspace(-0.04, 0.04, 5, dtype=np.float32)[:, None, None] * 4 * _PATH_POSITIONS * (1 - _PATH_POSITIONS)
)


@dataclass(frozen=True)
class LongLine:
    # Which of the skeleton's points lie on the line.
    point_mask: NDArray[np.bool_]
    # As a fraction of the character's longer side.
    length: float


def find_long_lines(skeleton: Skeleton) -> list[LongLine]:
    """Return the nearly straight strokes that span most of the glyph. `skeleton` is in frame pixels."""
    points, endpoints = skeleton.points, skeleton.endpoints
    # A line ends at a skeleton endpoint or, in a scribble, at a vertex of the convex hull.
    vertices = np.concatenate(
        [
            endpoints[:_MAX_ENDPOINTS],
            cv2.approxPolyDP(cv2.convexHull(points.astype(np.float32)), 2, closed=True).reshape(-1, 2),
        ]
    )
    starts, stops = (vertices[index] for index in np.triu_indices(len(vertices), 1))
    is_long = np.linalg.norm(stops - starts, axis=1) > _MIN_LENGTH_FRACTION * GLYPH_SIZE
    starts, chords = starts[is_long, None, None], (stops - starts)[is_long, None, None]
    paths = starts + _PATH_POSITIONS * chords + _ARC_OFFSETS * (chords[..., ::-1] * np.array([1, -1], np.float32))
    paths = np.rint(paths).astype(np.int32).clip(0, FRAME_SIZE - 1).reshape(-1, len(_PATH_POSITIONS), 2)
    distances = compute_distance_map(rasterize_points(points, FRAME_SIZE))[paths[..., 1], paths[..., 0]]
    errors, lengths = np.sqrt((distances**2).mean(1)), np.linalg.norm(paths[:, 0] - paths[:, -1], axis=1) / GLYPH_SIZE
    # Skeleton points deviate more at the junctions of wide strokes.
    tolerance = max(2, 0.3 * skeleton.line_width)
    matching_indices = np.flatnonzero((errors < tolerance) & (distances.max(1) < 2.5 * tolerance))

    x, y = np.rint(points).astype(int).T
    lines: list[LongLine] = []
    occupied = np.zeros((FRAME_SIZE, FRAME_SIZE), np.uint8)
    for index in matching_indices[np.argsort(errors[matching_indices] - 3.6 * lengths[matching_indices])]:
        if len(lines) < _MAX_LINES and occupied[paths[index, :, 1], paths[index, :, 0]].mean() <= 0.5:
            band = cv2.polylines(np.zeros_like(occupied), [paths[index]], isClosed=False, color=1, thickness=7)
            occupied |= band.astype(np.uint8)
            lines.append(LongLine(band[y, x] > 0, float(lengths[index])))
    return lines
