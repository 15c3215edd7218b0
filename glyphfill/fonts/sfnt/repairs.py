"""Repairs for tables that the OpenType Sanitizer rejects.

Each takes all tables and the tag of the invalid one. It returns new tables and a description, or raises if the table
is too malformed for it.
"""

import io
import struct
import sys
from collections.abc import Callable, Iterator

import uharfbuzz as hb
from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.ttLib import TTFont
from fontTools.ttLib.sfnt import SFNTReader
from fontTools.ttLib.tables._g_l_y_f import Glyph, flagOnCurve, flagOverlapSimple

from glyphfill.fonts.layout.feature_file import format_feature_file
from glyphfill.fonts.sfnt import outline_tables
from glyphfill.opentype.faces import pack_sfnt

type Tables = dict[str, bytes]
type Repair = Callable[[Tables, str], tuple[Tables, str]]

_LAYOUT_TABLES = ("GDEF", "GPOS", "GSUB")
_VERSION_1_0 = b"\0\1\0\0"
# By tag and byte offset: fields that have one valid value in a static font.
_CONSTANT_FIELDS = {
    "head": {0: _VERSION_1_0, 12: b"\x5f\x0f\x3c\xf5", 52: b"\0\0"},
    "hhea": {0: _VERSION_1_0, 32: b"\0\0"},
    "vhea": {0: _VERSION_1_0, 32: b"\0\0"},
    "maxp": {0: _VERSION_1_0},
    "cmap": {0: b"\0\0"},
    "GPOS": {0: _VERSION_1_0},
    "GSUB": {0: _VERSION_1_0},
    "MATH": {0: _VERSION_1_0},
    # Version 3 has no glyph names.
    "post": {0: b"\0\3\0\0"},
    "CPAL": {0: b"\0\0"},
}
# The lengths in bytes of versions 0 to 4.
_OS2_LENGTHS = (78, 86, 96, 96, 96)
_POST_HEADER_LENGTH = 32
_MAX_LISTED_GLYPHS = 10


def read_tables(sfnt: bytes) -> Tables:
    reader = SFNTReader(io.BytesIO(sfnt))
    return {str(tag): reader[tag] for tag in reader.tables}


def get_repairs(tag: str, allow_data_loss: bool) -> Iterator[Repair]:
    """Yield the repairs for table `tag`, least invasive first."""
    if tag == "post":
        yield _recompile_table
    if tag in _CONSTANT_FIELDS or tag in ("GDEF", "OS/2", "cvt "):
        yield _reset_header
    yield {"cmap": _remove_invalid_mappings, "glyf": _reencode_glyphs}.get(tag, _recompile_table)
    if tag in ("GPOS", "GSUB"):
        yield _rebuild_from_features
    if tag in _LAYOUT_TABLES or (allow_data_loss and tag in ("COLR", "MATH")):
        yield _rewrite_with_harfbuzz
    if allow_data_loss and tag == "glyf":
        yield _clear_undecodable_glyphs
    if allow_data_loss and tag == "CFF ":
        yield _convert_to_truetype


def _reset_header(tables: Tables, tag: str) -> tuple[Tables, str]:
    data = bytearray(tables[tag])
    for offset, value in _CONSTANT_FIELDS.get(tag, {}).items():
        data[offset : offset + len(value)] = value
    if tag == "GDEF":
        # Version 1.2 appends an offset to the header, so its first subtable starts 2 bytes later.
        header_length = min(filter(None, struct.unpack_from(">4H", data, 4)), default=12)
        data[:4] = struct.pack(">2H", 1, 2 if header_length > 12 else 0)
    elif tag == "OS/2":
        data = data.ljust(_OS2_LENGTHS[0], b"\0")
        data[:2] = struct.pack(">H", sum(length <= len(data) for length in _OS2_LENGTHS) - 1)
    elif tag == "post":
        data = data[:_POST_HEADER_LENGTH].ljust(_POST_HEADER_LENGTH, b"\0")
    elif tag == "cvt ":
        data += bytes(len(data) % 2)
    return tables | {tag: bytes(data)}, "Its header or length was corrected"


def _recompile_table(tables: Tables, tag: str) -> tuple[Tables, str]:
    font = _open_font(tables)
    return tables | {tag: font[tag].compile(font)}, "It was recompiled"


def _remove_invalid_mappings(tables: Tables, tag: str) -> tuple[Tables, str]:
    font = _open_font(_reset_header(tables, tag)[0])
    cmap, valid_names = font[tag], set(font.getGlyphOrder()[1:])
    for subtable in cmap.tables:
        if subtable.format == 14:
            subtable.uvsDict = {
                selector: sorted(valid_sequences.items())
                for selector, sequences in subtable.uvsDict.items()
                if _is_variation_selector(selector)
                and (
                    valid_sequences := {
                        code_point: name
                        for code_point, name in sequences
                        if 0 < code_point <= sys.maxunicode and (name is None or name in valid_names)
                    }
                )
            }
        elif subtable.isUnicode():
            subtable.cmap = {
                code_point: name
                for code_point, name in subtable.cmap.items()
                if code_point <= sys.maxunicode and name in valid_names
            }
    # Browsers use only the Unicode subtables.
    cmap.tables = [
        subtable
        for subtable in cmap.tables
        if (subtable.uvsDict if subtable.format == 14 else subtable.isUnicode() and not subtable.isSymbol())
    ]
    return tables | {tag: cmap.compile(font)}, "Invalid mappings and non-Unicode subtables were removed"


def _is_variation_selector(code_point: int) -> bool:
    """The sanitizer does not accept U+180F, which Unicode 14 added."""
    return 0x180B <= code_point <= 0x180D or 0xFE00 <= code_point <= 0xFE0F or 0xE0100 <= code_point <= 0xE01EF


def _rebuild_from_features(tables: Tables, tag: str) -> tuple[Tables, str]:
    other_tag = "GPOS" if tag == "GSUB" else "GSUB"
    font = _open_font({key: data for key, data in _reset_header(tables, tag)[0].items() if key != other_tag})
    # Mark classes and mark sets are renumbered in a GDEF that is not kept, so this would corrupt their references.
    if any(lookup.LookupFlag & 0xFF10 for lookup in font[tag].table.LookupList.Lookup) and "GDEF" in font:
        raise NotImplementedError
    addOpenTypeFeaturesFromString(font, format_feature_file(font), tables=[tag])
    return tables | {tag: font[tag].compile(font)}, "It was rebuilt from its rules"


def _rewrite_with_harfbuzz(tables: Tables, tag: str) -> tuple[Tables, str]:
    subset_input = hb.SubsetInput()
    subset_input.keep_everything()
    subset_input.flags |= hb.SubsetFlags.RETAIN_GIDS
    subset_tables = read_tables(subset_input.subset(hb.Face(pack_sfnt(tables))).blob.data)
    # HarfBuzz renumbers the indices by which these tables refer to each other.
    related_tags = _LAYOUT_TABLES if tag in _LAYOUT_TABLES else ("COLR", "CPAL") if tag == "COLR" else (tag,)
    rewritten_tables = {key: subset_tables[key] for key in related_tags if key in subset_tables or key == tag}
    return tables | rewritten_tables, "It was rewritten without its invalid entries"


def _reencode_glyphs(tables: Tables, tag: str) -> tuple[Tables, str]:
    font = _open_font(tables)
    for name in font.getGlyphOrder():
        _reencode_glyph(font, name)
    return _compile_tables(font), "Its glyphs were re-encoded"


def _clear_undecodable_glyphs(tables: Tables, tag: str) -> tuple[Tables, str]:
    font, cleared_names = _open_font(tables), []
    for name in font.getGlyphOrder():
        try:
            _reencode_glyph(font, name)
        except Exception:
            font[tag].glyphs[name] = Glyph()
            cleared_names.append(name)
    listed_names = ", ".join(cleared_names[:_MAX_LISTED_GLYPHS])
    return _compile_tables(font), f"Undecodable glyphs ({len(cleared_names):,}) are now empty: {listed_names}"


def _reencode_glyph(font: TTFont, name: str) -> None:
    glyf = font["glyf"]
    glyph = glyf.glyphs[name]
    glyph.expand(glyf)
    if glyph.numberOfContours > 0:
        glyph.flags = bytearray(flag & (flagOnCurve | flagOverlapSimple) for flag in glyph.flags)
        if glyph.endPtsOfContours != sorted(glyph.endPtsOfContours):
            raise ValueError(f"endPtsOfContours of glyph {name} is not sorted")
        glyph.endPtsOfContours = sorted(set(glyph.endPtsOfContours))
        glyph.numberOfContours = len(glyph.endPtsOfContours)
    elif glyph.isComposite():
        # Raises on a missing or cyclic component.
        glyph.getCoordinates(glyf)
    # A rasterizer positions the outline by `xMin`, so valid bounds are kept even if they are inexact.
    if glyph.numberOfContours and (glyph.xMin > glyph.xMax or glyph.yMin > glyph.yMax):
        glyph.recalcBounds(glyf)
    glyph.compact(glyf, recalcBBoxes=False)


def _convert_to_truetype(tables: Tables, tag: str) -> tuple[Tables, str]:
    font = _open_font(tables)
    # These tables depend on `maxp`, which the conversion replaces.
    for dependent_tag in ("hmtx", "vmtx", "post"):
        font.get(dependent_tag)
    outline_tables.convert_to_truetype(font, pack_sfnt(tables), cleared_names=())
    return _compile_tables(font), "Its outlines were converted to TrueType curves, without hints"


def _open_font(tables: Tables) -> TTFont:
    return TTFont(io.BytesIO(pack_sfnt(tables)), recalcBBoxes=False, recalcTimestamp=False)


def _compile_tables(font: TTFont) -> Tables:
    font.save(file := io.BytesIO(), reorderTables=None)
    return read_tables(file.getvalue())
