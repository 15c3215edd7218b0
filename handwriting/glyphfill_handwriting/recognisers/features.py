"""Feature extraction: zoned histograms of stroke direction in normalised glyphs."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill.raster.canvas import to_ink
from glyphfill_handwriting.recognisers.normalisation import BATCH_SIZE, SIDE, NormalisedGlyphs, stack_padded_glyphs

# One row per character.
type Features = NDArray[np.float32]

_GRADIENT_ZONE_COUNT = 8
GRADIENT_SIZE = 8 * _GRADIENT_ZONE_COUNT**2
_ZONE_CENTRES = (np.arange(_GRADIENT_ZONE_COUNT) + 0.5) * SIDE / _GRADIENT_ZONE_COUNT - 0.5
# The sigma at which sampling once per zone causes no aliasing.
_ZONE_SIGMA = np.sqrt(2) * SIDE / _GRADIENT_ZONE_COUNT / np.pi
_GAUSSIANS = np.exp(-((np.arange(SIDE) - _ZONE_CENTRES[:, None]) ** 2) / (2 * _ZONE_SIGMA**2))
# Truncating the tails keeps slow denormal numbers out of the products.
_GAUSSIAN_ZONES = np.where(_GAUSSIANS > 1e-4, _GAUSSIANS, 0).astype(np.float32)

_ELEMENT_ZONE_COUNT = 7
ELEMENT_SIZE = 4 * _ELEMENT_ZONE_COUNT**2
_POSITIONS = (np.arange(SIDE) + 1) / SIDE
# Half a cosine period shifts the centre of a glyph. A full period expands or compresses the centre.
_SHIFT_WARP, _SCALE_WARP = 0.05 * np.cos(np.pi * (_POSITIONS - 0.5)), 0.03 * np.cos(2 * np.pi * (_POSITIONS - 0.25))
_COSINE_CURVES = _POSITIONS + np.stack([np.zeros(SIDE), _SHIFT_WARP, -_SHIFT_WARP, _SCALE_WARP, -_SCALE_WARP])
_ELEMENT_CENTRES = np.arange(1, _ELEMENT_ZONE_COUNT + 1) / (_ELEMENT_ZONE_COUNT + 1)
# Each zone's weight falls linearly to 0 at 10 pixels from its centre. Shaped (curves, zones, SIDE).
_ELEMENT_ZONES = (1 - abs(_COSINE_CURVES[:, None] - _ELEMENT_CENTRES[:, None]) * SIDE / 10).clip(0).astype(np.float32)


def extract_gradient_features(normalised_glyphs: NormalisedGlyphs) -> Features:
    """Pool Sobel gradients in 8 directions over 8 × 8 Gaussian zones: 512 features, of unit norm unless blank."""
    return _apply_root_normalisation(_extract_in_batches(_sum_gradients, normalised_glyphs, GRADIENT_SIZE))


def _sum_gradients(normalised_glyphs: NormalisedGlyphs) -> Features:
    stacked = stack_padded_glyphs(normalised_glyphs)
    x, y = (_unstack_glyphs(cv2.Sobel(stacked, cv2.CV_16S, *order)) for order in ((1, 0), (0, 1)))
    # The parallelogram rule splits each gradient between the axis and the diagonal on either side of it.
    magnitude_x, magnitude_y, minus_x, minus_y = np.abs(x), np.abs(y), -x, -y
    planes = np.empty((8, *x.shape), np.int16)
    for plane, (signed_gradient, second) in enumerate(
        ((x, magnitude_y), (minus_x, magnitude_y), (y, magnitude_x), (minus_y, magnitude_x))
    ):
        np.subtract(signed_gradient, second, out=planes[plane])
    for plane, (first, second) in enumerate(((x, y), (minus_x, minus_y), (x, minus_y), (minus_x, y)), 4):
        np.minimum(first, second, out=planes[plane])
    sums = _pool_zones(planes.clip(0, out=planes), _GAUSSIAN_ZONES)
    sums[:, 4:] *= np.float32(np.sqrt(2))
    return sums.reshape(len(normalised_glyphs), -1)


def extract_directional_elements(normalised_glyphs: NormalisedGlyphs) -> Features:
    """Count contour steps in 4 orientations over 7 × 7 overlapping zones: 196 features, of unit norm unless blank."""
    return _apply_root_normalisation(
        _extract_in_batches(lambda batch: _sum_elements(batch, _ELEMENT_ZONES[0]), normalised_glyphs, ELEMENT_SIZE)
    )


def extract_transformed_elements(normalised_glyphs: NormalisedGlyphs) -> NDArray[np.float32]:
    """Return the directional elements under each pair of cosine transformations in x and y, shaped (N, 25, 196).

    The first pair is the identity. Warping the zones is equivalent to resampling the glyph 25 times.
    """
    curve_count = len(_ELEMENT_ZONES)
    zones = _ELEMENT_ZONES.reshape(-1, SIDE)
    sums = _extract_in_batches(
        lambda batch: _sum_elements(batch, zones), normalised_glyphs, curve_count**2 * ELEMENT_SIZE
    )
    sums = sums.reshape(-1, 4, curve_count, _ELEMENT_ZONE_COUNT, curve_count, _ELEMENT_ZONE_COUNT).transpose(
        0, 2, 4, 1, 3, 5
    )
    return _apply_root_normalisation(sums.reshape(len(normalised_glyphs), curve_count**2, ELEMENT_SIZE))


def _sum_elements(normalised_glyphs: NormalisedGlyphs, zones: NDArray[np.float32]) -> Features:
    """Each 2 × 2 pixel block that the contour crosses is one step: horizontal, vertical, diagonal or antidiagonal."""
    ink = np.zeros((len(normalised_glyphs), SIDE + 1, SIDE + 1), np.bool_)
    ink[:, :-1, :-1] = to_ink(normalised_glyphs)
    corners = ink[:, :-1, :-1], ink[:, :-1, 1:], ink[:, 1:, :-1], ink[:, 1:, 1:]
    upper_left, upper_right, lower_left, lower_right = map(np.ascontiguousarray, corners)
    main_diagonal_differs, antidiagonal_differs = upper_left ^ lower_right, upper_right ^ lower_left
    is_axis_aligned = main_diagonal_differs & antidiagonal_differs
    is_vertical = is_axis_aligned & (upper_left ^ upper_right)
    planes = np.stack(
        [
            is_axis_aligned ^ is_vertical,
            is_vertical,
            is_axis_aligned ^ main_diagonal_differs,
            is_axis_aligned ^ antidiagonal_differs,
        ]
    )
    return _pool_zones(planes, zones).reshape(len(normalised_glyphs), -1)


def _unstack_glyphs(stacked: NDArray) -> NDArray:
    return np.ascontiguousarray(stacked.reshape(-1, SIDE + 2, SIDE + 2)[:, 1:-1, 1:-1])


def _pool_zones(planes: NDArray, zones: NDArray[np.float32]) -> NDArray[np.float32]:
    """Weighted sums of `planes`, shaped (directions, N, SIDE, SIDE), as (N, directions, zones, zones)."""
    rows = [(plane.reshape(-1, SIDE).astype(np.float32) @ zones.T).reshape(-1, SIDE, len(zones)) for plane in planes]
    return zones @ np.stack(rows, 1)


def _extract_in_batches(
    extract_batch: Callable[[NormalisedGlyphs], Features], normalised_glyphs: NormalisedGlyphs, feature_count: int
) -> Features:
    features = np.empty((len(normalised_glyphs), feature_count), np.float32)
    for start in range(0, len(normalised_glyphs), BATCH_SIZE):
        features[start : start + BATCH_SIZE] = extract_batch(normalised_glyphs[start : start + BATCH_SIZE])
    return features


def _apply_root_normalisation(sums: Features) -> Features:
    """Square roots make `sums` nearly Gaussian, and the unit norm makes them invariant to contrast."""
    return np.sqrt(sums / np.maximum(sums.sum(-1, keepdims=True), np.float32(1e-6)))
