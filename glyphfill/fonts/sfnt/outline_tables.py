"""Adding glyphs to `glyf` or `CFF `, and converting between these tables."""

import itertools
import struct
from collections.abc import Collection, Mapping
from functools import partial

import uharfbuzz as hb
from fontTools.fontBuilder import FontBuilder
from fontTools.misc.psCharStrings import T2CharString, encodeIntT2
from fontTools.pens.reverseContourPen import ReverseContourPen
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables._g_l_y_f import Glyph

from glyphfill.fonts.glyph_compiler import CompiledGlyph, GlyphCompiler
from glyphfill.opentype.charstrings import CharstringPen
from glyphfill.opentype.outline import CurveType
from glyphfill.opentype.outline_font import set_charstrings
from glyphfill.opentype.quadratics import convert_to_quadratic_outline


def is_cid_keyed(font: TTFont) -> bool:
    return "CFF " in font and hasattr(font["CFF "].cff.topDictIndex[0], "ROS")


def add_to_glyf(font: TTFont, glyphs: Mapping[str, CompiledGlyph]) -> None:
    glyf = font["glyf"]
    glyf.glyphs.update({name: Glyph(glyph.data) for name, glyph in glyphs.items()})
    glyf.padding = 2
    for glyph in glyphs.values():
        _update_maxp(font, glyph.data)


def add_to_cff(font: TTFont, glyphs: Mapping[str, CompiledGlyph], reference_name: str) -> None:
    """In a CID-keyed font, new glyphs use the Font DICT of the glyph `reference_name`."""
    cff = font["CFF "].cff
    top_dict = cff.topDictIndex[0]
    charstrings = top_dict.CharStrings
    reference_charstring, font_dict_index = charstrings.getItemAndSelector(reference_name)
    for name, glyph in glyphs.items():
        is_existing = name in charstrings
        private = charstrings[name].private if is_existing else reference_charstring.private
        width = (
            b"" if glyph.advance == private.defaultWidthX else encodeIntT2(glyph.advance - round(private.nominalWidthX))
        )
        charstring = T2CharString(width + glyph.data, private=private, globalSubrs=cff.GlobalSubrs)
        if is_existing or not charstrings.charStringsAreIndexed:
            charstrings[name] = charstring
        else:
            charstrings.charStrings[name] = len(charstrings.charStringsIndex)
            charstrings.charStringsIndex.append(charstring)
            if font_dict_index is not None:
                top_dict.FDSelect.append(font_dict_index)
    if is_cid_keyed(font) and len(font.getGlyphOrder()) > len(top_dict.charset):
        # The new CIDs are undefined in a public character collection such as Adobe-GB1.
        top_dict.ROS = ("Adobe", "Identity", 0)
        top_dict.CIDCount = max(int(name[3:]) for name in font.getGlyphOrder()[1:]) + 1
    top_dict.charset, top_dict.numGlyphs = font.getGlyphOrder(), len(font.getGlyphOrder())


def allocate_cid_names(font: TTFont, count: int) -> list[str]:
    used_names = set(font.getGlyphOrder())
    unused_names = (name for cid in range(1, 0x10000) if (name := f"cid{cid:05d}") not in used_names)
    return list(itertools.islice(unused_names, count))


def convert_to_cff(font: TTFont, sfnt: bytes, cleared_names: Collection[str]) -> None:
    """Replace TrueType outlines with the equivalent cubic ones. The glyphs in `cleared_names` become empty."""
    harfbuzz_font, glyphs = hb.Font(hb.Face(sfnt)), {}
    for index, name in enumerate(font.getGlyphOrder()):
        pen = CharstringPen()
        if name not in cleared_names:
            harfbuzz_font.draw_glyph_with_pen(index, ReverseContourPen(pen))
        glyphs[name] = (font["hmtx"][name][0], pen.get_charstring(optimize_size=True))
    drop_tables(font, "glyf", "loca", "fpgm", "prep", "cvt ", "gasp", "maxp")
    builder = FontBuilder(font=font)
    builder.isTTF = False
    builder.setupMaxp()
    set_charstrings(builder, "Converted", glyphs)
    if "vmtx" in font:
        builder.setupVerticalOrigins({name: harfbuzz_font.get_glyph_v_origin(i)[1] for i, name in enumerate(glyphs)})


def convert_to_truetype(font: TTFont, sfnt: bytes, cleared_names: Collection[str]) -> None:
    """Replace CFF outlines with quadratic approximations. The glyphs in `cleared_names` become empty."""
    harfbuzz_font, glyph_order = hb.Font(hb.Face(sfnt)), font.getGlyphOrder()
    font["loca"], font["glyf"] = newTable("loca"), newTable("glyf")
    glyf = font["glyf"]
    glyf.glyphs, glyf.glyphOrder = {}, glyph_order
    drop_tables(font, "CFF ", "VORG", "maxp")
    font.sfntVersion = "\0\1\0\0"
    FontBuilder(font=font).setupMaxp()
    compiler = GlyphCompiler(CurveType.QUADRATIC, harfbuzz_font.face.upem)
    for glyph_id, name in enumerate(glyph_order):
        glyf.glyphs[name] = Glyph()
        if name in cleared_names:
            continue
        advance, _ = font["hmtx"][name]
        draw = partial(harfbuzz_font.draw_glyph_with_pen, glyph_id)
        glyph = compiler.compile_glyph("", convert_to_quadratic_outline(draw, advance, compiler.curve_tolerance))
        if glyph.data:
            glyf.glyphs[name] = Glyph(glyph.data)
            _update_maxp(font, glyph.data)
            # TrueType positions a glyph by its side bearings, which are measured to the control point bounds.
            x_min, _, _, y_max = glyph.bounds
            font["hmtx"][name] = (advance, x_min)
            if "vmtx" in font:
                font["vmtx"][name] = (font["vmtx"][name][0], harfbuzz_font.get_glyph_v_origin(glyph_id)[1] - y_max)


def _update_maxp(font: TTFont, data: bytes) -> None:
    if data:
        (contour_count,) = struct.unpack_from(">h", data)
        (last_point_index,) = struct.unpack_from(">H", data, 8 + 2 * contour_count)
        maxp = font["maxp"]
        maxp.maxContours = max(maxp.maxContours, contour_count)
        maxp.maxPoints = max(maxp.maxPoints, last_point_index + 1)


def drop_tables(font: TTFont, *tags: str) -> None:
    for tag in tags:
        if tag in font:
            del font[tag]
