"""Preprocessing that keeps faint, thin strokes connected."""

import cv2
import numpy as np

from glyphfill.raster.canvas import Coverage, Ink, to_ink

# A stroke with this peak coverage is traced about 1 pixel wide, so it stays connected when rasterized.
_TARGET_COVERAGE = 175
_MIN_RIDGE_COVERAGE = 80
_MIN_ISOLATED_PIXELS = 10
# Diagonal neighbours are traced as connected if the mean coverage of their 2x2 block is over one half.
_MIN_CONNECTED_SUM = 4 * 135
_NEIGHBOUR_KERNEL = np.ones((3, 3), np.uint8)


def strengthen_hairlines(coverage: Coverage) -> Coverage:
    ridges = (_find_row_peaks(coverage) | _find_row_peaks(coverage.T.copy()).T.copy()) & (
        coverage > _MIN_RIDGE_COVERAGE
    )
    return _join_diagonals(_amplify_ridges(coverage, ridges & (coverage < _TARGET_COVERAGE)), ridges)


def _find_row_peaks(coverage: Coverage) -> Ink:
    """Flag, in each row, the peak of each stroke that is at most about 2 pixels wide."""
    padded = np.zeros((len(coverage), len(coverage) + 4), np.uint8)
    padded[:, 2:-2] = coverage
    is_peak = np.maximum(padded[:, 1:-3], padded[:, 3:-1]) <= coverage
    return is_peak & (np.maximum(padded[:, :-4], padded[:, 4:]) < coverage // 2)


def _amplify_ridges(coverage: Coverage, faint_mask: Ink) -> Coverage:
    """Amplify the ridges in `faint_mask` that connect two ink regions or have `_MIN_ISOLATED_PIXELS` pixels."""
    if not faint_mask.any():
        return coverage
    label_count, labels = cv2.connectedComponents(faint_mask.view(np.uint8))
    ridge_labels = np.asarray(labels, np.int32)
    dilated_labels = cv2.dilate(ridge_labels.astype(np.float32), _NEIGHBOUR_KERNEL)
    adjacent_mask = (coverage >= _TARGET_COVERAGE) & (dilated_labels > 0)
    contact_labels = cv2.connectedComponents(adjacent_mask.view(np.uint8))[1][adjacent_mask]
    contact_counts = np.bincount(
        dilated_labels[adjacent_mask][np.unique(contact_labels, return_index=True)[1]].astype(int),
        minlength=label_count,
    )
    is_selected = (contact_counts >= 2) | (
        np.bincount(ridge_labels[faint_mask], minlength=label_count) >= _MIN_ISOLATED_PIXELS
    )
    if not is_selected.any():
        return coverage
    # Apply the same gain to the neighbouring pixels, which preserves the subpixel position of the stroke.
    gain = _TARGET_COVERAGE / (
        _TARGET_COVERAGE - cv2.dilate((_TARGET_COVERAGE - coverage) * is_selected[ridge_labels], _NEIGHBOUR_KERNEL)
    )
    return np.maximum((coverage * gain).clip(max=_TARGET_COVERAGE).astype(np.uint8), coverage)


def _join_diagonals(coverage: Coverage, ridges: Ink) -> Coverage:
    """At each diagonal step in `ridges`, raise the other two pixels until the block has `_MIN_CONNECTED_SUM`."""
    joined, ink = coverage.copy(), to_ink(coverage)
    for pixels, ink_mask, ridge_mask in ((joined, ink, ridges & ink), (joined[::-1], ink[::-1], (ridges & ink)[::-1])):
        diagonal_mask = ridge_mask[:-1, :-1] & ink_mask[1:, 1:] | ink_mask[:-1, :-1] & ridge_mask[1:, 1:]
        diagonal_mask &= ~ink_mask[:-1, 1:] & ~ink_mask[1:, :-1]
        if not diagonal_mask.any():
            continue
        y, x = np.nonzero(diagonal_mask)
        deficit = (_MIN_CONNECTED_SUM - pixels[[y, y, y + 1, y + 1], [x, x + 1, x, x + 1]].sum(0, int)).clip(0) // 2
        pixels[[y, y + 1], [x + 1, x]] = (pixels[[y, y + 1], [x + 1, x]] + deficit).clip(max=255)
    return joined
