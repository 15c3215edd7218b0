"""Measures the width, height and slant of the samples relative to a source."""

import cv2
import numpy as np

from glyphfill.raster.canvas import Coverage
from glyphfill.styles.manifest import Proportions

_MAX_STEM_SLANT = 0.45
# A smaller slant is noise in vertical stems.
_MIN_SLANT = 0.03
# A larger scale would clip a full-width glyph at the canvas edge.
_MAX_SCALE = 1.08


def measure_proportions(sources: Coverage, samples: Coverage) -> Proportions:
    scale = np.median(
        [
            _measure_ink_deviation(sample) / _measure_ink_deviation(source)
            for source, sample in zip(sources, samples, strict=True)
        ],
        axis=0,
    )
    width, height = scale.clip(0.3, _MAX_SCALE).tolist()
    return Proportions(width=width, height=height, slant=measure_stem_slant(samples) - measure_stem_slant(sources))


def _measure_ink_deviation(glyph: Coverage) -> np.ndarray:
    moments = cv2.moments(glyph)
    return np.sqrt(np.array([moments["mu20"], moments["mu02"]]) / max(moments["m00"], 1) + 1)


def measure_stem_slant(glyphs: Coverage) -> float:
    """Return the mode of dx/dy over the near-vertical edges of `glyphs`."""
    blurred = cv2.GaussianBlur(np.concatenate(glyphs).astype(np.float32), (0, 0), 1.5)
    gradient_x, gradient_y = cv2.Scharr(blurred, cv2.CV_32F, 1, 0), cv2.Scharr(blurred, cv2.CV_32F, 0, 1)
    stem_mask = np.abs(gradient_y) < _MAX_STEM_SLANT * np.abs(gradient_x)
    histogram, bin_edges = np.histogram(
        gradient_y[stem_mask] / gradient_x[stem_mask],
        91,
        (-_MAX_STEM_SLANT, _MAX_STEM_SLANT),
        weights=gradient_x[stem_mask] ** 2,
    )
    peak_index = np.convolve(histogram, np.hanning(9), "same").argmax()
    slant = float(bin_edges[peak_index : peak_index + 2].mean())
    return slant if stem_mask.any() and abs(slant) >= _MIN_SLANT else 0.0
