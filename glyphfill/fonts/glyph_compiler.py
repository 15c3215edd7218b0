"""Encoding one outline for the output format. This per-glyph step runs in worker processes."""

import struct
from dataclasses import dataclass, replace
from enum import Enum

import numpy as np
from fontTools.misc.arrayTools import intRect
from fontTools.pens.boundsPen import BoundsPen
from fontTools.pens.recordingPen import RecordingPen

from glyphfill.fonts.ufo.glif import compile_contours
from glyphfill.fonts.vertical_forms import VERTICAL_FORMS
from glyphfill.opentype.charstrings import CharstringPen
from glyphfill.opentype.cubics import convert_to_cubic_contours
from glyphfill.opentype.outline import CurveType, Outline
from glyphfill.opentype.quadratics import convert_to_quadratic_outline
from glyphfill.raster.canvas import Placement, scale_placement

# The maximum error of a conversion between quadratic and cubic curves.
_CURVE_TOLERANCE_EMS = 0.0007


class Container(Enum):
    SFNT = "sfnt"
    WOFF2 = "WOFF2"
    UFO = "UFO"

    @classmethod
    def from_suffix(cls, suffix: str) -> Container:
        return {".ttf": cls.SFNT, ".otf": cls.SFNT, ".woff2": cls.WOFF2, ".ufo": cls.UFO}[suffix]


@dataclass(frozen=True, slots=True)
class CompiledGlyph:
    """Compact, because worker processes pickle it."""

    character: str
    advance: int
    # xMin, yMin, xMax and yMax.
    bounds: tuple[int, int, int, int]
    # A `glyf` entry for quadratic curves, or a charstring without its width for cubic curves.
    data: bytes
    # For a UFO, the result of `compile_contours`.
    contours_xml: bytes = b""
    # Retained only for punctuation that has a vertical form.
    outline: Outline | None = None


@dataclass(frozen=True, slots=True)
class GlyphCompiler:
    """Picklable, so that it can be sent to worker processes."""

    curve_type: CurveType
    units_per_em: int
    container: Container = Container.SFNT

    @property
    def curve_tolerance(self) -> float:
        return _CURVE_TOLERANCE_EMS * self.units_per_em

    def convert_placement(self, placement: Placement) -> Placement:
        """Scale `placement` to `units_per_em`. Trace with the result, so that coordinates are rounded only once."""
        return scale_placement(placement, self.units_per_em)

    def compile_glyph(self, character: str, outline: Outline) -> CompiledGlyph:
        """`outline` is in this font's units. Its curves are converted only if they are not of `curve_type`."""
        compile_outline = self._compile_quadratic if self.curve_type is CurveType.QUADRATIC else self._compile_cubic
        glyph = compile_outline(character, outline)
        return replace(glyph, outline=outline) if character in VERTICAL_FORMS else glyph

    def _compile_quadratic(self, character: str, outline: Outline) -> CompiledGlyph:
        if outline.curve_type is CurveType.CUBIC:
            outline = convert_to_quadratic_outline(outline.draw, outline.advance, self.curve_tolerance)
        if not len(outline.points):
            return CompiledGlyph(character, outline.advance, (0, 0, 0, 0), b"")
        (x_min, y_min), (x_max, y_max) = outline.points.min(0).tolist(), outline.points.max(0).tolist()
        bounds = (x_min, y_min, x_max, y_max)
        return CompiledGlyph(character, outline.advance, bounds, _encode_glyf_entry(outline, bounds))

    def _compile_cubic(self, character: str, outline: Outline) -> CompiledGlyph:
        if outline.curve_type is CurveType.CUBIC:
            outline.draw(contours := RecordingPen())
        else:
            contours = convert_to_cubic_contours(outline, self.curve_tolerance)
        contours.replay(charstring_pen := CharstringPen())
        contours.replay(bounds_pen := BoundsPen(None))
        is_ufo = self.container is Container.UFO
        return CompiledGlyph(
            character,
            outline.advance,
            intRect(bounds_pen.bounds or (0, 0, 0, 0)),
            # The charstrings of a UFO are used only for its preview font.
            charstring_pen.get_charstring(optimize_size=not is_ufo),
            compile_contours(contours.replay) if is_ufo else b"",
        )


def _encode_glyf_entry(outline: Outline, bounds: tuple[int, int, int, int]) -> bytes:
    """A vectorized equivalent of fontTools' `Glyph.compile`, which takes about eight times as long with its pen."""
    deltas = np.diff(outline.points, axis=0, prepend=0).T
    is_zero, is_short = deltas == 0, np.abs(deltas) < 256
    # Per axis, 0x02 is SHORT_VECTOR. 0x10 means a positive delta if that is set, and a zero delta otherwise.
    bits = np.where(is_zero, 0x10, np.where(is_short, 0x02 | np.where(deltas > 0, 0x10, 0), 0))
    flags = (outline.on_curve | bits[0] | bits[1] << 1).astype(np.uint8)
    words = np.where(is_short, np.abs(deltas), deltas).astype(">i2", order="C").view(np.uint8).reshape(2, -1, 2)
    header = (
        struct.pack(">5h", len(outline.contour_ends), *bounds) + outline.contour_ends.astype(">u2").tobytes() + b"\0\0"
    )
    return header + flags.tobytes() + words[np.stack([~is_short, ~is_zero], -1)].tobytes()
