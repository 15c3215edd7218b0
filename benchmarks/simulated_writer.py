"""A simulated writer: font glyphs with random size, position and distortion, and optional defects."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from glyphfill.raster.rasterizer import Rasterizer
from glyphfill_handwriting.scans.illumination import PIXELS_PER_MM
from glyphfill_handwriting.sheets import layout

# Each character is drawn in the middle of a square this many pixels wide, at the scanner's resolution.
PATCH_SIZE = 26 * PIXELS_PER_MM
DEFECT_TYPES = ("blot", "cross", "strike", "scribble")
_BOX_SIZE = layout.get_writing_box(0).width * PIXELS_PER_MM
# From Debian's fonts-seto, fonts-kiloji, fonts-yozvox-yozfont-standard-kana, fonts-yusei-magic,
# fonts-arphic-gkai00mp and fonts-kouzan-mouhitsu.
_HANDWRITING_FONTS = (
    "seto/setofont.ttf",
    "kiloji/kiloji.ttf",
    "yozvox-yozfont/YOzRS_.ttf",
    "yusei-magic/YuseiMagic-Regular.ttf",
    "arphic-gkai00mp/gkai00mp.ttf",
    "kouzan-mouhitsu/kouzan-mouhitsu-gyosho.ttf",
)


def find_handwriting_fonts():
    if not (
        fonts := [path for name in _HANDWRITING_FONTS if (path := Path("/usr/share/fonts/truetype") / name).exists()]
    ):
        raise SystemExit("No handwriting font is installed. benchmarks/simulated_writer.py names the packages.")
    return fonts


@dataclass
class SimulatedWriter:
    rasterizer: Rasterizer
    rng: np.random.Generator

    def __post_init__(self):
        self.placement = self.rasterizer.compute_centred_placement("的一是在有人中大")
        self.size, self.slant = self.rng.uniform(0.65, 0.95), self.rng.uniform(-0.15, 0.05)

    @classmethod
    def from_font(cls, font_path: Path, rng):
        return cls(Rasterizer(font_path.read_bytes()), rng)

    def filter_supported_characters(self, characters):
        glyphs = ((character, self.rasterizer.render_glyph(character, self.placement, 32)) for character in characters)
        return "".join(character for character, glyph in glyphs if glyph is not None and glyph.max() > 100)

    def write_character(self, character, is_oversized=False):
        """Return ink coverage from 0 to 1. An oversized character crosses the edges of its box."""
        rng = self.rng
        glyph = self.rasterizer.render_glyph(character, self.placement, 256)
        em_pixels = _BOX_SIZE * (rng.uniform(1.15, 1.3) if is_oversized else self.size * rng.lognormal(0, 0.08))
        rotation = cv2.getRotationMatrix2D((0, 0), rng.normal(0, 3), 224 / em_pixels)[:, :2]
        matrix = rotation @ [[rng.lognormal(0, 0.05), -self.slant + rng.normal(0, 0.04)], [0, 1]]
        centre = PATCH_SIZE / 2 + rng.normal(0, 0.04 * _BOX_SIZE, 2).clip(-0.08 * _BOX_SIZE, 0.08 * _BOX_SIZE)
        coordinates = (np.stack(np.meshgrid(range(PATCH_SIZE), range(PATCH_SIZE)), -1) - centre) @ matrix.T + 128
        coordinates += cv2.resize(rng.normal(0, 4, (8, 8, 2)), (PATCH_SIZE, PATCH_SIZE), interpolation=cv2.INTER_CUBIC)
        return cv2.remap(glyph, coordinates.astype(np.float32), None, cv2.INTER_LINEAR).astype(np.float32) / 255

    def add_defect(self, ink, defect_type):
        """Return `ink` with a defect of `defect_type`, one of `DEFECT_TYPES`."""
        rng = self.rng
        left, top, width, height = cv2.boundingRect((ink > 0.5).astype(np.uint8))
        centre, radius = np.array([left + width / 2, top + height / 2]), max(width, height, 0.5 * _BOX_SIZE) / 2
        line_width = max(
            3, round(2 * np.percentile(cv2.distanceTransform(np.uint8(ink > 0.5), cv2.DIST_L2, 3)[ink > 0.5], 70))
        )
        defect_mask = np.zeros(ink.shape, np.uint8)

        def draw_polyline(*corners):
            """Draw slightly curved segments through `corners`, which are relative to the glyph's bounding square."""
            points = centre + radius * (np.array(corners) * rng.uniform(1, 1.3) + rng.normal(0, 0.1, (len(corners), 2)))
            for start, end in zip(points, points[1:], strict=False):  # noqa: RUF007
                t = np.linspace(0, 1, 12)[:, None]
                line = start + t * (end - start) + 4 * t * (1 - t) * rng.normal(0, 0.03 * radius, 2)
                cv2.polylines(defect_mask, [np.int32(line)], False, 255, line_width - 1, cv2.LINE_AA)

        if defect_type == "blot":
            axes = np.int32(rng.uniform(1.6, 4.5, 2) * PIXELS_PER_MM)
            blot_centre = np.int32(centre + rng.uniform(-0.5, 0.5, 2) * radius)
            cv2.ellipse(defect_mask, blot_centre.tolist(), axes.tolist(), rng.uniform(0, 180), 0, 360, 255, -1)
        elif defect_type == "cross":
            draw_polyline((-1, -1), (1, 1))
            draw_polyline((-1, 1), (1, -1))
        elif defect_type == "strike":
            slope, line_count = rng.choice([-0.9, 0, 0.9]), rng.integers(1, 4)
            for offset in (np.arange(line_count) - (line_count - 1) / 2) * 0.35:
                draw_polyline((-1.1, offset - slope), (1.1, offset + slope))
        else:
            vertex_positions = np.linspace(-0.9, 0.9, rng.integers(6, 14))
            draw_polyline(
                *np.stack([vertex_positions, (-1.0) ** np.arange(len(vertex_positions))], 1)[:, :: rng.choice([1, -1])]
            )
        return np.maximum(ink, defect_mask / np.float32(255))
