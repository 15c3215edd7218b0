"""The mapping from page to photo coordinates, under rotation, perspective and curl."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import RBFInterpolator

from glyphfill_handwriting.scans.illumination import GreyImage
from glyphfill_handwriting.sheets.layout import Rectangle

# Shaped (N, 2): x and y, in millimetres on the page or in pixels of the photo.
type Points = NDArray[np.float64]

_KNOT_SPACING_MM = 4


@dataclass(frozen=True)
class PageTransform:
    """A smooth displacement field that models curl, followed by a homography."""

    photo: GreyImage
    homography: NDArray
    displacement: RBFInterpolator

    @classmethod
    def from_points(cls, photo: GreyImage, page_points: Points, photo_points: Points) -> PageTransform:
        """Fit the transform to at least four non-collinear point pairs."""
        homography, _ = cv2.findHomography(page_points, photo_points)
        offsets = apply_homography(photo_points, np.linalg.inv(homography)) - page_points
        return cls(photo, homography, RBFInterpolator(page_points, offsets, smoothing=20))

    def map_to_photo(self, page_points: ArrayLike) -> Points:
        points = np.asarray(page_points, np.float64)
        return apply_homography(points + self.displacement(points), self.homography)

    def is_area_visible(self, area: Rectangle) -> bool:
        corners = self.map_to_photo(area.corners)
        return bool(((corners >= 0) & (corners < self.photo.shape[::-1])).all())

    def rectify_area(self, area: Rectangle, pixels_per_mm: int) -> GreyImage:
        """Resample `area` of the page at `pixels_per_mm`, without perspective or curl."""
        # The transform is smooth, so interpolating a grid of knots suffices. The grid extends one knot past each edge.
        step = _KNOT_SPACING_MM * pixels_per_mm
        x, y = (
            np.arange(-0.5, length / _KNOT_SPACING_MM + 1.5) * _KNOT_SPACING_MM for length in (area.width, area.height)
        )
        knots = self.map_to_photo(np.stack(np.meshgrid(area.left + x, area.top + y), -1).reshape(-1, 2))
        coordinates = cv2.resize(knots.reshape(len(y), len(x), 2).astype(np.float32), None, fx=step, fy=step)
        coordinates = coordinates[step:, step:][
            : round(area.height * pixels_per_mm), : round(area.width * pixels_per_mm)
        ]
        rectified = cv2.remap(self.photo, coordinates, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(rectified, np.uint8)


def apply_homography(points: Points, homography: NDArray) -> Points:
    return np.asarray(cv2.perspectiveTransform(points[None], homography)[0], np.float64)
