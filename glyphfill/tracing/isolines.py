"""Isolines at half coverage, accurate to a few hundredths of a pixel."""

from collections.abc import Sequence
from functools import lru_cache
from typing import cast

import contourpy
import cv2
import numpy as np

from glyphfill.opentype.contour_index import ContourIndex, Flags, Floats, Indices, Points, compute_cross_product
from glyphfill.raster.canvas import Coverage

_PADDING = 3
# The canvas origin in padded image coordinates, in which pixel centres are integers.
PADDED_ORIGIN = (_PADDING - 0.5) * (1 + 1j)
# In square canvas pixels. Smaller blobs and holes are speckles.
_MIN_BLOB_AREA, _MIN_HOLE_AREA = 2.0, 1.0


def pad_coverage(coverage: Coverage) -> Coverage:
    return np.asarray(
        cv2.copyMakeBorder(coverage, _PADDING, _PADDING, _PADDING, _PADDING, cv2.BORDER_CONSTANT), np.uint8
    )


def find_isolines(images: Sequence[Coverage]) -> tuple[Points, ContourIndex]:
    """Return the half-coverage crossings of the padded `images`, interpolated between pixel centres."""
    points, sizes = [np.empty(0, complex)], []
    for image in images:
        (crossings,), (offsets,) = cast(
            tuple[list[Floats | None], list[Indices]], _create_contour_generator(image).lines(127.5)
        )
        if crossings is not None:
            points.append(crossings.view(complex)[:, 0])
        sizes.append(np.empty(0, np.intp) if crossings is None else offsets[1:] - offsets[:-1])
    lengths = np.concatenate(sizes, dtype=np.intp)
    contour_glyph = np.arange(len(images)).repeat([len(glyph_sizes) for glyph_sizes in sizes])
    # contourpy closes each line by repeating its first point.
    return np.delete(np.concatenate(points), lengths.cumsum() - 1), ContourIndex(lengths - 1, contour_glyph)


def find_speckle_points(points: Points, contour_index: ContourIndex) -> Flags:
    areas = contour_index.compute_areas(points)
    return ((areas < _MIN_BLOB_AREA) & (areas > -_MIN_HOLE_AREA)).repeat(contour_index.sizes)


def refine_isolines(
    images: Sequence[Coverage], isoline: Points, contour_index: ContourIndex, max_displacement: Floats
) -> tuple[Points, Flags]:
    """Move each crossing along its row or column, by at most `max_displacement`, to match the summed coverage.

    Linear interpolation has an error of up to 0.1 pixels, which would change the weight of a thin stroke.
    Also return which points are reliable: the sum is valid only where the row or column is not oblique to the edge.
    """
    image_sizes = np.array([len(image) for image in images])
    pixels, image_size = np.concatenate([image.ravel() for image in images]), image_sizes[contour_index.glyph]
    # One coordinate of each crossing is an integer, up to rounding error.
    column, row = (isoline.real + 1e-9).astype(np.intp), (isoline.imag + 1e-9).astype(np.intp)
    fraction_x, fraction_y = isoline.real - column, isoline.imag - row
    in_row = fraction_x > fraction_y
    pixel_index = ((image_sizes**2).cumsum() - image_sizes**2)[contour_index.glyph] + row * image_size + column
    stride = np.where(in_row, 1, image_size)
    is_falling_edge = pixels[pixel_index] > 127
    inside_index, sign = np.where(is_falling_edge, pixel_index, pixel_index + stride), 2 * is_falling_edge - 1
    profile = pixels[inside_index + np.arange(-2, 4)[:, None] * (sign * stride)] * np.float32(1 / 255)
    offset = _sum_edge_coverage(*profile[2:]) - _sum_edge_coverage(*(1 - profile[3::-1]))
    linear_offset = (np.maximum(fraction_x, fraction_y) - 0.5) * sign
    tangent = isoline[contour_index.next] - isoline[contour_index.previous]
    tangent_x, tangent_y = np.abs(tangent.real), np.abs(tangent.imag)
    is_oblique = np.where(in_row, tangent_x > 1.15 * tangent_y, tangent_y > 1.15 * tangent_x)
    points = isoline + np.where(in_row, 1, 1j) * (
        np.minimum(np.maximum(offset - linear_offset, -max_displacement), max_displacement) * sign * ~is_oblique
    )
    # Adjacent oblique crossings of a row and a column are the only evidence of a corner, so keep them.
    is_corner_pair = is_oblique & is_oblique[contour_index.next] & (in_row != in_row[contour_index.next])
    is_reliable = ~is_oblique | is_corner_pair | is_corner_pair[contour_index.previous]
    # Keep only one of two points that nearly coincide or have swapped order.
    is_duplicate = ((points - points[contour_index.previous]) * tangent.conj()).real < 0.25 * np.abs(tangent)
    return points, is_reliable & ~(is_duplicate & is_reliable[contour_index.previous])


def trace_pixel_polygons(ink: Coverage) -> tuple[Points, ContourIndex]:
    """Return polygons around the pixels of the bilevel canvas `ink`. They are coarse, but never intersect."""
    points, contour_index = find_isolines([pad_coverage(ink)])
    is_vertex = (
        np.abs(compute_cross_product(points - points[contour_index.previous], points[contour_index.next] - points))
        > 1e-6
    )
    is_kept = is_vertex & ~find_speckle_points(points, contour_index)
    return points[is_kept] - PADDED_ORIGIN, contour_index.repeat_items(is_kept)


def _create_contour_generator(image: Coverage) -> contourpy.ContourGenerator:
    y, x = _create_grid(len(image))
    return contourpy.contour_generator(x, y, image, line_type="ChunkCombinedOffset")


@lru_cache(4)
def _create_grid(image_size: int) -> Floats:
    return np.indices((image_size, image_size), float)


def _sum_edge_coverage(inside: Floats, first: Floats, second: Floats, third: Floats) -> Floats:
    """Sum the coverage outside an edge, excluding the part that belongs to the opposite edge of a narrow gap."""
    fraction = np.where(second > 0.5, (1.01 - second) / (2.02 - second - inside), 1)
    return first * fraction + second * ((second < first) & (third <= second))
