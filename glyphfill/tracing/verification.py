"""Traces the user's images, and verifies each outline against its image."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import tee

import cv2
import numpy as np

from glyphfill.opentype.outline import Outline
from glyphfill.raster.canvas import CANVAS_SIZE, Coverage, Placement, to_ink
from glyphfill.raster.morphology import label_blobs
from glyphfill.raster.thin_strokes import FAINT_INK_THRESHOLD, amplify_faint_strokes, find_faint_strokes
from glyphfill.tracing.rendering import render_outline
from glyphfill.tracing.tracer import trace, trace_all

# The accepted displacement of an edge, in canvas pixels. At least one image pixel is always accepted.
_EDGE_TOLERANCE = 0.75
# The maximum extent of a connected error region, in canvas pixels and in image pixels. The larger applies.
_MAX_ERROR_EXTENT, _MAX_ERROR_PIXELS = 5, 2
# The maximum total error area, as a fraction of the ink area.
_MAX_ERROR_FRACTION = 0.02


@dataclass(frozen=True, slots=True)
class TracedImage:
    outline: Outline
    matches_image: bool


def trace_images(images: Iterable[tuple[Coverage, Placement]], squareness: float = 0.0) -> Iterator[TracedImage]:
    """Like `trace_all`, but retrace an outline that differs from its image, and flag it if it still differs."""
    tracing_inputs, comparison_inputs = tee(images)
    for outline, (coverage, placement) in zip(trace_all(tracing_inputs, squareness), comparison_inputs, strict=True):
        error = measure_outline_error(outline, coverage, placement)
        if error > 1:
            retraced = trace(amplify_faint_strokes(coverage), placement)
            if (retraced_error := measure_outline_error(retraced, coverage, placement)) < error:
                outline, error = retraced, retraced_error
        yield TracedImage(outline, error <= 1)


def describe_mismatches(characters: str) -> list[str]:
    """Return the warnings for `characters`, whose outlines differ from their images."""
    if not characters:
        return []
    return [
        f"The traced outlines of {characters} differ from their images: ink is missing or added. "
        "Check these glyphs, and supply larger images with solid strokes."
    ]


def measure_outline_error(outline: Outline, coverage: Coverage, placement: Placement) -> float:
    """Measure the ink that `outline` omits from `coverage` or adds, relative to the tolerance. Over 1 is a mismatch."""
    if not len(outline.points):
        return np.inf
    pixels_per_canvas_pixel = len(coverage) / CANVAS_SIZE
    rendered = render_outline(outline, placement, len(coverage))
    radius = max(round(_EDGE_TOLERANCE * pixels_per_canvas_pixel), 1)
    kernel = np.ones((2 * radius + 1,) * 2, np.uint8)
    ink = to_ink(coverage) | find_faint_strokes(coverage)
    missing = ink & (cv2.dilate(rendered, kernel) <= FAINT_INK_THRESHOLD)
    added = to_ink(rendered) & (cv2.dilate(coverage, kernel) <= FAINT_INK_THRESHOLD / 2)
    filled = (coverage < FAINT_INK_THRESHOLD) & (cv2.erode(rendered, kernel) >= 255 - FAINT_INK_THRESHOLD)
    errors = missing | added | filled
    if not errors.any():
        return 0
    _, areas, extents = label_blobs(errors)
    max_extent = max(_MAX_ERROR_EXTENT * pixels_per_canvas_pixel, _MAX_ERROR_PIXELS)
    max_count = max(_MAX_ERROR_FRACTION * np.count_nonzero(ink), _MAX_ERROR_PIXELS)
    return float(max(extents.max() / max_extent, areas.sum() / max_count))
