"""Illumination-invariant darkness of a page image, and the filters that segmentation applies to it."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

# Cells are rectified to this resolution, about 300 dpi, so that sizes can be specified in millimetres.
PIXELS_PER_MM = 12

# An image's brightness, shaped (height, width): 0 is black.
type GreyImage = NDArray[np.uint8]
# A set of pixels, shaped (height, width).
type Mask = NDArray[np.bool_]
# The fraction of the background brightness that each pixel absorbs, shaped (height, width): 0 is background and 255 is
# black.
type Darkness = NDArray[np.uint8]

_MAX_LINE_WIDTH_MM = 4
_MIN_BLUR_MM = 0.12
_CREASE_TOLERANCE_MM = 0.8
_CREASE_DARKNESS_RANGE = 8, 70


def compute_darkness(window: GreyImage, smoothing_mm: float) -> Darkness:
    """Divide `window` by its estimated background, which removes shadow and colour cast."""
    smoothed = np.asarray(cv2.GaussianBlur(window, (0, 0), smoothing_mm * PIXELS_PER_MM), np.uint8)
    return _remove_creases(
        np.asarray(255 - cv2.divide(smoothed, np.maximum(_estimate_background(smoothed), 1), scale=255), np.uint8)
    )


def measure_edge_blur(window: GreyImage, print_mask: Mask) -> float:
    """Return the blur's standard deviation in millimetres, from the edge gradients within `print_mask`."""
    return _estimate_blur(window[print_mask], cv2.magnitude(*_compute_gradients(window))[print_mask])


def measure_worst_axis_blur(window: GreyImage) -> float:
    """Like `measure_edge_blur` for all of `window`, along the more blurred axis: camera shake is directional."""
    return max(_estimate_blur(window, np.abs(gradient)) for gradient in _compute_gradients(window))


def _compute_gradients(window: GreyImage) -> list[NDArray]:
    return [cv2.Sobel(window, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]


def _estimate_blur(pixels: NDArray[np.uint8], slopes: NDArray) -> float:
    black, white = np.percentile(pixels, [1, 90])
    return float((white - black) / (np.sqrt(2 * np.pi) * np.percentile(slopes, 97) + 1) / PIXELS_PER_MM)


def sharpen_darkness(darkness: Darkness, blur_mm: float) -> Darkness:
    """Apply an unsharp mask, restoring the darkness of thin lines and the width of all lines after `blur_mm`."""
    amount = min((blur_mm - _MIN_BLUR_MM) / 0.06, 2.5)
    if amount <= 0:
        return darkness
    blurred = cv2.GaussianBlur(darkness, (0, 0), blur_mm * PIXELS_PER_MM)
    return np.asarray(cv2.addWeighted(darkness, 1 + amount, blurred, -amount, 0), np.uint8)


def apply_line_opening(darkness: Darkness, length_mm: float) -> Darkness:
    """Return the maximum of the morphological openings by a line of `length_mm` in 8 directions."""
    return np.maximum.reduce(
        [cv2.morphologyEx(darkness, cv2.MORPH_OPEN, kernel) for kernel in _create_line_kernels(length_mm)]
    )


def apply_line_closing(darkness: Darkness, length_mm: float) -> Darkness:
    """Return the maximum of the morphological closings by a line of `length_mm` in 8 directions."""
    return np.maximum.reduce(
        [cv2.morphologyEx(darkness, cv2.MORPH_CLOSE, kernel) for kernel in _create_line_kernels(length_mm)]
    )


def compute_curvatures(darkness: Darkness) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return each pixel's ridge curvature and valley curvature, from the Hessian eigenvalues of `darkness`."""
    sigma = 0.11 * PIXELS_PER_MM
    smoothed = cv2.GaussianBlur(darkness.astype(np.float32), (0, 0), sigma)
    xx, yy, xy = (cv2.Sobel(smoothed, -1, *order, scale=sigma**2 / 4) for order in ((2, 0), (0, 2), (1, 1)))
    mean, radius = (xx + yy) / 2, cv2.magnitude((xx - yy) / 2, xy)
    return np.asarray(radius - mean, np.float32), np.asarray(radius + mean, np.float32)


def create_border_mask(shape: tuple[int, ...]) -> Mask:
    return np.pad(np.zeros((shape[0] - 2, shape[1] - 2), bool), 1, constant_values=True)


def create_square_kernel(side_mm: float) -> NDArray[np.uint8]:
    return np.ones((_to_odd_pixels(side_mm),) * 2, np.uint8)


def _estimate_background(window: GreyImage) -> GreyImage:
    """Estimate the brightness of `window` without ink or print."""
    background = cv2.morphologyEx(window, cv2.MORPH_CLOSE, create_square_kernel(_MAX_LINE_WIDTH_MM))
    # A dark area wider than a line is a shadow if it touches the border. Otherwise it is ink, and is filled.
    step = PIXELS_PER_MM // 2
    coarse = cv2.erode(background, np.ones((2 * step + 1,) * 2, np.uint8))[step // 2 :: step, step // 2 :: step]
    filled = _fill_basins(np.asarray(coarse, np.uint8))
    return np.asarray(np.maximum(background, cv2.resize(filled, window.shape[::-1])), np.uint8)


def _fill_basins(image: GreyImage) -> GreyImage:
    """Raise each minimum that is not connected to the border: morphological reconstruction by erosion.

    scikit-image's `reconstruction` uses a deprecated NumPy feature.
    """
    filled = np.where(create_border_mask(image.shape), image, np.uint8(255))
    while not np.array_equal(eroded := np.maximum(cv2.erode(filled, np.ones((3, 3), np.uint8)), image), filled):
        filled = eroded
    return filled


def _remove_creases(darkness: Darkness) -> Darkness:
    """Subtract faint lines that span the window's full width or height: folds and scanner streaks."""
    dilated = cv2.dilate(darkness, create_square_kernel(_CREASE_TOLERANCE_MM))
    min_darkness, max_darkness = _CREASE_DARKNESS_RANGE
    for axis in (0, 1):
        minima = dilated.min(axis, keepdims=True)
        lines = minima - np.median(minima)
        darkness = darkness - np.minimum(
            darkness, (lines * ((min_darkness < lines) & (lines < max_darkness))).astype(np.uint8)
        )
    return darkness


def _to_odd_pixels(length_mm: float) -> int:
    return int(length_mm * PIXELS_PER_MM) | 1


@cache
def _create_line_kernels(length_mm: float) -> list[NDArray[np.uint8]]:
    side = _to_odd_pixels(length_mm)
    steps = np.arange(side) - side // 2
    kernels = []
    for angle in np.arange(8) * np.pi / 8:
        kernel = np.zeros((side, side), np.uint8)
        kernel[
            tuple(np.rint(steps * trig_function(angle)).astype(int) + side // 2 for trig_function in (np.sin, np.cos))
        ] = 1
        kernels.append(kernel)
    return kernels
