"""Updating `cmap`, and the OS/2 Unicode range and code page bits, without which Word ignores the font."""

import struct
from collections.abc import Collection, Mapping

from fontTools.ttLib import TTFont
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable
from fontTools.ttLib.tables.O_S_2f_2 import intersectUnicodeRanges

from glyphfill.charsets import is_hanzi
from glyphfill.samples.glyph_set import sort_hanzi_by_level

_LATIN_1, _JAPANESE, _SIMPLIFIED, _TRADITIONAL = 0, 17, 18, 20
# A code page bit is set if the font maps most of its probes, which are frequent in it and absent from the others.
_CODE_PAGE_PROBES = {
    _LATIN_1: "ABCXYZabcxyz",
    _JAPANESE: "あのんアンー働込図",
    _TRADITIONAL: "這個們來說為國時會對",
    _SIMPLIFIED: "这个们说为时对过发经",
}


def compute_unicode_ranges(code_points: Collection[int]) -> set[int]:
    return set(intersectUnicodeRanges(code_points))


def compute_code_pages(code_points: Collection[int]) -> set[int]:
    """Return the bits of `ulCodePageRange`. If `code_points` has hanzi, at least one CJK bit is set."""
    bits = {bit for bit, text in _CODE_PAGE_PROBES.items() if sum(ord(c) in code_points for c in text) > len(text) / 2}
    hanzi = "".join(filter(is_hanzi, map(chr, code_points)))
    if hanzi and bits <= {_LATIN_1}:
        is_traditional = len(hanzi.encode("big5", "ignore")) > len(hanzi.encode("gb2312", "ignore"))
        bits.add(_TRADITIONAL if is_traditional else _SIMPLIFIED)
    return bits


def map_characters(font: TTFont, added_mapping: Mapping[int, str]) -> None:
    """Add code points and their glyph names. Variation sequences and legacy encodings are preserved."""
    full_mapping = dict(font.getBestCmap() or {}) | dict(added_mapping)
    bmp_mapping = _trim_format_4_mapping(
        font, {code_point: name for code_point, name in full_mapping.items() if code_point < 0xFFFF}
    )
    tables = [t for t in font["cmap"].tables if t.format == 14 or not t.isUnicode() or t.isSymbol()]
    tables += [_create_subtable(4, 0, 3, bmp_mapping), _create_subtable(4, 3, 1, bmp_mapping)]
    if len(bmp_mapping) < len(full_mapping):
        tables += [_create_subtable(12, 0, 4, full_mapping), _create_subtable(12, 3, 10, full_mapping)]
    font["cmap"].tables = tables
    os2 = font["OS/2"]
    os2.setUnicodeRanges(os2.getUnicodeRanges() | compute_unicode_ranges(full_mapping))
    # This upgrades a version 0 table, which has no code page fields.
    os2.setCodePageRanges(os2.getCodePageRanges() | compute_code_pages(full_mapping))


def _trim_format_4_mapping(font: TTFont, mapping: dict[int, str]) -> dict[int, str]:
    """Format 4 is limited to 64 KB. If `mapping` overflows it, the rarest characters are mapped only in format 12."""
    hanzi = sort_hanzi_by_level(map(chr, mapping))
    while True:
        try:
            _create_subtable(4, 3, 1, mapping).compile(font)
        except struct.error, OverflowError, ValueError:
            rarest = hanzi[len(hanzi) * 9 // 10 :] or map(chr, sorted(mapping)[len(mapping) * 9 // 10 :])
            hanzi, dropped_code_points = hanzi[: len(hanzi) * 9 // 10], set(map(ord, rarest))
            mapping = {
                code_point: name for code_point, name in mapping.items() if code_point not in dropped_code_points
            }
        else:
            return mapping


def _create_subtable(table_format: int, platform: int, encoding: int, mapping: dict[int, str]) -> CmapSubtable:
    table = CmapSubtable.newSubtable(table_format)
    table.platformID, table.platEncID, table.language, table.cmap = platform, encoding, 0, mapping
    return table
