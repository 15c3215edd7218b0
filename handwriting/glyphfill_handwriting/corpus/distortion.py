"""A synthetic writer's distortion: fixed parameters per writer, and random noise per sample."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphfill.raster.canvas import CANVAS_SIZE, Coverage
from glyphfill_handwriting.corpus.writer_file import SIDE

_BATCH_SIZE = 64
# The homogeneous coordinates of each pixel of a sample, relative to its centre.
_GRID = np.stack([*np.mgrid[:SIDE, :SIDE][::-1] - (SIDE - 1) / 2, np.ones((SIDE, SIDE))]).reshape(3, -1)


@dataclass(frozen=True)
class WriterDistortion:
    """Lengths are in pixels of a 64 × 64 sample, and angles in radians."""

    slant: float
    rotation: float
    scale_x: float
    scale_y: float
    # A smooth displacement in x and y that every sample shares, shaped (2, SIDE, SIDE).
    displacement: NDArray[np.float32]
    # The multiplier of all per-sample noise.
    noise_scale: float
    # The binarisation threshold of the blurred coverage: a lower value gives wider strokes.
    ink_threshold: float

    @classmethod
    def create_random_distortion(cls, generator: np.random.Generator) -> WriterDistortion:
        return cls(
            slant=generator.uniform(-0.1, 0.25),
            rotation=generator.uniform(-0.04, 0.14),
            scale_x=generator.uniform(0.8, 1.0),
            scale_y=generator.uniform(0.85, 1.0),
            displacement=1.5 * _generate_smooth_noise(generator, 2, knot_count=4),
            noise_scale=generator.uniform(0.6, 1.4),
            ink_threshold=generator.uniform(0.3, 0.55),
        )

    def distort_glyphs(self, glyphs: Coverage, generator: np.random.Generator) -> Coverage:
        """Distort canvas-sized `glyphs` into binary samples shaped (N, SIDE, SIDE)."""
        batches = (glyphs[start : start + _BATCH_SIZE] for start in range(0, len(glyphs), _BATCH_SIZE))
        return np.concatenate([self._distort_batch(batch, generator) for batch in batches])

    def _distort_batch(self, glyphs: Coverage, generator: np.random.Generator) -> Coverage:
        glyph_count = len(glyphs)
        affine = np.array([[1 / self.scale_x, self.slant - self.rotation, 0], [self.rotation, 1 / self.scale_y, 0]])
        affine = affine + self.noise_scale * generator.normal(size=(glyph_count, 2, 3)) * (0.04, 0.04, 1)
        points = (affine.astype(np.float32) @ _GRID.astype(np.float32)).reshape(
            glyph_count, 2, SIDE, SIDE
        ) + self.displacement
        # Low-frequency noise displaces components, and high-frequency noise displaces single strokes.
        for knot_count, amplitude in ((4, 1.2), (9, 0.7)):
            points += (
                self.noise_scale
                * amplitude
                * _generate_smooth_noise(generator, 2 * glyph_count, knot_count).reshape(points.shape)
            )
        points = points * (CANVAS_SIZE / SIDE) + (CANVAS_SIZE - 1) / 2
        blurred = (cv2.GaussianBlur(glyph, (5, 5), 1.3) for glyph in glyphs)
        grey = np.stack(
            [cv2.remap(glyph, x, y, cv2.INTER_LINEAR) for glyph, (x, y) in zip(blurred, points, strict=True)]
        )
        # A varying threshold simulates pen pressure: it widens some strokes and breaks others.
        thresholds = self.ink_threshold + 0.1 * self.noise_scale * _generate_smooth_noise(
            generator, glyph_count, knot_count=16
        )
        return (grey > 255 * thresholds.clip(0.1, 0.95)) * np.uint8(255)


def _generate_smooth_noise(generator: np.random.Generator, field_count: int, knot_count: int) -> NDArray[np.float32]:
    """Return unit-variance noise of scale SIDE / `knot_count` pixels, shaped (`field_count`, SIDE, SIDE)."""
    weights = np.exp(-2 * (np.linspace(0, knot_count - 1, SIDE)[:, None] - np.arange(knot_count)) ** 2).round(4)
    weights = (weights / np.linalg.norm(weights, axis=1, keepdims=True)).astype(np.float32)
    return weights @ generator.standard_normal((field_count, knot_count, knot_count), np.float32) @ weights.T
