"""Edge extraction: uniformly spaced boundary points, with the softness at each."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from glyphfill.opentype.contour_index import ContourIndex, Floats, Indices, Points, sum_by_group
from glyphfill.raster.canvas import CANVAS_SIZE, Coverage
from glyphfill.tracing.isolines import PADDED_ORIGIN, find_isolines, find_speckle_points, pad_coverage, refine_isolines

# The distance between consecutive edge points, in canvas pixels.
POINT_SPACING = 0.5
# In canvas pixels, and several times that of the densest character. Longer edges are noise, and need unbounded memory.
_MAX_EDGE_LENGTH = 8000
_MIN_POINT_COUNT = 8
_BOX_KERNEL = np.ones(9) / 9
# The sum of coverage * (1 - coverage) across a sharp edge, averaged over its subpixel positions.
_SHARP_EDGE_VARIANCE = 1 / 6


@dataclass(frozen=True, slots=True)
class Edges:
    """The boundaries of a batch of glyphs."""

    points: Points
    # The vector to the next point, and the turning angle at this point, positive where convex.
    deltas: Points
    turns: Floats
    contour_index: ContourIndex
    # The blur at each point: 1 for rasterizer output, about 2 for network output, more where the network is uncertain.
    softness: Floats

    def interpolate_points(self, contour: Indices, position: Floats) -> Points:
        """Return the points at the fractional indices `position` along each `contour`."""
        integer_part = np.floor(position)
        index = self.contour_index.first[contour] + integer_part.astype(np.intp) % self.contour_index.sizes[contour]
        before = self.points[index]
        return before + (self.points[self.contour_index.next[index]] - before) * (position - integer_part)


def find_edges(coverages: Sequence[Coverage]) -> Edges | None:
    """A glyph that contains only speckles or noise has no contours. Return None if no glyph has any."""
    images = list(map(pad_coverage, coverages))
    pixel_size = CANVAS_SIZE / np.array([len(coverage) for coverage in coverages])
    isoline, contour_index = find_isolines(images)
    lengths = sum_by_group(
        contour_index.contour_glyph,
        contour_index.sum_by_contour(np.abs(isoline[contour_index.next] - isoline)),
        len(images),
    )
    is_within_limit = (lengths * pixel_size < _MAX_EDGE_LENGTH)[contour_index.glyph]
    isoline, contour_index = isoline[is_within_limit], contour_index.repeat_items(is_within_limit)
    blur = np.array(list(map(_sum_pixel_variance, images))) / np.maximum(lengths, 1e-9) / _SHARP_EDGE_VARIANCE
    # Coverage is linear across a soft edge, so its isoline needs no refinement.
    points, is_reliable = refine_isolines(
        images, isoline, contour_index, max_displacement=(0.2 * np.clip(2.2 - blur, 0, 1) ** 2)[contour_index.glyph]
    )
    points = (points - PADDED_ORIGIN) * pixel_size[contour_index.glyph]
    is_kept = is_reliable & ~find_speckle_points(points, contour_index)
    if not is_kept.any():
        return None
    points, contour_index = _resample_uniformly(points[is_kept], contour_index.repeat_items(is_kept))
    deltas, pixel_size = points[contour_index.next] - points, pixel_size[contour_index.glyph]
    turns = np.angle(deltas * deltas[contour_index.previous].conj())
    width = contour_index.convolve_values(
        _measure_edge_widths(images, points * (1 / pixel_size) + PADDED_ORIGIN, deltas, contour_index) * pixel_size,
        _BOX_KERNEL,
    )[0]
    # A sharp image also has low contrast near corners and thin strokes, which must not count as softness.
    softness = 1 + (width - 1).clip(0, 2.5) * np.clip(blur - 1.1, 0, 1)[contour_index.glyph]
    # Pixel averaging and chord approximation both move a curved edge towards its centre of curvature. Compensate.
    double_deltas = deltas + deltas[contour_index.next]
    curvature = double_deltas - double_deltas[contour_index.previous[contour_index.previous]]
    return Edges(points - 0.2 * pixel_size**2 * curvature, deltas, turns, contour_index, softness)


def _sum_pixel_variance(image: Coverage) -> float:
    return cv2.norm(image, cv2.NORM_L1) / 255 - cv2.norm(image, cv2.NORM_L2SQR) / 255**2


def _measure_edge_widths(
    images: Sequence[Coverage], points: Points, deltas: Points, contour_index: ContourIndex
) -> Floats:
    """Estimate the edge width at each point from the contrast along its normal: about 1 at full contrast."""
    normal_offsets = 1j * deltas * (0.75 / (np.abs(deltas) + 1e-9))
    probes = (
        np.stack([points + normal_offsets, points - normal_offsets], dtype=np.complex64)
        .view(np.float32)
        .reshape(2, -1, 2)
    )
    inside, outside = np.hstack(
        [
            cv2.remap(images[glyph].astype(np.float32), probes[:, glyph_slice], None, cv2.INTER_LINEAR)
            for glyph, glyph_slice in contour_index.glyph_slices.items()
        ]
    )
    return 2.6 / np.maximum((inside - outside) / 255, 0.2) - 1.45


def _resample_uniformly(points: Points, contour_index: ContourIndex) -> tuple[Points, ContourIndex]:
    deltas = points[contour_index.next] - points
    lengths = np.abs(deltas) + 1e-9
    perimeters = contour_index.sum_by_contour(lengths)
    arc_lengths = contour_index.accumulate_by_glyph(lengths) - lengths
    resampled_index = ContourIndex(
        np.maximum(np.rint(perimeters / POINT_SPACING).astype(np.intp), _MIN_POINT_COUNT), contour_index.contour_glyph
    )
    # In units of the new spacing. The new points lie at half-integer positions.
    density = (resampled_index.sizes / perimeters).repeat(contour_index.sizes)
    start = (arc_lengths - arc_lengths[contour_index.first].repeat(contour_index.sizes)) * density - 0.5
    first_indices = np.ceil(start).astype(np.intp) + resampled_index.first.repeat(contour_index.sizes)
    side_indices = np.arange(contour_index.item_count).repeat(np.diff(first_indices, append=resampled_index.item_count))
    fractions = (resampled_index.index - start[side_indices]) / (lengths * density)[side_indices]
    return points[side_indices] + deltas[side_indices] * fractions, resampled_index
