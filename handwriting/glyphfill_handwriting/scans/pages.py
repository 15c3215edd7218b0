"""Detection of the pages in a photo by their markers, and decoding of their QR codes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np
import zxingcpp
from numpy.typing import NDArray

from glyphfill.errors import InputError
from glyphfill_handwriting.scans.illumination import PIXELS_PER_MM, GreyImage, measure_worst_axis_blur
from glyphfill_handwriting.scans.markers import SEARCH_SIDE, detect_markers
from glyphfill_handwriting.scans.page_transform import PageTransform, Points, apply_homography
from glyphfill_handwriting.sheets import layout
from glyphfill_handwriting.sheets.layout import Rectangle
from glyphfill_handwriting.sheets.page_code import PageCode, parse_page_code

_MARKER_CORNERS = np.array([marker.corners for marker in layout.MARKER_BOUNDS])
_MARKER_CENTRES = _MARKER_CORNERS.mean(1)
# The maximum offset of a marker from the homography's prediction, and from the refined transform's.
_MAX_CURL_MM, _SEARCH_RADIUS_MM = 8, 3.5
_MATCH_PIXELS_PER_MM = 10
_MATCH_BORDER_MM = 0.7
_MIN_MATCH_SCORE = 0.65
_MIN_MARKERS = 6
# Below this score, adjacent strokes merge, although the low-density QR code of a short page may still decode.
_MIN_MEDIAN_MARKER_SCORE = 0.83


@dataclass(frozen=True)
class Page:
    code: PageCode
    transform: PageTransform
    # Each marker's template match score, at most 1. It is 0 for a marker that was not found.
    marker_scores: NDArray[np.float64]

    def is_cell_visible(self, cell: int) -> bool:
        """Return False if `cell` is outside the photo, or if missing markers indicate that it is occluded."""
        box = layout.get_writing_box(cell)
        marker_hull = cv2.convexHull(_MARKER_CENTRES[self.marker_scores > 0].astype(np.float32))
        is_inside_hull = cv2.pointPolygonTest(marker_hull, box.centre, measureDist=True) > -box.width / 2
        has_marker = bool(self.marker_scores[layout.get_adjacent_markers(cell)].any())
        return is_inside_hull and has_marker and self.transform.is_area_visible(box)

    def measure_blur(self, cell: int) -> float:
        """Return the photo's blur at the visible `cell`, in millimetres on the page.

        `marker_scores` does not measure this: a score peaks at the blur of the marker template.
        """
        return float(np.nanmean(self._marker_blurs_mm[layout.get_adjacent_markers(cell)]))

    @cached_property
    def _marker_blurs_mm(self) -> NDArray[np.float64]:
        """NaN for a marker that was not found, or that is beside no cell with a character."""
        blurs_mm = np.full(len(layout.MARKER_BOUNDS), np.nan)
        for marker in {
            marker for cell in range(len(self.code.characters)) for marker in layout.get_adjacent_markers(cell)
        }:
            if self.marker_scores[marker]:
                window = self.transform.rectify_area(
                    layout.MARKER_BOUNDS[marker].add_margin(_MATCH_BORDER_MM), PIXELS_PER_MM
                )
                blurs_mm[marker] = measure_worst_axis_blur(window)
        return blurs_mm


def find_pages(photo: GreyImage) -> list[Page | InputError]:
    """Return each page in `photo`, or an `InputError` for each unreadable one. The list is never empty."""
    fallback_results: list[Page | InputError] = []
    for view, max_side in _generate_search_views(photo):
        pages = [_read_page(*registration) for registration in _find_page_transforms(view, max_side)]
        if any(isinstance(page, Page) for page in pages):
            return pages
        fallback_results = fallback_results or pages
    return fallback_results or [_diagnose_missing_page(photo)]


def _generate_search_views(photo: GreyImage) -> Iterator[tuple[GreyImage, int]]:
    """Yield the default search size, then twice that for a distant page, then the mirror image for a webcam."""
    yield photo, SEARCH_SIDE
    yield photo, 2 * SEARCH_SIDE
    yield np.ascontiguousarray(photo[:, ::-1]), SEARCH_SIDE


def _find_page_transforms(photo: GreyImage, max_side: int) -> Iterator[tuple[PageTransform, NDArray[np.float64]]]:
    """Yield a transform and marker scores for each set of markers that is consistent with one page."""
    markers, corners = detect_markers(photo, max_side)
    while len(markers) >= 2:
        page_points, photo_points = _MARKER_CORNERS[markers].reshape(-1, 2), corners.reshape(-1, 2)
        homography, _ = cv2.findHomography(photo_points, page_points, cv2.RANSAC, _MAX_CURL_MM / 2)
        if homography is None:
            return
        errors = np.linalg.norm(apply_homography(photo_points, homography) - page_points, axis=1).reshape(-1, 4).max(1)
        is_inlier = errors < _MAX_CURL_MM
        if len(set(markers[is_inlier])) < 2:
            return
        initial_transform = PageTransform.from_points(
            photo, _MARKER_CORNERS[markers[is_inlier]].reshape(-1, 2), corners[is_inlier].reshape(-1, 2)
        )
        if registration := _refine_transform(initial_transform):
            yield registration
            # On a strongly curled page, outliers of the homography can still belong to this page.
            expected = registration[0].map_to_photo(_MARKER_CENTRES[markers])
            is_inlier |= np.linalg.norm(expected - corners.mean(1), axis=1) < np.ptp(corners, axis=1).max(1)
        markers, corners = markers[~is_inlier], corners[~is_inlier]


def _refine_transform(page_transform: PageTransform) -> tuple[PageTransform, NDArray[np.float64]] | None:
    """Refit the transform to every visible marker, including those too small or blurred for the ArUco detector."""
    marker_scores, photo_points = np.zeros(len(layout.MARKER_BOUNDS)), np.zeros_like(_MARKER_CENTRES)
    # Each matched marker improves the predicted positions of its neighbours, so iterate until no more match.
    while True:
        missing = np.flatnonzero(marker_scores == 0)
        for marker in missing:
            marker_scores[marker], photo_points[marker] = _match_marker(page_transform, int(marker))
        is_visible = marker_scores > 0
        if is_visible.sum() < _MIN_MARKERS or np.linalg.svd(np.diff(_MARKER_CENTRES[is_visible], axis=0))[1][1] < 10:
            return None
        if not is_visible[missing].any():
            return page_transform, marker_scores
        page_transform = PageTransform.from_points(
            page_transform.photo, _MARKER_CENTRES[is_visible], photo_points[is_visible]
        )


def _match_marker(page_transform: PageTransform, marker: int) -> tuple[float, Points]:
    """Return the best template match score near the marker's predicted position, and its centre in the photo."""
    bounds = layout.MARKER_BOUNDS[marker]
    window = page_transform.rectify_area(bounds.add_margin(_MATCH_BORDER_MM + _SEARCH_RADIUS_MM), _MATCH_PIXELS_PER_MM)
    _, score, _, offset = cv2.minMaxLoc(
        cv2.matchTemplate(window, _render_marker_template(marker), cv2.TM_CCOEFF_NORMED)
    )
    centre = np.add(bounds.centre, np.divide(offset, _MATCH_PIXELS_PER_MM) - _SEARCH_RADIUS_MM)
    return score if score >= _MIN_MATCH_SCORE else 0, page_transform.map_to_photo([centre])[0]


@cache
def _render_marker_template(marker: int) -> GreyImage:
    side = round(layout.MARKER_BOUNDS[marker].width * _MATCH_PIXELS_PER_MM)
    image = layout.MARKER_DICTIONARY.generateImageMarker(marker, side)
    padded = np.pad(image, round(_MATCH_BORDER_MM * _MATCH_PIXELS_PER_MM), constant_values=255)
    return np.asarray(cv2.GaussianBlur(padded, (0, 0), 1), np.uint8)


def _read_page(page_transform: PageTransform, marker_scores: NDArray[np.float64]) -> Page | InputError:
    try:
        codes = {code for bounds in layout.CODE_BOUNDS if (code := _read_code(page_transform, bounds))}
    except InputError as error:
        return error
    if len(codes) > 1:
        return InputError("two pages overlap in it. Photograph one page at a time")
    if np.median(marker_scores[marker_scores > 0]) < _MIN_MEDIAN_MARKER_SCORE:
        return InputError("its page is too blurred or too small. Retake the photo, closer and in focus")
    if not codes:
        return InputError("both QR codes of its page are occluded or too blurred. Retake it, closer and in focus")
    return Page(codes.pop(), page_transform, marker_scores)


def _read_code(page_transform: PageTransform, bounds: Rectangle) -> PageCode | None:
    rectified = page_transform.rectify_area(bounds.add_margin(4), 9)
    normalised = cv2.divide(
        rectified, cv2.morphologyEx(rectified, cv2.MORPH_CLOSE, np.ones((45, 45), np.uint8)), scale=200
    )
    smoothed, blurred = cv2.GaussianBlur(normalised, (0, 0), 1), cv2.GaussianBlur(normalised, (0, 0), 3.5)
    for sharpening in (0, 1.5, 4, 8):
        if code := _decode_page_code(
            np.asarray(cv2.addWeighted(smoothed, 1 + sharpening, blurred, -sharpening, 0), np.uint8)
        ):
            return code
    return None


def _decode_page_code(image: GreyImage) -> PageCode | None:
    symbols = zxingcpp.read_barcodes(image, zxingcpp.BarcodeFormats(zxingcpp.QRCode), try_invert=False)
    return next(filter(None, (parse_page_code(symbol.bytes) for symbol in symbols)), None)


def _diagnose_missing_page(photo: GreyImage) -> InputError:
    try:
        if _decode_page_code(photo):
            return InputError("too few of its page's markers are visible. Retake the photo with the whole page in view")
    except InputError as error:
        return error
    return InputError("no page printed by 'glyphfill sheet' was detected. If there is one, retake the photo closer")
