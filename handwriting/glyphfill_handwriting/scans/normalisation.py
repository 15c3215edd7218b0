"""Normalisation of size, position and line width across one writer's characters.

Each character is only translated and uniformly scaled, which preserves the writer's proportions and slant.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from glyphfill.charsets import is_hanzi
from glyphfill.raster.canvas import CANVAS_SIZE, EM_PIXELS, Coverage, to_ink
from glyphfill_handwriting.references import render_reference
from glyphfill_handwriting.scans.skeleton import Skeleton, SkeletonPoints, enlarge_dots, render_centreline

# The side of a sample's em square in pixels. The sizes below are in ems.
SIDE = 256
_MEDIAN_GLYPH_SIZE, _MAX_GLYPH_SIZE = 0.84, 0.97
# A thinner line looks faint in text and has too few pixels for the network. A wider one merges dense strokes.
_LINE_WIDTH_RANGE = 0.042, 0.08
# The fraction of a character's log size deviation from its expected size that is removed as noise.
_SIZE_CORRECTION_FRACTION = 0.8


def normalise_samples(skeletons: Mapping[str, Skeleton]) -> dict[str, Coverage]:
    """Render one writer's `skeletons`, which share a pixel scale, as em squares. Each needs a reference glyph."""
    if not skeletons:
        return {}
    centrelines, line_width = normalise_centrelines(skeletons)
    samples = {character: render_centreline(points, line_width, SIDE) for character, points in centrelines.items()}
    return {c: sample if is_hanzi(c) else enlarge_dots(sample, line_width) for c, sample in samples.items()}


def normalise_centrelines(skeletons: Mapping[str, Skeleton]) -> tuple[dict[str, SkeletonPoints], float]:
    """Return each character's normalised points and the common line width, in pixels of the em square."""
    references = {character: _compute_reference_points(character) for character in skeletons}
    hanzi = [character for character in skeletons if is_hanzi(character)]
    scales = (
        _compute_hanzi_scales([skeletons[c].points for c in hanzi], [references[c] for c in hanzi])
        if hanzi
        else np.empty(0)
    )
    typical_scale = float(np.median(scales)) if hanzi else None
    scale_by_character = dict(zip(hanzi, scales.tolist(), strict=True))
    scale_by_character |= {
        c: _compute_non_hanzi_scale(c, skeletons[c].points, references[c], typical_scale)
        for c in skeletons
        if c not in scale_by_character
    }
    line_width = float(
        np.clip(
            np.median([skeletons[c].line_width * scale_by_character[c] for c in hanzi or skeletons]), *_LINE_WIDTH_RANGE
        )
    )
    return {
        c: _align_points(skeletons[c].points * scale_by_character[c], references[c], line_width) * SIDE
        for c in skeletons
    }, line_width * SIDE


def _compute_reference_points(character: str) -> SkeletonPoints:
    """Return the reference glyph's ink pixels, in ems from the top left of its em square."""
    # The sans supplies the advances of non-hanzi, and has the full-width quotation marks that Chinese uses.
    glyph = render_reference(character) if is_hanzi(character) else render_reference(character, sources=("hei", "kai"))
    return ((np.argwhere(to_ink(glyph, 0.25))[:, ::-1] + 0.5 - (CANVAS_SIZE - EM_PIXELS) / 2) / EM_PIXELS).astype(
        np.float32
    )


def _compute_hanzi_scales(centrelines: list[SkeletonPoints], references: list[SkeletonPoints]) -> NDArray[np.float64]:
    """Return each character's scale in ems per pixel.

    Expected relative sizes are those of `references`, so 口 stays smaller than 国. Many writers make simple characters
    smaller still: that trend is fitted as `slope` and preserved.
    """
    log_size_ratios = np.log(
        [
            _measure_size(points) / _measure_size(reference)
            for points, reference in zip(centrelines, references, strict=True)
        ]
    )
    complexity = np.log([len(reference) for reference in references])
    log_size_ratios, complexity = log_size_ratios - np.median(log_size_ratios), complexity - complexity.mean()
    slope = np.clip(complexity @ log_size_ratios / (complexity @ complexity + 0.5), 0, 0.3)
    scales = np.exp(-_SIZE_CORRECTION_FRACTION * (log_size_ratios - slope * complexity))
    extents = [np.ptp(points, axis=0) * scale for points, scale in zip(centrelines, scales, strict=True)]
    return np.asarray(scales * (_MEDIAN_GLYPH_SIZE - _LINE_WIDTH_RANGE[0]) / max(1, np.median(extents, axis=0).max()))


def _compute_non_hanzi_scale(
    character: str, points: SkeletonPoints, reference: SkeletonPoints, typical_scale: float | None
) -> float:
    """Scale letters and digits to the reference height, and others by `typical_scale`, clipped near the reference."""
    extent, reference_extent = np.ptp(points, axis=0) + 1, np.ptp(reference, axis=0) - _LINE_WIDTH_RANGE[0]
    reference_scale = max(float(reference_extent.max() / extent.max()), 0)
    if character.isascii() and character.isalnum():
        typical_scale = float(reference_extent[1] / extent[1])
    return float(np.clip(typical_scale or reference_scale, 0.8 * reference_scale, 1.25 * reference_scale))


def _align_points(points: SkeletonPoints, reference: SkeletonPoints, line_width: float) -> SkeletonPoints:
    """Centre `points` on `reference`, as closely as the em square's margins allow."""
    max_extent = _MAX_GLYPH_SIZE - line_width
    points = points * (max_extent / max(max_extent, np.ptp(points, axis=0).max()))
    margin = (1 - max_extent) / 2
    shift = np.clip(
        _compute_centre(reference) - _compute_centre(points), margin - points.min(0), 1 - margin - points.max(0)
    )
    return np.asarray(points + shift, np.float32)


# The bounding box is sensitive to one long stroke and the moments to one dense part, so these two combine both.
def _measure_size(points: SkeletonPoints) -> float:
    return float(np.sqrt(np.linalg.norm(np.ptp(points, axis=0)) * np.linalg.norm(points.std(0)))) + 1e-3


def _compute_centre(points: SkeletonPoints) -> NDArray[np.float32]:
    return np.asarray((points.min(0) + points.max(0)) / 4 + points.mean(0) / 2)
