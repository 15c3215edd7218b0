"""A minimal OTF built from charstrings, so that FreeType and browsers can render the glyphs of a UFO."""

import io
from collections.abc import Mapping

from fontTools.fontBuilder import FontBuilder
from fontTools.misc.psCharStrings import T2CharString, encodeIntT2

from glyphfill.opentype.charstrings import CharstringPen
from glyphfill.opentype.legacy_cmap import create_unicode_subtable


def build_outline_font(glyphs: Mapping[str, tuple[int, bytes]], units_per_em: int) -> bytes:
    """`glyphs` maps each character to its advance and its charstring from `CharstringPen`."""
    names = {ord(character): f"u{ord(character):04X}" for character in sorted(glyphs)}
    glyphs_by_name = {".notdef": (units_per_em, CharstringPen().get_charstring())} | {
        name: glyphs[chr(code_point)] for code_point, name in names.items()
    }
    builder = FontBuilder(units_per_em, isTTF=False)
    builder.font.recalcBBoxes = False
    builder.setupGlyphOrder(list(glyphs_by_name))
    builder.setupCharacterMap({})
    builder.font["cmap"].tables = [create_unicode_subtable(names)]
    set_charstrings(builder, "Outlines", glyphs_by_name)
    builder.setupHorizontalMetrics({name: (advance, 0) for name, (advance, _) in glyphs_by_name.items()})
    ascent, descent = round(0.88 * units_per_em), round(0.12 * units_per_em)
    builder.setupHorizontalHeader(
        ascent=ascent, descent=-descent, advanceWidthMax=max(advance for advance, _ in glyphs_by_name.values())
    )
    builder.setupNameTable({"familyName": "Outlines", "styleName": "Regular", "psName": "Outlines"})
    builder.setupOS2(sTypoAscender=ascent, sTypoDescender=-descent, usWinAscent=ascent, usWinDescent=descent)
    builder.setupPost()
    file = io.BytesIO()
    builder.save(file)
    return file.getvalue()


def set_charstrings(builder: FontBuilder, font_name: str, glyphs: Mapping[str, tuple[int, bytes]]) -> None:
    """Create the CFF table. `glyphs` maps each glyph name to its advance and charstring."""
    charstrings = {
        glyph_name: T2CharString(encodeIntT2(advance) + bytecode) for glyph_name, (advance, bytecode) in glyphs.items()
    }
    builder.setupCFF(font_name, {}, charstrings, {})
