"""Rejection of blots, crossed-out cells and wrong characters, while accepting untidy writing.

Each cell is compared with the reference glyph of its character and with those of other characters. Thresholds are
relative to the similarities of the same writer's other cells.
"""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from glyphfill.charsets import get_gb2312_level_1, is_hanzi
from glyphfill.raster.canvas import Coverage, to_ink
from glyphfill_handwriting.recognisers.features import Features, extract_gradient_features
from glyphfill_handwriting.recognisers.normalisation import SIDE, normalise_glyphs
from glyphfill_handwriting.references import render_reference
from glyphfill_handwriting.scans.illumination import PIXELS_PER_MM
from glyphfill_handwriting.scans.skeleton import (
    Skeleton,
    SkeletonPoints,
    count_blobs,
    measure_line_width,
    rasterize_points,
)
from glyphfill_handwriting.scans.strikethrough import FRAME_SIZE, GLYPH_SIZE, find_long_lines

BLOT, CROSSED_OUT, WRONG_CHARACTER, BROKEN_LINE = (
    "a blot",
    "a crossing-out",
    "another character",
    "a line too faint to follow",
)

_ALPHANUMERIC = string.digits + string.ascii_letters
_DILATION_KERNEL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
# Even cursive writing has this cosine similarity to its references. The floor applies if most of a page is wrong.
_MIN_MEDIAN_SIMILARITY = 0.35
# The sample count at which the writer's estimated bias gets half weight.
_PRIOR_SAMPLE_COUNT = 8


@dataclass(frozen=True)
class _RejectionThresholds:
    """A cell that exceeds any of these is rejected."""

    # The excess of the maximum line width over the width expected at a stroke junction.
    blot_mm: float
    # The ratio of the skeleton length to the length expected from the reference glyph and this writer.
    length_ratio: float
    # The total length, in glyph sizes, of the lines whose removal raises the similarity, and the similarity gain.
    strikethrough_length: float
    strikethrough_gain: float
    # The similarity margin of the best other character: its limits for the neatest and the least neat writer.
    margin_range: tuple[float, float]
    # That margin, plus the cell's relative deficit from the writer's median similarity.
    mismatch_score: float


_HANZI_THRESHOLDS = _RejectionThresholds(
    blot_mm=1.3,
    length_ratio=1.5,
    strikethrough_length=1.1,
    strikethrough_gain=0.03,
    margin_range=(0.24, 0.38),
    mismatch_score=1,
)
# Letters have several correct forms each, and a full stop resembles a blot.
_NON_HANZI_THRESHOLDS = _RejectionThresholds(
    blot_mm=2.5,
    length_ratio=2.2,
    strikethrough_length=2.2,
    strikethrough_gain=0.1,
    margin_range=(0.7, 0.7),
    mismatch_score=1.5,
)
# Only a corner-to-corner stroke is this long. Two of them are an X, unless the reference has them too.
_MIN_DIAGONAL_LENGTH, _DIAGONAL_GAIN_OFFSET = 1.05, -0.1
_MIN_STRIKETHROUGH_MM = 4.5
# Strokes that touch in the reference glyph may all be disconnected in handwriting.
_MAX_EXTRA_BLOBS = 12


def find_rejection_reasons(cells: Sequence[tuple[str, Skeleton]]) -> list[str | None]:
    """Return a rejection reason or None for each of one writer's `cells`: (prompted character, skeleton)."""
    reasons: dict[int, str | None] = {}
    for is_hanzi_group, thresholds in ((True, _HANZI_THRESHOLDS), (False, _NON_HANZI_THRESHOLDS)):
        if group := {index: cell for index, cell in enumerate(cells) if is_hanzi(cell[0]) == is_hanzi_group}:
            reasons.update(
                zip(
                    group,
                    _classify_group(list(group.values()), compute_reference_features(is_hanzi_group), thresholds),
                    strict=True,
                )
            )
    return [reasons[index] for index in range(len(cells))]


@dataclass(frozen=True)
class ReferenceFeatures:
    """The features of the characters that a cell may contain by mistake."""

    characters: str
    # The mean feature vector, and each character's unit direction from it.
    centre: Features
    directions: Features


@cache
def compute_reference_features(is_hanzi_group: bool) -> ReferenceFeatures:
    characters = get_gb2312_level_1() if is_hanzi_group else _ALPHANUMERIC
    features = _extract_features([render_reference(character, SIDE) for character in characters])
    return ReferenceFeatures(characters, features.mean(0), _normalise_vectors(features - features.mean(0)))


def _classify_group(
    cells: list[tuple[str, Skeleton]], references: ReferenceFeatures, thresholds: _RejectionThresholds
) -> list[str | None]:
    fitted_skeletons = [_fit_to_frame(skeleton) for _, skeleton in cells]
    features = _extract_features([_render_points(skeleton.points) for skeleton in fitted_skeletons])
    expected_features = _extract_features([render_reference(character, SIDE) for character, _ in cells])
    # Remove the writer's mean offset from the references, such as slant, which does not discriminate between cells.
    centre = references.centre + (features - expected_features).sum(0) / (len(cells) + _PRIOR_SAMPLE_COUNT)
    actual, expected = _normalise_vectors(features - centre), _normalise_vectors(expected_features - references.centre)
    similarity = (actual * expected).sum(1)
    similarity_deficits = 1 - similarity / max(np.median(similarity), _MIN_MEDIAN_SIMILARITY)
    margins = (
        np.array([_compute_max_other_similarity(c, row, references) for (c, _), row in zip(cells, actual, strict=True)])
        - similarity
    )
    max_margin = np.clip(
        np.median(margins) + 7 * np.median(np.abs(margins - np.median(margins))), *thresholds.margin_range
    )
    # Large writing may have a proportionally wider line.
    sizes = np.array([np.ptp(skeleton.points, axis=0).max() + 1 for _, skeleton in cells])
    line_widths = np.median([skeleton.line_width for _, skeleton in cells]) * np.clip(sizes / np.median(sizes), 1, 1.4)
    length_ratios = np.array([_compute_length_ratio(*cell) for cell in cells])
    length_ratios /= np.median(np.append(length_ratios, [1] * _PRIOR_SAMPLE_COUNT))

    def classify_cell(index: int) -> str | None:
        character, skeleton = cells[index]
        if skeleton.max_line_width > 2.3 * line_widths[index] + thresholds.blot_mm * PIXELS_PER_MM:
            return BLOT
        if skeleton.blob_count > 2 * count_blobs(to_ink(render_reference(character))) + _MAX_EXTRA_BLOBS:
            return BROKEN_LINE
        is_large = sizes[index] > _MIN_STRIKETHROUGH_MM * PIXELS_PER_MM
        if is_large and _is_struck_through(
            fitted_skeletons[index], centre, expected[index], similarity[index], thresholds
        ):
            return CROSSED_OUT
        # Punctuation marks are too small and too similar for shape comparison.
        if not (is_hanzi(character) or character.isalnum()):
            return None
        if margins[index] > max_margin or margins[index] + similarity_deficits[index] > thresholds.mismatch_score:
            return WRONG_CHARACTER
        return CROSSED_OUT if length_ratios[index] > thresholds.length_ratio else None

    return [classify_cell(index) for index in range(len(cells))]


def _compute_max_other_similarity(character: str, actual: Features, references: ReferenceFeatures) -> float:
    similarity = references.directions @ actual
    if character in references.characters:
        similarity[references.characters.index(character)] = -1
    return float(similarity.max())


def _is_struck_through(
    skeleton: Skeleton, centre: Features, expected: Features, similarity: float, thresholds: _RejectionThresholds
) -> bool:
    """Whether removing long lines from `skeleton` raises its similarity to `expected` past `thresholds`."""
    if not (lines := find_long_lines(skeleton)):
        return False

    def compute_gains(removal_masks: np.ndarray) -> np.ndarray:
        remaining_features = _extract_features(
            [_render_points(skeleton.points[~removal_mask]) for removal_mask in removal_masks]
        )
        return np.asarray(_normalise_vectors(remaining_features - centre) @ expected - similarity)

    removal_masks, lengths = np.array([line.point_mask for line in lines]), np.array([line.length for line in lines])
    diagonals = removal_masks[lengths > _MIN_DIAGONAL_LENGTH]
    if (
        len(diagonals) > 1
        and compute_gains(np.logical_or.reduce(diagonals, keepdims=True))[0]
        > thresholds.strikethrough_gain + _DIAGONAL_GAIN_OFFSET
    ):
        return True
    if lengths.sum() <= thresholds.strikethrough_length:
        return False
    order = np.argsort(-compute_gains(removal_masks))
    cumulative_gains = compute_gains(np.logical_or.accumulate(removal_masks[order]))
    return bool(
        cumulative_gains.max() > thresholds.strikethrough_gain
        and lengths[order].cumsum()[cumulative_gains.argmax()] > thresholds.strikethrough_length
    )


def _compute_length_ratio(character: str, skeleton: Skeleton) -> float:
    """Return the ratio of the length of `skeleton` to that of the reference glyph at the same size."""
    reference = to_ink(render_reference(character, FRAME_SIZE), 0.25)
    reference_length = (
        reference.sum() / measure_line_width(reference) / (np.linalg.norm(np.argwhere(reference).std(0)) + 1)
    )
    return float(len(skeleton.points) / (np.linalg.norm(skeleton.points.std(0)) + 1) / reference_length)


def _fit_to_frame(skeleton: Skeleton) -> Skeleton:
    low, high = skeleton.points.min(0), skeleton.points.max(0)
    scale = GLYPH_SIZE / max(float((high - low).max()), 1)
    points, endpoints = (
        (coordinates - (low + high) / 2) * scale + FRAME_SIZE / 2
        for coordinates in (skeleton.points, skeleton.endpoints)
    )
    return Skeleton(
        points, endpoints, skeleton.line_width * scale, skeleton.max_line_width * scale, skeleton.blob_count
    )


def _render_points(points: SkeletonPoints) -> Coverage:
    lines = cv2.dilate(rasterize_points(points, FRAME_SIZE) * np.uint8(255), _DILATION_KERNEL)
    return np.asarray(cv2.resize(lines, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)


def _extract_features(glyphs: list[Coverage]) -> Features:
    return extract_gradient_features(normalise_glyphs(np.stack(glyphs)))


def _normalise_vectors(features: Features) -> Features:
    return np.asarray(features / np.linalg.norm(features, axis=1, keepdims=True), np.float32)
