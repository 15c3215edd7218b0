"""The tracer's entry points, and its retry loop."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

from glyphfill.opentype.contour_index import Flags, Indices, Points
from glyphfill.opentype.outline import Outline
from glyphfill.raster.canvas import CANVAS_SIZE, Coverage, Placement, to_ink
from glyphfill.tracing.axis_alignment import tie_coordinates
from glyphfill.tracing.contours import Contours
from glyphfill.tracing.corners import find_corners
from glyphfill.tracing.edges import Edges, find_edges
from glyphfill.tracing.hairlines import strengthen_hairlines
from glyphfill.tracing.isolines import trace_pixel_polygons
from glyphfill.tracing.resampling import resample_coverage
from glyphfill.tracing.segmentation import segment_edges
from glyphfill.tracing.spline import Spline

# Large enough to amortise NumPy's per-call overhead, and small enough to fit in the CPU cache.
_BATCH_SIZE = 16
# For each attempt, the radius around its errors, in canvas pixels, within which later attempts
# detect no corners and use `_RETRY_SOFTNESS`.
_RETRY_RADII = (2, 2, 3, 4, 6, 8, 2 * CANVAS_SIZE, 0, 0, 0)
_RETRY_SOFTNESS = 0.8


def trace(coverage: Coverage, placement: Placement, squareness: float = 0.0) -> Outline:
    """Return the outline of a square `coverage` of any size that spans the canvas at `placement`.

    The closer `squareness` is to 1, the larger the deviation that is snapped to a horizontal or a vertical.
    """
    return next(trace_all([(coverage, placement)], squareness))


def trace_all(pictures: Iterable[tuple[Coverage, Placement]], squareness: float = 0.0) -> Iterator[Outline]:
    """Yield the result of `trace` for each (coverage, placement) pair, in order. Batching makes it faster."""
    unstarted_tasks = (_TraceTask(resample_coverage(coverage), placement) for coverage, placement in pictures)
    pending_tasks: deque[_TraceTask] = deque()
    batch: list[_TraceTask] = []
    while True:
        # Tasks that need a retry stay in `batch`, and new tasks fill the remaining slots.
        new_tasks = list(islice(unstarted_tasks, _BATCH_SIZE - len(batch)))
        pending_tasks += new_tasks
        if not (batch := batch + new_tasks):
            return
        batch = _trace_batch(batch, squareness)
        while pending_tasks and pending_tasks[0] not in batch:
            yield pending_tasks.popleft().get_outline()


class _TraceTask:
    """The state of one glyph across attempts."""

    def __init__(self, image: Coverage, placement: Placement) -> None:
        self._image, self.placement = image, placement
        self.coverage = strengthen_hairlines(image)
        self.strict_mask: Flags | None = None
        self._best_outline: Outline | None = None
        self._attempt_count, self._min_outlier_count = 0, np.inf

    def record_attempt(self, outline: Outline, outliers: Points, contour_errors: Points) -> bool:
        """Return whether the task is finished. If not, extend `strict_mask` around the errors for the next attempt."""
        if not len(contour_errors) and len(outliers) < self._min_outlier_count:
            self._best_outline, self._min_outlier_count = outline, len(outliers)
        if self._min_outlier_count == 0:
            return True
        error_mask = _create_proximity_mask(
            np.concatenate([outliers, contour_errors]), _RETRY_RADII[self._attempt_count]
        )
        self.strict_mask = error_mask if self.strict_mask is None else self.strict_mask | error_mask
        if self._attempt_count:
            self.coverage = _threshold_patches(self.coverage, contour_errors)
        self._attempt_count += 1
        return self._attempt_count == len(_RETRY_RADII)

    def get_outline(self) -> Outline:
        """Return the best fit, or pixel polygons if no edges were found or every attempt had contour errors."""
        if self._best_outline:
            return self._best_outline
        ink = to_ink(
            np.asarray(cv2.resize(self._image, (CANVAS_SIZE, CANVAS_SIZE), interpolation=cv2.INTER_AREA), np.uint8)
        )
        points, contour_index = trace_pixel_polygons(ink * np.uint8(255))
        return Contours.from_canvas_points(
            points, np.ones(len(points), bool), contour_index, [self.placement]
        ).to_outline(0)


def _trace_batch(batch: Sequence[_TraceTask], squareness: float) -> list[_TraceTask]:
    """Run one attempt for each task of `batch`, and return the tasks that need a retry."""
    edges = find_edges([task.coverage for task in batch])
    if edges is None:
        return []
    glyph_slices, is_strict = edges.contour_index.glyph_slices, np.zeros(len(edges.points), bool)
    for glyph, glyph_slice in glyph_slices.items():
        if (strict_mask := batch[glyph].strict_mask) is not None:
            is_strict[glyph_slice] = strict_mask[_to_pixel_indices(edges.points[glyph_slice])]
    spline = _fit_spline(edges, is_strict, squareness)
    contours = Contours.from_canvas_points(*spline.compute_points(), [task.placement for task in batch])
    outliers = spline.find_outliers()
    contour_errors = contours.find_errors(edges.contour_index.compute_areas(edges.points) > 0)
    return [
        batch[g]
        for g in glyph_slices
        if not batch[g].record_attempt(
            contours.to_outline(g), outliers.select_points(g), contour_errors.select_points(g)
        )
    ]


def _fit_spline(edges: Edges, is_strict: Flags, squareness: float) -> Spline:
    is_corner = find_corners(edges, squareness) & ~is_strict
    edges = replace(edges, softness=np.where(is_strict, _RETRY_SOFTNESS, edges.softness))
    spline = Spline(edges, segment_edges(edges, is_corner, squareness), squareness)
    spline.fit_vertices()
    spline.imply_joints()
    spline.fit_vertices(tie_coordinates(spline, squareness))
    return spline


def _threshold_patches(coverage: Coverage, points: Points) -> Coverage:
    """Move the coverage around `points` away from one half, the value at which contours touch."""
    thresholded, patch_size = coverage.copy(), 2 * len(coverage) // CANVAS_SIZE
    for corner in points * (len(coverage) / CANVAS_SIZE) - patch_size / 2 * (1 + 1j):
        top, left = (min(max(round(value), 0), len(coverage) - patch_size) for value in (corner.imag, corner.real))
        patch = thresholded[top : top + patch_size, left : left + patch_size]
        patch[:] = patch.clip(min=170) if patch.mean() > 110 else patch.clip(max=85)
    return thresholded


def _create_proximity_mask(points: Points, radius: float) -> Flags:
    background = np.ones((CANVAS_SIZE + 1, CANVAS_SIZE + 1), np.uint8)
    background[_to_pixel_indices(points)] = 0
    return cv2.distanceTransform(background, cv2.DIST_L2, 3) <= radius


def _to_pixel_indices(points: Points) -> tuple[Indices, ...]:
    return tuple(np.rint([points.imag, points.real]).astype(np.intp).clip(0, CANVAS_SIZE))
