"""Conversion of a cmap in a legacy CJK encoding to a Unicode cmap."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass

import uharfbuzz as hb
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable

from glyphfill.charsets import STANDARD_CODE_POINTS, is_hanzi
from glyphfill.opentype.parsing import parse_font, parse_table, read_table_data, wrap_parser_errors


@dataclass(frozen=True)
class CodePage:
    name: str
    # The codec that Windows uses, or a superset of it.
    codec: str
    # The national standard that it extends, which contains the frequent characters.
    core_codec: str
    # Tried for the codes that `codec` leaves undefined.
    extension_codec: str | None = None


GBK = CodePage("GBK", "gb18030", "gb2312", "x_mac_simp_chinese_ttx")
BIG5 = CodePage("Big5", "cp950", "big5", "big5hkscs")
SHIFT_JIS = CodePage("Shift-JIS", "cp932", "shift_jis", "x_mac_japanese_ttx")
WANSUNG = CodePage("Wansung", "cp949", "iso2022_kr", "x_mac_korean_ttx")
JOHAB = CodePage("Johab", "johab", "iso2022_kr")
# By platform ID and encoding ID, in order of preference. `cmap` and `name` share these IDs.
CODE_PAGES = {
    (3, 3): GBK, (3, 4): BIG5, (3, 2): SHIFT_JIS, (3, 5): WANSUNG, (3, 6): JOHAB,
    (1, 25): GBK, (1, 2): BIG5, (1, 1): SHIFT_JIS, (1, 3): WANSUNG,
}  # fmt: skip
_UNICODE_ENCODINGS = {(0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (0, 6), (3, 1), (3, 10)}
# Fonts follow the ETEN layout here, as big5hkscs does. Python's cp950 has a different one.
_BIG5_ETEN_CODES = range(0xC6A1, 0xC8FF)
# Ideographs in Unicode, and invalid in every code page above.
_UNICODE_ONLY_CODES = range(0x4E00, 0x8100)


def read_cmap_encodings(font: TTFont) -> set[tuple[int, int]]:
    """The platform ID and encoding ID of each subtable, from the table's header alone."""
    data = read_table_data(font, "cmap")
    subtable_count = min(int.from_bytes(data[2:4]), (len(data) - 4) // 8)
    return {struct.unpack_from(">HH", data, 4 + 8 * index) for index in range(subtable_count)}


def convert_legacy_cmap(content: bytes, face_index: int) -> tuple[bytes, str] | None:
    """A Unicode `cmap` table and a note for the user, or None unless only legacy subtables map the face's hanzi."""
    font = parse_font(content, face_index, lazy=True)
    encodings = read_cmap_encodings(font)
    legacy_encodings = [encoding for encoding in CODE_PAGES if encoding in encodings]
    if not legacy_encodings:
        return None
    has_unicode = not encodings.isdisjoint(_UNICODE_ENCODINGS)
    if has_unicode and any(is_hanzi(chr(code_point)) for code_point in hb.Face(content, face_index).unicodes):
        return None
    # Without a glyph order, fontTools derives one from the table that is being replaced.
    font.setGlyphOrder([f"glyph{index:05d}" for index in range(parse_table(font, "maxp").numGlyphs)])
    with wrap_parser_errors():
        cmap = font["cmap"]
        legacy_mappings = {encoding: cmap.getcmap(*encoding).cmap for encoding in legacy_encodings}
        unicode_mapping = cmap.getBestCmap() or {}
    mapping: dict[int, str] = {}
    for encoding in reversed(legacy_encodings):
        mapping |= _decode_mapping(legacy_mappings[encoding], CODE_PAGES[encoding])
    mapping |= unicode_mapping
    glyph_names = set(font.getGlyphOrder()[1:])
    cmap.tables = [table for table in cmap.tables if table.format == 14]
    cmap.tables.append(
        create_unicode_subtable({code_point: name for code_point, name in mapping.items() if name in glyph_names})
    )
    with wrap_parser_errors():
        data = cmap.compile(font)
    return data, f"Converted the font's {CODE_PAGES[legacy_encodings[0]].name} cmap to Unicode."


def create_unicode_subtable(mapping: Mapping[int, str]) -> CmapSubtable:
    """A format 12 subtable, which covers every plane, from code points and their glyph names."""
    subtable = CmapSubtable.newSubtable(12)
    subtable.platformID, subtable.platEncID, subtable.language, subtable.cmap = 3, 10, 0, mapping
    return subtable


def _decode_mapping(mapping: Mapping[int, str], code_page: CodePage) -> dict[int, str]:
    if sum(code in _UNICODE_ONLY_CODES for code in mapping) > sum(code > 0xFF for code in mapping) / 4:
        # The encoding ID is wrong: the codes are already Unicode.
        return dict(mapping)
    decoded: dict[int, str] = {}
    for code, glyph_name in mapping.items():
        encoded = code.to_bytes(max(1, (code.bit_length() + 7) // 8))
        codecs = [code_page.codec, *filter(None, [code_page.extension_codec])]
        if code_page is BIG5 and code in _BIG5_ETEN_CODES:
            del codecs[0]
        candidates = (encoded.decode(codec, "replace") for codec in codecs)
        character = next((text for text in candidates if len(text) == 1 and text != "\ufffd"), None)
        if character is None:
            continue
        code_point = STANDARD_CODE_POINTS.get(ord(character), ord(character)) if code_page is GBK else ord(character)
        # Big5 and Shift-JIS have two codes for some characters. The one that encoders produce takes precedence.
        if code_point not in decoded or character.encode(code_page.codec, "ignore") == encoded:
            decoded[code_point] = glyph_name
    return decoded
