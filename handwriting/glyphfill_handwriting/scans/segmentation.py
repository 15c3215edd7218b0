"""Segmentation of pen or pencil ink from background, print and dirt, one cell at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill_handwriting.scans.illumination import (
    PIXELS_PER_MM,
    Darkness,
    GreyImage,
    Mask,
    apply_line_closing,
    apply_line_opening,
    compute_curvatures,
    compute_darkness,
    create_border_mask,
    create_square_kernel,
    measure_edge_blur,
    sharpen_darkness,
)

# The smallest sigma that gives an unbroken line is used.
_SMOOTHING_SIGMAS_MM = 0.09, 0.16, 0.24
_MAX_PINHOLES = 6
# A blob below the mark length is dirt or a printer dot. Faint ink, and ink on the guides, needs the line length.
_MIN_MARK_LENGTH_MM = 0.45
_MIN_LINE_LENGTH_MM = 1.1
_NEIGHBOURHOOD_RADIUS_MM = 0.4
_MIN_INK_DARKNESS = 14


@dataclass(frozen=True)
class CellMasks:
    """The masks that the layout defines for the window around one cell."""

    # Inside the guides.
    box: Mask
    # Nearer to this cell than to any other.
    cell_area: Mask
    # Where the dotted guides may lie.
    guides: Mask
    # Prompts and markers, which are never ink.
    printed: Mask


@dataclass(frozen=True)
class CellInk:
    """The segmented ink of one cell."""

    mask: Mask
    # The line's darkness, from 0 to 255.
    darkness: float


@dataclass(frozen=True)
class PageDegradation:
    """The degradation of a page by printing and photography."""

    # The standard deviation of the photo's blur.
    blur_mm: float = 0
    # The guides' darkness after a line opening. It is near 0 unless heavy printing and blur have merged their dots.
    guide_darkness: float = 0


def extract_ink(window: GreyImage, masks: CellMasks, degradation: PageDegradation) -> CellInk | None:
    """Return the ink in `window`, or None if the cell is empty."""
    for smoothing_mm in _SMOOTHING_SIGMAS_MM:
        darkness, noise = _subtract_background(
            sharpen_darkness(compute_darkness(window, smoothing_mm), degradation.blur_mm), masks
        )
        cell_ink = _segment_ink(darkness, noise, masks, degradation.guide_darkness)
        if not _is_noisy(cell_ink, noise):
            break
    return cell_ink


def measure_degradation(cells: Sequence[tuple[GreyImage, CellMasks]]) -> PageDegradation:
    """Return the medians over several `cells` of one page, since ink can bias the estimate in any one."""
    blur_mm = float(np.median([measure_edge_blur(window, masks.printed) for window, masks in cells]))

    def measure_guide_darkness(window: GreyImage, masks: CellMasks) -> float:
        darkness, _ = _subtract_background(
            sharpen_darkness(compute_darkness(window, _SMOOTHING_SIGMAS_MM[-1]), blur_mm), masks
        )
        return float(np.percentile(apply_line_opening(darkness, _MIN_LINE_LENGTH_MM)[masks.guides], 85))

    return PageDegradation(blur_mm, float(np.median([measure_guide_darkness(*cell) for cell in cells])))


def _is_noisy(cell_ink: CellInk | None, noise: float) -> bool:
    """Whether noise from a dim photo or a soft pencil has fragmented the line, or may have masked it."""
    if cell_ink is None:
        return 5 * noise > _MIN_INK_DARKNESS
    hole_areas = cv2.connectedComponentsWithStats((~cell_ink.mask).view(np.uint8), connectivity=4)[2][
        1:, cv2.CC_STAT_AREA
    ]
    pinhole_count = int((hole_areas < (_NEIGHBOURHOOD_RADIUS_MM * PIXELS_PER_MM) ** 2).sum())
    return noise > 0.07 * cell_ink.darkness or pinhole_count > _MAX_PINHOLES


def _segment_ink(darkness: Darkness, noise: float, masks: CellMasks, guide_darkness: float) -> CellInk | None:
    marks = apply_line_opening(darkness, _MIN_MARK_LENGTH_MM)
    box_values = marks[masks.box]
    peak_darkness = float(np.partition(box_values, -12)[-12])
    if peak_darkness < max(_MIN_INK_DARKNESS, 5 * noise):
        return None
    ink_darkness = float(np.percentile(box_values[box_values > peak_darkness / 2], 70))
    lines = apply_line_opening(darkness, _MIN_LINE_LENGTH_MM)
    if guide_darkness > 0.12 * ink_darkness:
        lines = _remove_guides(lines, masks, guide_darkness)
    np.copyto(marks, lines, where=masks.guides)
    # A stroke is a ridge of darkness. A valley separates two strokes that blur has nearly merged.
    ridge_curvature, valley_curvature = compute_curvatures(darkness)
    ridges, valleys = (
        ridge_curvature > 0.035 * ink_darkness,
        valley_curvature > np.maximum(ridge_curvature, 0.03 * ink_darkness),
    )
    strong = (marks > 0.85 * ink_darkness) | (~valleys & (marks > 0.5 * ink_darkness))
    weak = ridges & (lines > max(0.25 * ink_darkness, 2.5 * noise))
    ink = _select_cell_blobs(strong | _select_weak_lines(weak, strong), marks > 0.42 * ink_darkness, masks)
    return CellInk(ink, ink_darkness) if ink.any() else None


def _subtract_background(darkness: Darkness, masks: CellMasks) -> tuple[Darkness, float]:
    """Return `darkness` with background and print at 0, and the background's standard deviation."""
    background = darkness[::3, ::3][~(masks.box | masks.guides | masks.printed)[::3, ::3]]
    median, percentile_70, percentile_92 = np.percentile(background, [50, 70, 92])
    # The 92nd percentile covers shaded, noisier areas, but large writing can inflate it, so the 70th bounds it.
    noise = min((percentile_92 - median) / 1.4, 3 * (percentile_70 - median) + 1)
    return (darkness - np.minimum(darkness, round(median))) * ~masks.printed, float(noise)


def _remove_guides(lines: Darkness, masks: CellMasks, guide_darkness: float) -> Darkness:
    """On the guides, keep only pixels that are darker than `guide_darkness` or that continue a crossing stroke."""
    confident = lines * ~(masks.guides & (lines < 1.5 * guide_darkness))
    return np.minimum(lines, apply_line_closing(confident, 2 * _MIN_LINE_LENGTH_MM))


def _select_weak_lines(weak: Mask, strong: Mask) -> Mask:
    """Keep the `weak` pixels that extend well beyond `strong` blobs, or that bridge two. The rest is smudge."""
    kernel = create_square_kernel(2 * _NEIGHBOURHOOD_RADIUS_MM)
    # The maximum and minimum label in a pixel's neighbourhood differ where two blobs are close.
    blob_labels = cv2.connectedComponents(strong.view(np.uint8), ltype=cv2.CV_16U)[1]
    max_label, min_label = cv2.dilate(blob_labels, kernel), cv2.erode(blob_labels - np.uint16(1), kernel) + np.uint16(1)
    distant_marks = apply_line_opening((weak & (max_label == 0)).view(np.uint8), _MIN_MARK_LENGTH_MM)
    return weak & ((max_label != min_label) | cv2.dilate(distant_marks, kernel).view(bool))


def _select_cell_blobs(candidates: Mask, confident: Mask, masks: CellMasks) -> Mask:
    """Keep the blobs that have enough `confident` pixels and belong to this cell, even if they overflow its box."""
    label_count, labels = cv2.connectedComponents(candidates.view(np.uint8))
    blob_labels = labels[candidates].astype(int)

    def count_blob_pixels(mask: Mask) -> NDArray[np.int_]:
        return np.bincount(blob_labels[mask[candidates]], minlength=label_count)

    area, cell_pixel_count = count_blob_pixels(candidates), count_blob_pixels(masks.cell_area)
    min_side_mm = np.where(count_blob_pixels(masks.box) > area / 2, _MIN_MARK_LENGTH_MM, _MIN_LINE_LENGTH_MM * 0.6)
    is_ink = (count_blob_pixels(confident) > 0.2 * area) & (area > (0.85 * min_side_mm * PIXELS_PER_MM) ** 2)
    is_in_cell = (count_blob_pixels(masks.box | masks.guides) > 0) | (cell_pixel_count == area)
    # A blob that has merged with an adjacent cell's ink is clipped to `masks.cell_area`.
    is_shared = count_blob_pixels(create_border_mask(candidates.shape)) > 0
    ink = np.zeros_like(candidates)
    ink[candidates] = (is_ink & is_in_cell)[blob_labels] & (~is_shared[blob_labels] | masks.cell_area[candidates])
    return ink
