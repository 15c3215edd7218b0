"""The benchmark's scores, which compare generated glyphs with reference glyphs."""

from dataclasses import dataclass

import cv2
import numpy as np

from glyphfill.raster.canvas import Ink
from glyphfill_training.evaluation.ocr import check_ocr_matches
from glyphfill_training.evaluation.style_gap import compute_feature_statistics, compute_style_gap
from glyphfill_training.validation import compute_overlap


@dataclass(frozen=True)
class Scores:
    # OCR accuracy on the generated glyphs, divided by that on the reference glyphs, capped at 1.
    legibility: float
    overlap: float
    # Mean number of blobs in excess of the reference glyph's: broken strokes and speckles.
    extra_pieces: float
    style_gap: float
    # A weak metric, since a blank bitmap scores about 0.8. The published method reports it.
    pixel_accuracy: float


class Scorer:
    """Scores glyphs of `characters` against `reference`, whose OCR results and statistics are computed once."""

    def __init__(self, reference: Ink, characters: str) -> None:
        self._reference, self._characters, self._blob_counts = reference, characters, _count_blobs(reference)
        self._legible_count = max(int(check_ocr_matches(reference, characters).sum()), 1)
        self._feature_statistics = compute_feature_statistics(reference)

    def compute_scores(self, generated: Ink) -> Scores:
        return Scores(
            legibility=min(1.0, float(check_ocr_matches(generated, self._characters).sum() / self._legible_count)),
            overlap=compute_overlap(generated, self._reference),
            extra_pieces=float(np.maximum(_count_blobs(generated) - self._blob_counts, 0).mean()),
            style_gap=compute_style_gap(compute_feature_statistics(generated), self._feature_statistics),
            pixel_accuracy=float((generated == self._reference).mean()),
        )


def _count_blobs(glyphs: Ink) -> np.ndarray:
    areas = (cv2.connectedComponentsWithStats(glyph.view(np.uint8))[2][1:, cv2.CC_STAT_AREA] for glyph in glyphs)
    return np.array([(area >= 2).sum() for area in areas])
