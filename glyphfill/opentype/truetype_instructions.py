"""Fonts whose TrueType instructions move the strokes into position, such as DFKai-SB and MingLiU.

FreeType calls them tricky. Their stored outlines are wrong without the instructions, which HarfBuzz, CFF and UFO
lack, and which renderers skip in a font whose name they do not know. So the instructions' result is stored instead.
"""

from collections.abc import Iterable

import numpy as np
import uharfbuzz as hb
from fontTools.ttLib.tables._g_l_y_f import Glyph, GlyphCoordinates
from fontTools.ttLib.tables.ttProgram import Program

from glyphfill.charsets import is_hanzi
from glyphfill.opentype.parsing import ParseError, compile_font, parse_font, wrap_parser_errors
from glyphfill.raster.rasterizer import GlyphPoints, Rasterizer

# In ems. At the size where the instructions run, grid fitting moves a point by about a thousandth.
_MIN_DISPLACEMENT = 0.02
# A font that FreeType does not list counts as tricky if this fraction of a sample of its hanzi is displaced.
_PROBE_COUNT, _MIN_DISPLACED_FRACTION = 64, 0.1
_INSTRUCTION_TABLES = ("fpgm", "prep", "cvt ", "hdmx", "LTSH", "VDMX")


def depends_on_instructions(sfnt: bytes) -> bool:
    """Run the instructions to decide: FreeType's list misses renamed fonts, and includes later, normal versions."""
    face = hb.Face(sfnt)
    # FreeType scales a font with an `sbix` table only to its bitmap sizes, so it cannot run the instructions.
    if "glyf" not in face.table_tags or "sbix" in face.table_tags:
        return False
    rasterizer = Rasterizer(sfnt)
    if rasterizer.is_tricky:
        return any(_detect_displacements(rasterizer, range(face.glyph_count)))
    hanzi = [code_point for code_point in face.unicodes if is_hanzi(chr(code_point))]
    indices = map(hb.Font(face).get_nominal_glyph, hanzi[:: len(hanzi) // _PROBE_COUNT + 1])
    displaced = list(_detect_displacements(rasterizer, filter(None, indices)))
    return sum(displaced) >= max(1, _MIN_DISPLACED_FRACTION * len(displaced))


def apply_instructions(sfnt: bytes) -> bytes:
    """Replace each glyph by a simple glyph with its instructed outline, and remove all instructions."""
    rasterizer = Rasterizer(sfnt)
    font = parse_font(sfnt, recalcBBoxes=False, recalcTimestamp=False)
    with wrap_parser_errors():
        glyf, hmtx, maxp, head = font["glyf"], font["hmtx"], font["maxp"], font["head"]
        vertical_metrics = font["vmtx"].metrics if "vmtx" in font and "vhea" in font else {}
    if any(name not in glyf.glyphs for name in font.getGlyphOrder()):
        raise ParseError("loca has fewer glyphs than maxp")
    for index, name in enumerate(font.getGlyphOrder()):
        points = rasterizer.load_points(index, run_instructions=True) or rasterizer.load_points(index)
        if points is None:
            glyf.glyphs[name] = Glyph()
            continue
        glyph = _create_glyph(points)
        hmtx[name] = (hmtx[name][0], glyph.xMin)
        if name in vertical_metrics:
            # The top side bearing is measured from yMax, the last field of the glyph's header.
            stored_top = int.from_bytes(glyf.glyphs[name].data[8:10], signed=True)
            advance, top_bearing = vertical_metrics[name]
            vertical_metrics[name] = (advance, top_bearing + stored_top - glyph.yMax)
        maxp.maxPoints = max(maxp.maxPoints, len(points.coordinates))
        maxp.maxContours = max(maxp.maxContours, glyph.numberOfContours)
        head.xMin, head.yMin = min(head.xMin, glyph.xMin), min(head.yMin, glyph.yMin)
        head.xMax, head.yMax = max(head.xMax, glyph.xMax), max(head.yMax, glyph.yMax)
        with wrap_parser_errors():
            glyf.glyphs[name] = Glyph(glyph.compile(glyf, recalcBBoxes=False))
    for tag in filter(font.__contains__, _INSTRUCTION_TABLES):
        del font[tag]
    return compile_font(font)


def _detect_displacements(rasterizer: Rasterizer, glyph_indices: Iterable[int]) -> Iterable[bool]:
    """For each glyph that has an outline, whether its instructions move a point by more than `_MIN_DISPLACEMENT`."""
    for index in glyph_indices:
        stored_points, instructed_points = (
            rasterizer.load_points(index),
            rasterizer.load_points(index, run_instructions=True),
        )
        if stored_points and instructed_points:
            displacement = np.abs(instructed_points.coordinates - stored_points.coordinates).max()
            yield bool(displacement > _MIN_DISPLACEMENT * rasterizer.units_per_em)


def _create_glyph(points: GlyphPoints) -> Glyph:
    glyph = Glyph()
    glyph.numberOfContours, glyph.endPtsOfContours = len(points.contour_ends), points.contour_ends.tolist()
    glyph.coordinates, glyph.flags = GlyphCoordinates(), bytearray(points.on_curve.tobytes())
    glyph.coordinates.array.extend(points.coordinates.ravel().tolist())
    glyph.xMin, glyph.yMin = points.coordinates.min(axis=0).tolist()
    glyph.xMax, glyph.yMax = points.coordinates.max(axis=0).tolist()
    glyph.program = Program()
    glyph.program.fromBytecode(b"")
    return glyph
