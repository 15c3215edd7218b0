"""Detecting the layout's ArUco markers in a photo. This needs none of the handwriting extra's libraries."""

from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill_handwriting.sheets import layout

if TYPE_CHECKING:
    from glyphfill_handwriting.scans.illumination import GreyImage
    from glyphfill_handwriting.scans.page_transform import Points

SEARCH_SIDE = 1600
# A glyph such as 回 can match one marker by chance.
_MIN_SHEET_MARKERS = 3


def contains_sheet_markers(photo: GreyImage) -> bool:
    """Whether `photo` or its mirror image shows part of a sheet, readable or not."""
    views = (photo, np.ascontiguousarray(photo[:, ::-1]))
    return any(len(set(detect_markers(view, SEARCH_SIDE)[0])) >= _MIN_SHEET_MARKERS for view in views)


def detect_markers(photo: GreyImage, max_side: int) -> tuple[NDArray[np.int_], Points]:
    """Return the ids of the layout's markers in `photo`, and their corners, shaped (N, 4, 2)."""
    scale = min(max_side / max(photo.shape), 2)
    if min(photo.shape) * scale < 64:
        return np.empty(0, int), np.empty((0, 4, 2))
    view = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    settings = cv2.aruco.DetectorParameters()
    settings.adaptiveThreshWinSizeMin, settings.adaptiveThreshWinSizeMax = 13, 43
    settings.adaptiveThreshWinSizeStep = 30
    corners, ids, _ = cv2.aruco.ArucoDetector(layout.MARKER_DICTIONARY, settings).detectMarkers(view)
    markers = np.ravel(ids if ids is not None else []).astype(int)
    is_layout_marker = markers < len(layout.MARKER_BOUNDS)
    view_corners = np.array(corners, np.float64).reshape(-1, 4, 2)[is_layout_marker]
    return markers[is_layout_marker], (view_corners + 0.5) / scale - 0.5
