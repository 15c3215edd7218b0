"""Detecting the samples that the network cannot be trained on: pixel fonts and hollow faces."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill.errors import InputError
from glyphfill.raster.canvas import CANVAS_SIZE, EM_SQUARE, Coverage
from glyphfill.raster.thin_strokes import FAINT_INK_THRESHOLD
from glyphfill.samples.sample_set import SampleSet
from glyphfill.sources.library import bundled

_MAX_INSPECTED_SAMPLES = 100
# With fewer informative characters than this, the samples are accepted.
_MIN_EVIDENCE_COUNT = 4
# The oblique part of a character's edges, relative to the rest.
_MIN_OBLIQUE_RATIO = 0.08
# In cycles per canvas pixel: grids of about 7 to 50 cells per em.
_GRID_FREQUENCIES = np.arange(0.06, 0.45, 0.001)
# The distances from a spectral peak at which its baseline is measured. A glyph's width sets the peak's own width.
_BASELINE_OFFSETS = (-0.03, -0.015, 0.015, 0.03)
# A blurred image has no high frequencies, and a peak over a baseline of zero is not significant.
_AMPLITUDE_FLOOR = 0.01
_MIN_EDGE_COHERENCE, _MIN_DOT_PROMINENCE = 0.65, 2.2
# In canvas pixels. Shorter hole contours are texture.
_MIN_HOLE_PERIMETER = 24
_MAX_OPEN_HOLE_RATIO = 0.3
# The excess of the hole ratio over the bundled sans is near 0 for filled strokes, and near 1 for hollow ones.
_MIN_HOLLOW_EXCESS = 0.4


def require_trainable_samples(samples: SampleSet) -> None:
    """Raise `InputError` if `samples` are from a pixel font or a hollow face."""
    stride = -(-len(samples.characters) // _MAX_INSPECTED_SAMPLES)
    rendered = (bundled("hei").rasterizer.render_glyph(c, EM_SQUARE) for c in samples.characters[::stride])
    references = np.stack(
        [np.zeros((CANVAS_SIZE, CANVAS_SIZE), np.uint8) if glyph is None else glyph for glyph in rendered]
    )
    glyphs = samples.glyphs[::stride]
    if _is_pixel_font(glyphs, references):
        raise InputError(
            "The samples are a pixel font: their outlines lie on a grid, which generated glyphs cannot follow. "
            "Use samples with smooth outlines."
        )
    if _is_hollow_face(glyphs, references):
        raise InputError(
            "The samples are a hollow face: their strokes are outlined, and the network generates only filled strokes. "
            "Complete the filled face, then outline its glyphs in a font editor."
        )


def _is_pixel_font(glyphs: Coverage, references: Coverage) -> bool:
    # Characters such as 王 and 田 fit a grid in any sans, so only those with oblique strokes are evidence.
    gradient_y, gradient_x = np.abs(np.gradient(references.astype(np.float32), axis=(1, 2)))
    is_oblique = np.minimum(gradient_y, gradient_x).sum((1, 2)) > _MIN_OBLIQUE_RATIO * np.maximum(
        gradient_y, gradient_x
    ).sum((1, 2))
    return is_oblique.sum() >= _MIN_EVIDENCE_COUNT and (
        _measure_edge_coherence(glyphs[is_oblique]) > _MIN_EDGE_COHERENCE
        or _measure_dot_prominence(glyphs[is_oblique]) > _MIN_DOT_PROMINENCE
    )


def _is_hollow_face(glyphs: Coverage, references: Coverage) -> bool:
    # The counters of 口 and 田 are holes in any face, so only characters with few counters are evidence.
    expected = np.array([_measure_hole_ratio(reference) for reference in references])
    is_open = references.any((1, 2)) & (expected < _MAX_OPEN_HOLE_RATIO)
    excesses = [_measure_hole_ratio(glyph) for glyph in glyphs[is_open]] - expected[is_open]
    return len(excesses) >= _MIN_EVIDENCE_COUNT and bool(np.quantile(excesses, 0.25) > _MIN_HOLLOW_EXCESS)


def _measure_edge_coherence(glyphs: Coverage) -> float:
    """How exactly the edges lie on one square grid: 1 for square pixels, and about 0.3 for a sans.

    A small image scores low too. It is enlarged by cubic interpolation, which spreads each edge over a whole cell.
    """
    coherences = []
    for axis in (1, 2):
        profiles = np.abs(np.diff(glyphs.astype(np.int16), axis=axis, prepend=0)).sum(3 - axis)
        coherences.append(_compute_amplitudes(profiles, _GRID_FREQUENCIES))
    # Area sampling and differencing each attenuate a frequency by its sinc.
    return float((np.minimum(*coherences) / np.sinc(_GRID_FREQUENCIES) ** 2).max())


def _measure_dot_prominence(glyphs: Coverage) -> float:
    """The height of the ink spectrum's sharpest peak over its baseline. Separate dots on a grid make such a peak."""
    prominences = []
    for axis in (1, 2):
        profiles = glyphs.sum(axis, np.int64)
        baseline = np.mean([_compute_amplitudes(profiles, _GRID_FREQUENCIES + step) for step in _BASELINE_OFFSETS], 0)
        prominences.append(_compute_amplitudes(profiles, _GRID_FREQUENCIES) / (baseline + _AMPLITUDE_FLOOR))
    return float(np.minimum(*prominences).max())


def _compute_amplitudes(profiles: NDArray[np.int64], frequencies: NDArray[np.float64]) -> NDArray[np.float64]:
    """The Fourier amplitude of `profiles`, shaped (N, SIZE), at each frequency, as a fraction of their sum."""
    fourier_basis = np.exp(2j * np.pi * np.outer(np.arange(CANVAS_SIZE), frequencies))
    return np.asarray(np.abs(profiles @ fourier_basis).sum(0) / profiles.sum())


def _measure_hole_ratio(glyph: Coverage) -> float:
    """The length of the glyph's inner contours over that of its outer ones."""
    contours, hierarchy = cv2.findContours(
        (glyph > FAINT_INK_THRESHOLD).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
    )
    if not contours:
        return 0
    lengths = np.array([cv2.arcLength(contour, closed=True) for contour in contours])
    has_parent = hierarchy[0, :, 3] >= 0
    return float(lengths[has_parent & (lengths >= _MIN_HOLE_PERIMETER)].sum() / max(lengths[~has_parent].sum(), 1))
