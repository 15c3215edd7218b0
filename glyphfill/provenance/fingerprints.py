"""Glyph fingerprints that do not depend on glyph names, glyph order, contour order, start points or direction."""

import hashlib
from collections.abc import Mapping
from functools import cache

import cv2
import numpy as np
import uharfbuzz as hb
from numpy.typing import NDArray

from glyphfill.opentype.contours import iterate_points, read_contours
from glyphfill.raster.canvas import CANVAS_SIZE, Placement
from glyphfill.raster.rasterizer import Rasterizer

# Stored records depend on the next four values.
SHAPE_LENGTH = 8
_PATTERN_SEED = b"glyphfill record 1\n"
_STEPS_PER_PIXEL = 16
_CANVAS_EMS = 1.4

# (..., SHAPE_LENGTH). Values may overflow, which leaves small differences between them intact.
type ShapeVectors = NDArray[np.int16]


class Fingerprinter:
    """Fingerprints the glyphs of one font. `vertical_advances` replaces `vmtx` when `sfnt` is built from a UFO."""

    def __init__(self, sfnt: bytes, vertical_advances: Mapping[str, int] | None = None) -> None:
        self.font = hb.Font(hb.Face(sfnt))
        self._rasterizer = Rasterizer(sfnt)
        units_per_em = self.units_per_em = self._rasterizer.units_per_em
        self._placement = Placement(
            units_per_em,
            _CANVAS_EMS * units_per_em / CANVAS_SIZE,
            -0.2 * units_per_em,
            1.1 * units_per_em,
            units_per_em,
        )
        self._has_vmtx = "vmtx" in self.font.face.table_tags
        self._vertical_advances = vertical_advances or {}
        self._shapes: dict[str, ShapeVectors] = {}

    def get_advance(self, character: str) -> int:
        return self.font.get_glyph_h_advance(self.font.get_nominal_glyph(ord(character)) or 0)

    def get_vertical_advance(self, character: str) -> int:
        """0 if the font has no vertical metrics."""
        if self._has_vmtx:
            return -self.font.get_glyph_v_advance(self.font.get_nominal_glyph(ord(character)) or 0)
        return self._vertical_advances.get(character, 0)

    def hash_outline(self, character: str) -> int:
        """64 bits of the sorted points. An on-curve point occurs in two segments, so point types count too."""
        # Adding 0 turns -0.0 into 0.0.
        points = np.sort(np.fromiter(iterate_points(read_contours(self.font, character)), complex) + 0)
        return int.from_bytes(hashlib.blake2b(points.astype("<c16").tobytes(), digest_size=8).digest())

    def compute_shapes(self, characters: str) -> ShapeVectors:
        """Each glyph's coverage, projected on fixed patterns. Similar glyphs get similar values."""
        for character in set(characters) - self._shapes.keys():
            self._shapes[character] = self._compute_shape(character)
        return np.array([self._shapes[character] for character in characters], np.int16).reshape(-1, SHAPE_LENGTH)

    def _compute_shape(self, character: str) -> ShapeVectors:
        # FreeType flattens curves to within a fraction of a pixel, so oversampling makes cubics and quadratics agree.
        coverage = self._rasterizer.render_glyph(character, self._placement, 4 * CANVAS_SIZE)
        if coverage is None:
            return np.zeros(SHAPE_LENGTH, np.int16)
        half_size = cv2.resize(coverage, (2 * CANVAS_SIZE, 2 * CANVAS_SIZE), interpolation=cv2.INTER_AREA)
        pixels = (
            cv2.resize(half_size, (CANVAS_SIZE, CANVAS_SIZE), interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
        )
        return np.rint(_generate_patterns() @ pixels).astype(np.int64).astype(np.int16)


def compute_shape_distances(first: ShapeVectors, second: ShapeVectors) -> NDArray[np.float64]:
    """The difference between each pair of shapes, in fully covered pixels."""
    return np.asarray(np.sqrt(np.mean(((first - second) / _STEPS_PER_PIXEL) ** 2, axis=1)))


@cache
def _generate_patterns() -> NDArray[np.float32]:
    """Smooth noise with a period of 8 pixels: rounding errors cancel along an edge, and an edit does not."""
    grid_size = CANVAS_SIZE // 8 + 1
    # From a hash, since NumPy's generators may change between versions.
    noise = np.frombuffer(hashlib.shake_128(_PATTERN_SEED).digest(SHAPE_LENGTH * grid_size**2), np.uint8) / 127.5 - 1
    weights = np.clip(1 - np.abs(np.arange(CANVAS_SIZE)[:, None] / 8 - np.arange(grid_size)), 0, None)
    patterns = (weights @ noise.reshape(SHAPE_LENGTH, grid_size, grid_size) @ weights.T).reshape(SHAPE_LENGTH, -1)
    return np.asarray(patterns / patterns.std() * _STEPS_PER_PIXEL / 255, np.float32)
