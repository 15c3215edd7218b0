"""Inspection of each generated glyph: close small gaps, remove speckles and compute a confidence."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill.raster.canvas import Coverage, Ink, to_ink

# A glyph below this confidence should be reviewed.
LOW_CONFIDENCE_THRESHOLD = 0.5
# A glyph below this confidence is blank or fragmented, and must not be used for its character.
DAMAGED_CONFIDENCE_THRESHOLD = 0.1

_CONFIDENCE_FACTOR_PER_EXTRA_BLOB = 0.75
_MAX_SPECKLE_PIXELS = 7
# A gap is closed if it exceeds this coverage and has two blobs within this kernel.
# The wide criteria apply if the glyph has more blobs than its source.
_NARROW_GAP_CRITERIA = 60, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_WIDE_GAP_CRITERIA = 20, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
_BRIDGE_COVERAGE = 190
_BACKGROUND_LABEL = np.uint16(0xFFFF)


@dataclass(frozen=True, slots=True)
class InspectionResult:
    coverage: Coverage
    confidence: float

    @property
    def is_damaged(self) -> bool:
        return self.confidence < DAMAGED_CONFIDENCE_THRESHOLD


def count_blobs(coverage: Coverage) -> int:
    return _label_blobs(coverage)[0]


def inspect_glyph(source: Coverage, coverage: Coverage, agreement: int, blob_ratio: float) -> InspectionResult:
    """Repair and score the graph's output. It may have `blob_ratio` times the blobs of `source` without penalty."""
    blob_count, labels = _label_blobs(coverage)
    expected_blob_count = count_blobs(source) if blob_count > 1 else 1
    if blob_count > 1:
        bridges = _find_bridges(
            coverage, labels, *(_WIDE_GAP_CRITERIA if blob_count > expected_blob_count else _NARROW_GAP_CRITERIA)
        )
        if bridges.any():
            coverage = np.where(bridges, np.uint8(_BRIDGE_COVERAGE), coverage)
            blob_count, labels = _label_blobs(coverage)
    if blob_count > expected_blob_count:
        is_speckle = np.bincount(labels.ravel()) <= _MAX_SPECKLE_PIXELS
        coverage, blob_count = np.where(is_speckle[labels], np.uint8(0), coverage), blob_count - int(is_speckle.sum())
    extra_blob_count = max(blob_count - blob_ratio * expected_blob_count, 0)
    return InspectionResult(
        coverage, agreement / 255 * _CONFIDENCE_FACTOR_PER_EXTRA_BLOB**extra_blob_count if blob_count else 0.0
    )


def _label_blobs(coverage: Coverage) -> tuple[int, NDArray[np.uint16]]:
    return _label_mask(to_ink(coverage))


def _label_mask(mask: Ink) -> tuple[int, NDArray[np.uint16]]:
    # With 32-bit labels OpenCV uses its thread pool, which costs more than the rest of the inspection.
    label_count, labels = cv2.connectedComponents(mask.view(np.uint8), ltype=cv2.CV_16U)
    return label_count - 1, np.asarray(labels, np.uint16)


def _find_bridges(coverage: Coverage, labels: NDArray[np.uint16], min_coverage: int, kernel: np.ndarray) -> Ink:
    """Return the low-coverage areas that touch two blobs. An area that touches one is its antialiased edge."""
    max_labels, min_labels = _compute_label_range(labels, kernel)
    gap_mask = (max_labels != min_labels) & (labels == 0) & (coverage > min_coverage)
    if not gap_mask.any():
        return gap_mask
    gap_count, gap_labels = _label_mask(gap_mask)
    max_labels, min_labels = _compute_label_range(labels, np.ones((3, 3), np.uint8))
    adjacent_mask = gap_mask & (max_labels != _BACKGROUND_LABEL)
    gap_max_labels, gap_min_labels = np.zeros(gap_count + 1, np.uint16), np.full(gap_count + 1, _BACKGROUND_LABEL)
    np.maximum.at(gap_max_labels, gap_labels[adjacent_mask], max_labels[adjacent_mask])
    np.minimum.at(gap_min_labels, gap_labels[adjacent_mask], min_labels[adjacent_mask])
    gap_mask[gap_mask] = (gap_max_labels > gap_min_labels)[gap_labels[gap_mask]]
    return gap_mask


def _compute_label_range(labels: NDArray[np.uint16], kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the maximum and minimum 0-based label within `kernel`. Background wraps to `_BACKGROUND_LABEL`."""
    one = np.uint16(1)
    return cv2.dilate(labels, kernel) - one, cv2.erode(labels - one, kernel)
