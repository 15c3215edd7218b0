"""Character sets. Each is a string without duplicates, in the order of its standard or its file."""

import re
import string
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from glyphfill.code_points import decode_code_points
from glyphfill.errors import InputError
from glyphfill.files import read_limited

DEFAULT_CHARSET = "gb2312"
MAX_LIST_BYTES = 32 << 20

LATIN = string.digits + string.ascii_letters + string.punctuation
PUNCTUATION = "、。，．：；！？（）［］｛｝〈〉《》「」『』【】〔〕‘’“”…—～·￥％"
KANA = "".join(map(chr, (*range(0x3041, 0x3094), *range(0x30A1, 0x30F7), 0x30FB, 0x30FC)))
OTHER_SCRIPTS = LATIN + PUNCTUATION + KANA

# Python's codec leaves these in the Private Use Area. Unicode has since encoded them.
STANDARD_CODE_POINTS = {
    0xE816: 0x20087, 0xE817: 0x20089, 0xE818: 0x200CC, 0xE81E: 0x9FB4, 0xE826: 0x9FB5, 0xE82B: 0x9FB6,
    0xE82C: 0x9FB7, 0xE831: 0x215D7, 0xE832: 0x9FB8, 0xE83B: 0x2298F, 0xE843: 0x9FB9, 0xE854: 0x9FBA,
    0xE855: 0x241FE, 0xE864: 0x9FBB,
}  # fmt: skip


def is_hanzi(character: str) -> bool:
    """Return whether `character` is an ideograph or a radical, which fills a full-width square."""
    code_point = ord(character)
    return (
        0x4E00 <= code_point <= 0x9FFF
        or 0x3400 <= code_point <= 0x4DBF
        or 0x2E80 <= code_point <= 0x2FDF
        or 0xF900 <= code_point <= 0xFAFF
        or 0x20000 <= code_point <= 0x3FFFF
    )


def deduplicate_characters(characters: Iterable[str]) -> str:
    return "".join(dict.fromkeys(characters))


def _decode_hanzi(lead_bytes: Iterable[int], trail_bytes: range) -> str:
    encoded = b"".join(
        bytes((lead_byte, trail_byte)) for lead_byte in lead_bytes for trail_byte in trail_bytes if trail_byte != 0x7F
    )
    return "".join(filter(is_hanzi, encoded.decode("gb18030").translate(STANDARD_CODE_POINTS)))


@cache
def get_gb2312_level_1() -> str:
    """Return the 3,755 most common hanzi."""
    return _decode_hanzi(range(0xB0, 0xD8), range(0xA1, 0xFF))


@cache
def get_gb2312() -> str:
    return _decode_hanzi(range(0xB0, 0xF8), range(0xA1, 0xFF))


@cache
def get_gbk() -> str:
    return deduplicate_characters(
        get_gb2312() + _decode_hanzi((*range(0x81, 0xA1), *range(0xAA, 0xFF)), range(0x40, 0xFF))
    )


@cache
def get_gb18030_2000() -> str:
    return deduplicate_characters(get_gbk() + "".join(map(chr, range(0x3400, 0x4DB6))))


CHARSETS_BY_NAME: dict[str, Callable[[], str]] = {
    "gb2312-1": get_gb2312_level_1,
    "gb2312": get_gb2312,
    "gbk": get_gbk,
    "gb18030-2000": get_gb18030_2000,
}


def load(name_or_path: str | Path) -> str:
    """Return a named character set, or the characters that a UTF-8 text file lists: see `parse_characters`."""
    if isinstance(name_or_path, str) and name_or_path.lower() in CHARSETS_BY_NAME:
        return CHARSETS_BY_NAME[name_or_path.lower()]()
    path = Path(name_or_path)
    if not path.exists():
        raise InputError(f"{path} is neither a file nor a character set. The sets are {', '.join(CHARSETS_BY_NAME)}.")
    content = read_limited(path, MAX_LIST_BYTES, "a character list")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text: it contains NUL bytes. Save it as UTF-8.")
    if not (characters := parse_characters(text, str(path))):
        raise InputError(f"{path} contains no characters to generate.")
    return characters


def load_charsets(names_or_paths: Iterable[str | Path], text: str = "") -> str:
    """Join the sets and files of `names_or_paths` and the characters that `text` lists, in that order."""
    return deduplicate_characters("".join(map(load, names_or_paths)) + parse_characters(text))


def parse_characters(text: str, input_name: str = "The character list") -> str:
    """Return the distinct visible characters that `text` lists, literally or in code point notation such as U+6C38.

    Combining sequences are composed. `input_name` names `text` in error messages.
    """
    return select_visible_characters(_compose_sequences(decode_code_points(text, input_name)))


def _compose_sequences(text: str) -> str:
    """Apply NFC, except to characters that it replaces in isolation: fonts map compatibility ideographs separately."""
    preserved = "".join(character for character in set(text) if not unicodedata.is_normalized("NFC", character))
    return re.sub(f"[^\n{preserved}]+", lambda match: unicodedata.normalize("NFC", match[0]), text)


def select_visible_characters(text: str) -> str:
    """Return the distinct characters of `text`, except spaces, control characters and variation selectors."""
    return "".join(
        character
        for character in deduplicate_characters(text)
        if unicodedata.category(character) not in ("Cc", "Cf", "Zs", "Zl", "Zp")
        and "VARIATION SELECTOR" not in unicodedata.name(character, "")
    )
