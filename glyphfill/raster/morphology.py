"""Morphological operations on boolean images."""

import cv2
import numpy as np
from numpy.typing import NDArray

# Shaped (height, width).
type Mask = NDArray[np.bool_]


def erode_mask(mask: Mask, size: int = 3) -> Mask:
    """Erode by a square of `size` pixels a side."""
    return cv2.erode(mask.view(np.uint8), np.ones((size, size), np.uint8)) > 0


def dilate_mask(mask: Mask, size: int = 3) -> Mask:
    """Dilate by a square of `size` pixels a side."""
    return cv2.dilate(mask.view(np.uint8), np.ones((size, size), np.uint8)) > 0


def open_mask(mask: Mask, size: int) -> Mask:
    """Morphological opening by a square of `size` pixels a side."""
    # A square of even size has no centre, so the dilation needs the mirrored anchor.
    anchor = ((size - 1) // 2,) * 2
    return cv2.dilate(erode_mask(mask, size).view(np.uint8), np.ones((size, size), np.uint8), anchor=anchor) > 0


def compute_distances(mask: Mask) -> NDArray[np.float32]:
    """Return the distance from each pixel to the nearest one outside `mask`."""
    return np.asarray(cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3), np.float32)


def label_blobs(mask: Mask) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.int32]]:
    """Return each pixel's label, and each label's area and extent (the longer side of its bounding box).

    Label 0 is the background, whose area and extent are 0.
    """
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    sizes = np.asarray(statistics, np.int32)
    sizes[0] = 0
    extents = np.maximum(sizes[:, cv2.CC_STAT_WIDTH], sizes[:, cv2.CC_STAT_HEIGHT])
    return np.asarray(labels, np.int32), sizes[:, cv2.CC_STAT_AREA], extents
