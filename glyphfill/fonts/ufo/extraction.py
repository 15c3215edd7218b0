"""Conversion of a TTF or OTF to a UFO."""

import re
from collections.abc import Collection

from extractor.formats import opentype
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables._g_l_y_f import Glyph
from ufo2ft.constants import UNICODE_VARIATION_SEQUENCES_KEY
from ufoLib2 import Font

from glyphfill.fonts.sfnt.metrics import AVERAGE_WIDTH_KEY, has_fixed_average_width, is_monospaced
from glyphfill.fonts.sfnt.parsing import drop_unreadable_tables, extract_instructions, open_editable_font
from glyphfill.fonts.ufo.layout_extraction import extract_layout
from glyphfill.fonts.ufo.table_extraction import extract_other_tables
from glyphfill.fonts.ufo.truetype_contours import convert_to_cubic
from glyphfill.opentype.charstrings import CharstringPen

# The bits of `fsSelection` that a UFO stores explicitly. The others are derived from `styleMapStyleName`.
_SELECTION_BITS = (1, 2, 3, 4, 7, 8, 9)
# The English names up to this ID have dedicated fontinfo fields.
_MAX_INFO_NAME_ID = 22
_SAMPLE_TEXT_ID = 19
_INVALID_XML_PATTERN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def extract_ufo(sfnt: bytes, replaced_characters: Collection[str]) -> tuple[Font, list[str]]:
    """Return the UFO, with empty glyphs for `replaced_characters`, and notes on the data that is not preserved."""
    font, notes = open_editable_font(sfnt)
    notes += drop_unreadable_tables(font, ("BASE",), ("GDEF",), ("GPOS",), ("GSUB",), ("kern",))
    _clear_glyphs(font, replaced_characters)
    ufo = Font()
    _extract_info(font, ufo)
    opentype.extractOpenTypeGlyphs(font, ufo)
    _extract_cmap(font, ufo)
    opentype.extractGlyphOrder(font, ufo)
    extract_instructions(font, ufo)
    if "glyf" in font:
        _extract_vertical_origins(font, ufo)
        for glyph in ufo:
            convert_to_cubic(glyph)
    else:
        notes.append("A UFO cannot store a CFF font's glyph hints. Hint the font again when you compile it.")
    if has_fixed_average_width(font):
        ufo.lib[AVERAGE_WIDTH_KEY] = font["OS/2"].xAvgCharWidth
    if is_monospaced(font):
        notes.append(
            f"A UFO has no field for xAvgCharWidth={ufo.lib[AVERAGE_WIDTH_KEY]}. "
            "Glyphfill restores it when it compiles this UFO, and other compilers recalculate it."
        )
    return ufo, notes + extract_layout(font, ufo) + extract_other_tables(font, ufo)


def _clear_glyphs(font: TTFont, characters: Collection[str]) -> None:
    cmap = font.getBestCmap()
    for name in (cmap[ord(character)] for character in characters):
        if "glyf" in font:
            font["glyf"].glyphs[name] = Glyph()
        else:
            font["CFF "].cff.topDictIndex[0].CharStrings[name].setBytecode(CharstringPen().get_charstring())


def _extract_cmap(font: TTFont, ufo: Font) -> None:
    """The extractor merges all subtables, which can assign one code point to two glyphs and so fail to compile."""
    cmap = font.getBestCmap() or {}
    for glyph in ufo:
        glyph.unicodes = sorted(code_point for code_point in glyph.unicodes if cmap.get(code_point) == glyph.name)
    sequences = {
        f"{selector:04X}": glyph_names
        for subtable in font["cmap"].tables
        for selector, entries in getattr(subtable, "uvsDict", {}).items()
        # A name of None selects the default glyph, which a subset font may lack.
        if (
            glyph_names := {
                f"{code_point:04X}": name or cmap[code_point]
                for code_point, name in entries
                if name or code_point in cmap
            }
        )
    }
    if sequences:
        ufo.lib[UNICODE_VARIATION_SEQUENCES_KEY] = sequences


def _extract_vertical_origins(font: TTFont, ufo: Font) -> None:
    """Shapers use the stored `yMax`. The extractor measures the outline instead, and skips empty glyphs."""
    if "vmtx" in font and "VORG" not in font:
        for name, (_, top_side_bearing) in font["vmtx"].metrics.items():
            ufo[name].verticalOrigin = top_side_bearing + getattr(font["glyf"][name], "yMax", 0)


def _extract_info(font: TTFont, ufo: Font) -> None:
    name_table = font["name"]
    name_table.names = [record for record in name_table.names if "\ufffd" not in record.toUnicode("replace")]
    for record in name_table.names:
        record.string = _INVALID_XML_PATTERN.sub("", record.toUnicode())
    # The extractor takes the first record of each name ID, whatever its language.
    name_table.names.sort(key=lambda record: (record.platformID, record.langID) != (3, 0x409))
    # Old fonts leave these at 0 or out of range, which a UFO rejects. The replacements are the regular values.
    os2 = font["OS/2"]
    os2.usWeightClass = os2.usWeightClass or 400
    os2.usWidthClass = os2.usWidthClass if 1 <= os2.usWidthClass <= 9 else 5
    opentype.extractOpenTypeInfo(font, ufo)
    # The extractor reads the sample text from name ID 20.
    ufo.info.openTypeNameSampleText = name_table.getDebugName(_SAMPLE_TEXT_ID)
    ufo.info.openTypeOS2Selection = [bit for bit in _SELECTION_BITS if font["OS/2"].fsSelection >> bit & 1]
    ufo.info.openTypeNameRecords = [
        record
        for record in ufo.info.openTypeNameRecords or ()
        if record.platformID == 3 and (record.languageID != 0x409 or record.nameID > _MAX_INFO_NAME_ID)
    ]
