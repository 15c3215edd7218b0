"""Conversion of name records in legacy CJK encodings to Unicode.

A record's IDs do not determine its encoding. Under the Windows code page IDs, fonts store UTF-16, the code page's
bytes, or those bytes padded with zeros to 16 bits. Code page bytes also occur under the Mac Roman and Unicode IDs.
"""

import re

from fontTools.ttLib import TTFont
from fontTools.ttLib.tables._n_a_m_e import NameRecord, makeName

from glyphfill.opentype.legacy_cmap import BIG5, CODE_PAGES, GBK, SHIFT_JIS, WANSUNG, CodePage, read_cmap_encodings
from glyphfill.opentype.parsing import (
    parse_table,
    read_table_data,
)

_MACINTOSH, _WINDOWS, _WINDOWS_UNICODE, _ENGLISH = 1, 3, 1, 0x409
_CODE_PAGES_BY_LANGUAGE = {
    0x804: GBK, 0x1004: GBK, 0x404: BIG5, 0xC04: BIG5, 0x1404: BIG5, 0x411: SHIFT_JIS, 0x412: WANSUNG,
}  # fmt: skip
_WINDOWS_LANGUAGES_BY_MAC_LANGUAGE = {0: _ENGLISH, 11: 0x411, 19: 0x404, 23: 0x412, 33: 0x804}
# Bits of OS/2 `ulCodePageRange1`.
_CODE_PAGES_BY_BIT = {18: GBK, 20: BIG5, 17: SHIFT_JIS, 19: WANSUNG}
_CODE_PAGE_RANGE_BYTES = slice(78, 82)
# One accented Latin letter and its neighbour can decode to a single CJK character by coincidence.
_CONSECUTIVE_CJK_PATTERN = re.compile("[\u3041-\u30ff\u4e00-\u9fff\uac00-\ud7a3]{2}")
_LATIN_CHARACTER_PATTERN = re.compile("[ -~\t\r\n©®™]")
_HALFWIDTH_KATAKANA_PATTERN = re.compile("[\uff61-\uff9f]")
# The cost of a character in a decoded string. The decoding with the lowest mean is taken.
_RARE_COST, _INVALID_COST = 1, 3


def convert_name_records(font: TTFont) -> bool:
    """Add a Windows Unicode record to `font` for each legacy one, and remove those that fontTools misreads.

    Returns whether the `name` table changed.
    """
    if "name" not in font:
        return False
    table, font_code_pages = parse_table(font, "name"), _list_code_pages(font)
    records, converted_records = {}, []
    for record in table.names:
        text = _decode_record(record, font_code_pages)
        if text is None or (record.platformID == _MACINTOSH and text == record.toUnicode("replace")):
            records[_get_key(record)] = record
        if text:
            language = _get_windows_language(record)
            converted_records.append(makeName(text, record.nameID, _WINDOWS, _WINDOWS_UNICODE, language))
    for record in converted_records:
        records.setdefault(_get_key(record), record)
    has_changed = list(map(id, records.values())) != list(map(id, table.names))
    table.names = list(records.values())
    return has_changed


def _get_key(record: NameRecord) -> tuple[int, int, int, int]:
    return record.platformID, record.platEncID, record.langID, record.nameID


def _get_windows_language(record: NameRecord) -> int:
    if record.platformID == _WINDOWS or record.langID in _CODE_PAGES_BY_LANGUAGE:
        return int(record.langID)
    return _WINDOWS_LANGUAGES_BY_MAC_LANGUAGE.get(record.langID, _ENGLISH)


def _list_code_pages(font: TTFont) -> list[CodePage]:
    """The code pages that `font` declares anywhere, the most specific declaration first."""
    encodings = read_cmap_encodings(font)
    languages = set(map(_get_windows_language, font["name"].names))
    bits = int.from_bytes(read_table_data(font, "OS/2")[_CODE_PAGE_RANGE_BYTES])
    return [
        *(code_page for encoding, code_page in CODE_PAGES.items() if encoding in encodings),
        *(code_page for language, code_page in _CODE_PAGES_BY_LANGUAGE.items() if language in languages),
        *(code_page for bit, code_page in _CODE_PAGES_BY_BIT.items() if bits >> bit & 1),
    ]


def _decode_record(record: NameRecord, font_code_pages: list[CodePage]) -> str | None:
    """The text of `record` if it is in a legacy CJK encoding, else None."""
    if code_page := CODE_PAGES.get((record.platformID, record.platEncID)):
        return _decode_code_page_record(record, code_page).replace("\ufffd", "").strip("\0")
    if record.toBytes().isascii() or record.getEncoding() not in ("utf_16_be", "mac_roman"):
        return None
    code_page = _CODE_PAGES_BY_LANGUAGE.get(_get_windows_language(record))
    return _decode_mislabelled_record(record, [code_page] if code_page else font_code_pages)


def _decode_code_page_record(record: NameRecord, code_page: CodePage) -> str:
    data = record.toBytes()
    # The first candidate wins a tie.
    candidates = [_decode_unpadded(record, code_page)]
    if record.platformID == _MACINTOSH:
        candidates.insert(0, record.toUnicode("replace"))
    elif data.isascii() and record.langID not in _CODE_PAGES_BY_LANGUAGE:
        # Only the language tells 楷体 in UTF-16 from the ASCII string "iwOS".
        candidates.append(data.decode("utf_16_be", "replace"))
    else:
        candidates.insert(0, data.decode("utf_16_be", "replace"))
    return min(candidates, key=lambda text: _compute_cost(text, [code_page]))


def _decode_mislabelled_record(record: NameRecord, code_pages: list[CodePage]) -> str | None:
    declared_text = record.toUnicode("replace")
    # Unicode text may mix standards, such as traditional hanzi under a mainland language ID.
    costs = {declared_text: _compute_cost(declared_text, [GBK, BIG5, SHIFT_JIS, *code_pages])}
    for code_page in code_pages:
        text = _decode_unpadded(record, code_page)
        if _CONSECUTIVE_CJK_PATTERN.search(text) and "\ufffd" not in text:
            costs.setdefault(text, _compute_cost(text, [code_page]))
    text = min(costs, key=costs.__getitem__)
    return None if text == declared_text else text


def _decode_unpadded(record: NameRecord, code_page: CodePage) -> str:
    return str(record.toBytes().replace(b"\0", b"").decode(code_page.codec, "replace"))


def _compute_cost(text: str, code_pages: list[CodePage]) -> float:
    """0 if every character of `text` is frequent in one of `code_pages`, and at most `_INVALID_COST`."""
    cost = 0
    for character in _LATIN_CHARACTER_PATTERN.sub("", text):
        if (not character.isprintable() and not character.isspace()) or character == "\ufffd":
            cost += _INVALID_COST
        elif _HALFWIDTH_KATAKANA_PATTERN.match(character) or not any(
            character.encode(code_page.core_codec, "ignore") for code_page in code_pages
        ):
            cost += _RARE_COST
    return cost / max(len(text), 1)
