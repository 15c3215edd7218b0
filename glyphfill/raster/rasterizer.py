"""Rasterizes font glyphs with FreeType. Training and serving both use it, so their inputs are identical."""

import ctypes
import io
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import freetype
import numpy as np
from numpy.typing import NDArray

from glyphfill.raster.canvas import CANVAS_SIZE, EM_PIXELS, Coverage, Placement

MAX_FONT_BYTES = 512 << 20
_LOAD_FLAGS = freetype.FT_LOAD_FLAGS
# Without NO_AUTOHINT, FreeType hints a font that it lists as tricky, and rounds its advances to 64 font units.
_LOAD_FONT_UNITS = _LOAD_FLAGS["FT_LOAD_NO_SCALE"] | _LOAD_FLAGS["FT_LOAD_NO_AUTOHINT"]
# Only for a monochrome target does the interpreter also move points horizontally.
_LOAD_INSTRUCTED = (
    _LOAD_FLAGS["FT_LOAD_NO_BITMAP"]
    | _LOAD_FLAGS["FT_LOAD_NO_AUTOHINT"]
    | freetype.FT_LOAD_TARGETS["FT_LOAD_TARGET_MONO"]
)
# Fonts commonly disable their instructions from 2,048 pixels per em.
_MAX_INSTRUCTED_PPEM = 1024
# FreeType allows concurrent use of separate faces, but not concurrent opening or closing.
_LIBRARY_LOCK = threading.RLock()


@dataclass(frozen=True, slots=True)
class Extent:
    """A glyph's control box and advance, in font units."""

    left: float
    bottom: float
    right: float
    top: float
    advance: float


@dataclass(frozen=True, slots=True)
class GlyphPoints:
    """A glyph's control points, with its components resolved."""

    # Shape (point count, 2), in font units.
    coordinates: NDArray[np.int64]
    on_curve: NDArray[np.bool_]
    # The index of each contour's last point.
    contour_ends: NDArray[np.uint16]


class Rasterizer:
    """One face of a TrueType or OpenType font, unhinted. Thread-safe."""

    def __init__(self, sfnt: bytes, face_index: int = 0, design_coordinates: Sequence[float] = ()) -> None:
        """Raises `freetype.FT_Exception` if `sfnt` is not a font. WOFF and WOFF2 must be decompressed first."""
        self._lock = threading.Lock()
        with _LIBRARY_LOCK:
            self._face = freetype.Face(io.BytesIO(sfnt), face_index)
        if design_coordinates:
            self._face.set_var_design_coords(design_coordinates)
        self.units_per_em: int = self._face.units_per_EM
        # Whether FreeType identifies the font, by its name or checksums, as one that depends on its instructions.
        self.is_tricky: bool = self._face.is_tricky

    def __del__(self) -> None:
        with _LIBRARY_LOCK:
            self.__dict__.pop("_face", None)

    def get_extent(self, character: str) -> Extent | None:
        """Return None if the font lacks `character` or its glyph is empty."""
        with self._lock:
            outline = self._load_character(character)
            if outline is None:
                return None
            box = freetype.FT_BBox()
            freetype.FT_Outline_Get_CBox(ctypes.byref(outline), ctypes.byref(box))
            advance = self._face.glyph.metrics.horiAdvance
        if box.xMin == box.xMax or box.yMin == box.yMax:
            return None
        return Extent(box.xMin, box.yMin, box.xMax, box.yMax, advance)

    def render_glyph(self, character: str, placement: Placement, size: int = CANVAS_SIZE) -> Coverage | None:
        """Render the canvas at `placement` on `size` pixels a side. None if `character` has no outline."""
        coverage = np.zeros((size, size), np.uint8)
        bitmap = freetype.FT_Bitmap(
            rows=size,
            width=size,
            pitch=size,
            buffer=ctypes.cast(coverage.ctypes.data, ctypes.POINTER(ctypes.c_ubyte)),
            num_grays=256,
            pixel_mode=freetype.FT_PIXEL_MODES["FT_PIXEL_MODE_GRAY"],
        )
        # FreeType uses 26.6 fixed point for outlines, and 16.16 for matrices.
        scale = 64 * size / CANVAS_SIZE / placement.units_per_pixel
        fixed_point_scale = round(scale * 0x10000)
        offset_x, offset_y = round(-placement.left * scale), round(64 * size - placement.top * scale)
        with self._lock:
            outline = self._load_character(character)
            if outline is None:
                return None
            freetype.FT_Outline_Transform(
                ctypes.byref(outline), ctypes.byref(freetype.FT_Matrix(fixed_point_scale, 0, 0, fixed_point_scale))
            )
            freetype.FT_Outline_Translate(ctypes.byref(outline), ctypes.c_long(offset_x), ctypes.c_long(offset_y))
            error_code = freetype.FT_Outline_Get_Bitmap(
                freetype.get_handle(), ctypes.byref(outline), ctypes.byref(bitmap)
            )
        return None if error_code else coverage

    def compute_centred_placement(self, characters: str) -> Placement:
        """Centre the median bounding box of `characters`, to the nearest pixel. At least one must be non-empty."""
        extents = [extent for extent in map(self.get_extent, characters) if extent]
        left, bottom, right, top, advance = np.median(
            [(e.left, e.bottom, e.right, e.top, e.advance) for e in extents], axis=0
        ).tolist()
        units_per_pixel = self.units_per_em / EM_PIXELS
        return Placement(
            self.units_per_em,
            units_per_pixel,
            left=(round((left + right) / 2 / units_per_pixel) - CANVAS_SIZE / 2) * units_per_pixel,
            top=(round((bottom + top) / 2 / units_per_pixel) + CANVAS_SIZE / 2) * units_per_pixel,
            advance=advance,
        )

    def load_points(self, glyph_index: int, *, run_instructions: bool = False) -> GlyphPoints | None:
        """Return None for an empty or invalid glyph. `run_instructions` applies its TrueType instructions first."""
        ppem = min(self.units_per_em, _MAX_INSTRUCTED_PPEM)
        with self._lock:
            if run_instructions and self._face.size.x_ppem != ppem:
                self._face.set_pixel_sizes(ppem, ppem)
            outline = self._load_glyph(glyph_index, _LOAD_INSTRUCTED if run_instructions else _LOAD_FONT_UNITS)
            if outline is None:
                return None
            points = ctypes.string_at(outline.points, outline.n_points * ctypes.sizeof(freetype.FT_Vector))
            tags = ctypes.string_at(outline.tags, outline.n_points)
            contour_ends = ctypes.string_at(outline.contours, 2 * outline.n_contours)
        scale = self.units_per_em / (64 * ppem) if run_instructions else 1
        coordinates = np.rint(np.frombuffer(points, np.long).reshape(-1, 2) * scale).astype(np.int64)
        return GlyphPoints(coordinates, np.frombuffer(tags, np.uint8) & 1 == 1, np.frombuffer(contour_ends, np.uint16))

    def _load_character(self, character: str) -> freetype.FT_Outline | None:
        index = freetype.FT_Get_Char_Index(self._face._FT_Face, ctypes.c_ulong(ord(character)))
        return self._load_glyph(index, _LOAD_FONT_UNITS) if index else None

    def _load_glyph(self, glyph_index: int, flags: int) -> freetype.FT_Outline | None:
        face = self._face._FT_Face
        if freetype.FT_Load_Glyph(face, glyph_index, flags):
            return None
        outline = face.contents.glyph.contents.outline
        return outline if outline.n_contours else None
