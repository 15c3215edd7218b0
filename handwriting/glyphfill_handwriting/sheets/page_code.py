"""The QR code that encodes a page's characters, so that scanning needs no sidecar file.

    "GF"  version (1)  sheet (2 bytes)  page (1 byte)  pages (1 byte)  characters (UTF-16, big-endian)

Every later version must also start with "GF" and its version number, so that older releases can report it.
"""

import struct
import zlib
from dataclasses import dataclass

import numpy as np
import zxingcpp

from glyphfill.charsets import select_visible_characters
from glyphfill.errors import InputError
from glyphfill.raster.canvas import Ink
from glyphfill_handwriting.sheets.layout import CELLS_PER_PAGE

MAX_PAGES = 255
_SIGNATURE = b"GF"
_VERSION = 1
_HEADER = struct.Struct(">2sBHBB")


@dataclass(frozen=True)
class PageCode:
    # A checksum of all the sheet's characters. It groups pages by sheet, to detect missing pages.
    sheet_checksum: int
    page_number: int
    page_count: int
    # One per cell, in row-major order.
    characters: str

    def to_bytes(self) -> bytes:
        return _HEADER.pack(
            _SIGNATURE, _VERSION, self.sheet_checksum, self.page_number, self.page_count
        ) + self.characters.encode("utf-16-be")

    def render_qr_modules(self) -> Ink:
        symbol = zxingcpp.create_barcode(self.to_bytes(), zxingcpp.BarcodeFormat.QRCode, ec_level="M")
        return np.asarray(symbol.to_image(add_quiet_zones=False)) == 0


def paginate_characters(characters: str) -> list[PageCode]:
    if not characters:
        raise InputError("The sheet would have no characters. Pass --text, --charset or a positive --count.")
    if len(characters) > MAX_PAGES * CELLS_PER_PAGE:
        raise InputError(
            f"A sheet holds at most {MAX_PAGES * CELLS_PER_PAGE:,} characters, not {len(characters):,}. Split the list."
        )
    sheet_checksum, starts = zlib.crc32(characters.encode()) & 0xFFFF, range(0, len(characters), CELLS_PER_PAGE)
    return [
        PageCode(sheet_checksum, page_number, len(starts), characters[start : start + CELLS_PER_PAGE])
        for page_number, start in enumerate(starts, 1)
    ]


def parse_page_code(content: bytes) -> PageCode | None:
    """Return None for an unrelated QR code. Raise `InputError` for a later layout version."""
    if len(content) <= _HEADER.size or not content.startswith(_SIGNATURE):
        return None
    _, version, sheet_checksum, page_number, page_count = _HEADER.unpack_from(content)
    # From 0x20 up, the version byte is printable text of an unrelated code, such as "GFX".
    if _VERSION < version < 0x20:
        raise InputError(f"a later release of Glyphfill printed this sheet (layout {version}). Upgrade to read it")
    try:
        characters = content[_HEADER.size :].decode("utf-16-be")
    except UnicodeDecodeError:
        return None
    is_page = version == _VERSION and 1 <= page_number <= page_count and len(characters) <= CELLS_PER_PAGE
    return (
        PageCode(sheet_checksum, page_number, page_count, characters)
        if is_page and characters == select_visible_characters(characters)
        else None
    )
