"""Skeleton extraction, and rendering of a skeleton at a constant line width."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.morphology import skeletonize

from glyphfill.raster.canvas import Coverage, to_ink
from glyphfill_handwriting.scans.illumination import Mask

# Shaped (N, 2): x and y in pixels.
type SkeletonPoints = NDArray[np.floating]

_NEIGHBOUR_KERNEL = np.ones((3, 3), np.uint8)
_MAX_PINHOLE_AREA = 12
_SMOOTHING_SIGMA = 2
# Points are rasterized at this multiple of the output resolution.
_OVERSAMPLING = 2


@dataclass(frozen=True, eq=False)
class Skeleton:
    """The skeleton of one handwritten character."""

    # The stroke centrelines, one point per pixel, unordered.
    points: SkeletonPoints
    # The subset of `points` with exactly one neighbour.
    endpoints: SkeletonPoints
    # The mean and the maximum line width of the ink.
    line_width: float
    max_line_width: float
    blob_count: int

    @classmethod
    def from_ink(cls, ink: Mask) -> Skeleton:
        """`ink` must not be blank."""
        ink = np.pad(ink, 2)
        line_width = measure_line_width(ink)
        filled = _fill_pinholes(ink, min(0.3 * line_width**2, _MAX_PINHOLE_AREA))
        distance_map = compute_distance_map(~filled)
        skeleton_mask = _prune_spurs(skeletonize(filled), distance_map, 0.75 * line_width)
        points = _smooth_points(skeleton_mask)
        return cls(
            points,
            points[_count_neighbours(skeleton_mask)[skeleton_mask] == 1],
            line_width,
            2 * float(distance_map.max()),
            count_blobs(ink),
        )


def count_blobs(ink: Mask) -> int:
    return int(cv2.connectedComponents(ink.view(np.uint8))[0]) - 1


def measure_line_width(ink: Mask) -> float:
    """Return the mean line width of `ink`: its area divided by half its perimeter."""
    contours, _ = cv2.findContours(ink.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return 2 * int(np.count_nonzero(ink)) / max(4, sum(cv2.arcLength(contour, closed=True) for contour in contours))


def render_centreline(points: SkeletonPoints, line_width: float, side: int) -> Coverage:
    """Render `points` with a round pen of `line_width`, in an image of `side` × `side` pixels."""
    distance = compute_distance_map(rasterize_points((points + 0.5) * _OVERSAMPLING - 0.5, side * _OVERSAMPLING))
    oversampled = np.asarray(cv2.compare(distance, line_width / 2 * _OVERSAMPLING, cv2.CMP_LE))  # type: ignore[call-overload]
    # Blurring and re-sharpening removes the remaining aliasing.
    sigma = line_width / 6
    smoothed = cv2.GaussianBlur(cv2.resize(oversampled, (side, side), interpolation=cv2.INTER_AREA), (0, 0), sigma)
    return np.clip((smoothed - np.float32(127.5)) * np.float32(2 * sigma) + 128, 0, 255).astype(np.uint8)


def enlarge_dots(image: Coverage, line_width: float) -> Coverage:
    """Enlarge small blobs, such as a full stop or the dot of an i, which are illegible at `line_width`."""
    _, _, stats, centres = cv2.connectedComponentsWithStats(to_ink(image).view(np.uint8))
    dot_centres = centres[stats[:, cv2.CC_STAT_AREA] < 1.5 * line_width**2].astype(np.float32)
    return (
        np.maximum(image, render_centreline(dot_centres, 1.7 * line_width, len(image))) if len(dot_centres) else image
    )


def rasterize_points(points: SkeletonPoints, side: int) -> Mask:
    mask = np.zeros((side, side), bool)
    x, y = np.rint(points).astype(int).clip(0, side - 1).T
    mask[y, x] = True
    return mask


def compute_distance_map(mask: Mask) -> NDArray[np.float32]:
    return np.asarray(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5), np.float32)


def _fill_pinholes(ink: Mask, max_area: float) -> Mask:
    """Fill holes below `max_area`. Paper grain leaves them in pencil lines, and each would become a skeleton loop."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((~ink).view(np.uint8), connectivity=4)
    return ink | (stats[:, cv2.CC_STAT_AREA] < max_area)[np.asarray(labels, np.int32)]


def _count_neighbours(skeleton_mask: Mask) -> NDArray[np.uint8]:
    return np.asarray(cv2.filter2D(skeleton_mask.view(np.uint8), -1, _NEIGHBOUR_KERNEL) - skeleton_mask, np.uint8)


def _prune_spurs(skeleton_mask: Mask, distance_map: NDArray[np.float32], min_length: float) -> Mask:
    """Remove the branches that protrude less than `min_length`: they come from bumps on a stroke's edge."""
    neighbour_counts = _count_neighbours(skeleton_mask)
    junctions = skeleton_mask & (neighbour_counts > 2)
    branches = skeleton_mask & ~junctions
    label_count, label_image = cv2.connectedComponents(branches.view(np.uint8))
    labels = np.asarray(label_image, np.int32)
    # A branch's protrusion from its parent stroke is infinite unless it has both an endpoint and a junction.
    endpoints, roots = (
        branches & (neighbour_counts == 1),
        branches & cv2.dilate(junctions.view(np.uint8), _NEIGHBOUR_KERNEL).view(bool),
    )
    endpoint_radius, root_radius = np.full(label_count, np.inf), np.full(label_count, -np.inf)
    endpoint_radius[labels[endpoints]], root_radius[labels[roots]] = distance_map[endpoints], distance_map[roots]
    protrusion = np.bincount(labels[branches], minlength=label_count) + endpoint_radius - root_radius
    return skeleton_mask & ~(protrusion < min_length)[labels]


def _smooth_points(skeleton_mask: Mask) -> SkeletonPoints:
    """Return each pixel of `skeleton_mask`, moved to the Gaussian-weighted mean of its neighbours."""
    y, x = np.nonzero(skeleton_mask)
    weighted = np.zeros((*skeleton_mask.shape, 3), np.float32)
    weighted[y, x] = np.column_stack([x, y, np.ones_like(x)])
    sums = cv2.GaussianBlur(weighted, (0, 0), _SMOOTHING_SIGMA, borderType=cv2.BORDER_CONSTANT)[y, x]
    return np.asarray(sums[:, :2] / sums[:, 2:], np.float32)
