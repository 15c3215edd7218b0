"""The record of which glyphs of a font are generated. It is embedded in the font and copied to a `RecordStore`.

Format 2 is a header line followed by a ZIP archive:

    font.json      Properties of the whole font.
    glyphs/NAME    One little-endian array for each field of `ENTRY_DTYPE`, with one item per glyph.
    outlines       Optional: the generated glyphs as an sfnt, against which a curve conversion is verified.

A reader ignores members and properties that it does not know, and reads an absent array as zeros. To add a field,
add a property or a field of `ENTRY_DTYPE` for which zero means "not recorded".
"""

import io
import json
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import uharfbuzz as hb
from numpy.typing import NDArray

from glyphfill.opentype.parsing import (
    ParseError,
    wrap_parser_errors,
)
from glyphfill.provenance.fingerprints import SHAPE_LENGTH, Fingerprinter

UFO_DATA_FILE = "glyphfill.record"
MAX_MEMBER_BYTES = 128 << 20

ENTRY_DTYPE = np.dtype(
    [
        ("code", "<u4"),
        ("status", "u1"),
        ("advance", "<u2"),
        ("vertical_advance", "<u2"),
        ("outline_hash", "<u8"),
        ("shape", "<i2", SHAPE_LENGTH),
    ]
)
# One item of `ENTRY_DTYPE` for each character.
type Entries = NDArray[np.void]

_HEADER = b"glyphfill record 2\n"
_FORMAT_1_HEADER = b"glyphfill record 1\n"
_FORMAT_1_ENTRY_DTYPE = np.dtype(
    [("code", "<u4"), ("status", "u1"), ("advance", "<u2"), ("outline_hash", "<u2"), ("shape", "<i2", SHAPE_LENGTH)]
)
_OUTLINE_TABLES = {"head", "hhea", "hmtx", "maxp", "cmap", "glyf", "loca", "CFF "}


class GlyphStatus(IntEnum):
    GENERATED = 0
    # Possibly generated: never regenerated, and never a sample.
    KEPT = 1
    # Drawn by the designer over a generated glyph: always a sample.
    REDRAWN = 2


@dataclass(frozen=True, eq=False)
class Record:
    entries: Entries
    # `units_per_em`, and `content_sha256` of the font that the record was written into.
    properties: Mapping[str, Any]
    # In format 1, `advance` is in thousandths of an em, and `outline_hash` is that of `format1.hash_outline`.
    format_version: int = 2
    # The serialized record or its file. Its outlines are read only on demand.
    location: bytes | Path = b""


def create_record(
    fingerprinter: Fingerprinter, characters_by_status: Mapping[GlyphStatus, str], content_sha256: str
) -> Record:
    characters = "".join(characters_by_status.values())
    entries = np.zeros(len(characters), ENTRY_DTYPE)
    entries["code"] = list(map(ord, characters))
    entries["status"] = [status for status, group in characters_by_status.items() for _ in group]
    entries["advance"] = list(map(fingerprinter.get_advance, characters))
    entries["vertical_advance"] = list(map(fingerprinter.get_vertical_advance, characters))
    entries["outline_hash"] = list(map(fingerprinter.hash_outline, characters))
    entries["shape"] = fingerprinter.compute_shapes(characters)
    return Record(entries, {"units_per_em": fingerprinter.units_per_em, "content_sha256": content_sha256})


def subset_outlines(face: hb.Face, characters: str) -> bytes:
    """An sfnt with only the outlines of `characters`."""
    subset_input = hb.SubsetInput()
    subset_input.unicode_set.update(hb.Set(map(ord, characters)))
    subset_input.drop_table_tag_set.update(
        {int.from_bytes(tag.encode()) for tag in {*face.table_tags} - _OUTLINE_TABLES}
    )
    subset_input.flags = hb.SubsetFlags.NO_HINTING
    return subset_input.subset(face).blob.data


def serialize_record(record: Record, outlines: bytes = b"") -> bytes:
    members = {f"glyphs/{name}": record.entries[name].tobytes() for name in ENTRY_DTYPE.names or ()}
    members["font.json"] = json.dumps(record.properties).encode()
    if outlines:
        members["outlines"] = outlines
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            # An explicit ZipInfo has a fixed timestamp, so equal records have equal bytes.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return _HEADER + file.getvalue()


def parse_record(location: bytes | Path) -> Record | None:
    """None if the record is unreadable or corrupt, or has an unknown format."""
    with suppress(OSError, ParseError), _open_location(location) as file:
        header = file.read(len(_HEADER))
        if header == _HEADER:
            return _parse_format_2(_open_archive(file), location)
        if header == _FORMAT_1_HEADER:
            return _parse_format_1(_parse_array(file.read(), _FORMAT_1_ENTRY_DTYPE))
    return None


def read_outlines(record: Record) -> hb.Font | None:
    """The `outlines` member of `record`. None if it is absent or corrupt."""
    with suppress(OSError, ParseError), _open_location(record.location) as file:
        return hb.Font(hb.Face(_read_member(_open_archive(file), "outlines")))
    return None


def _open_location(location: bytes | Path) -> BinaryIO:
    return location.open("rb") if isinstance(location, Path) else io.BytesIO(location)


def _parse_format_2(archive: zipfile.ZipFile, location: bytes | Path) -> Record:
    content = _read_member(archive, "font.json")
    with wrap_parser_errors():
        properties = json.loads(content)
    units_per_em = properties.get("units_per_em") if isinstance(properties, dict) else None
    if not (isinstance(units_per_em, int | float) and 1 <= units_per_em <= 0xFFFF):
        raise ParseError(f"units_per_em={units_per_em!r} is invalid")
    entries = np.zeros(len(_read_member(archive, "glyphs/code")) // ENTRY_DTYPE["code"].itemsize, ENTRY_DTYPE)
    for name in ENTRY_DTYPE.names or ():
        if f"glyphs/{name}" in archive.namelist():
            values = _parse_array(_read_member(archive, f"glyphs/{name}"), ENTRY_DTYPE[name])
            if len(values) != len(entries):
                raise ParseError(f"glyphs/{name} has {len(values)} items for {len(entries)} glyphs")
            entries[name] = values
    return Record(entries, properties, location=location)


def _parse_format_1(stored_entries: Entries) -> Record:
    entries = np.zeros(len(stored_entries), ENTRY_DTYPE)
    for name in _FORMAT_1_ENTRY_DTYPE.names or ():
        entries[name] = stored_entries[name]
    return Record(entries, {"units_per_em": 1000}, format_version=1)


def _parse_array(content: bytes, dtype: np.dtype[Any]) -> NDArray[Any]:
    with wrap_parser_errors():
        return np.frombuffer(content, dtype)


def _open_archive(file: BinaryIO) -> zipfile.ZipFile:
    with wrap_parser_errors():
        return zipfile.ZipFile(file)


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    with wrap_parser_errors():
        if archive.getinfo(name).file_size > MAX_MEMBER_BYTES:
            raise ParseError(f"{name} exceeds {MAX_MEMBER_BYTES} bytes")
        return archive.read(name)
