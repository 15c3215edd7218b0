"""Reading the outlines of a UFO, one glyph at a time."""

import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

from fontTools.misc.roundTools import otRound
from fontTools.pens.basePen import AbstractPen
from fontTools.pens.pointPen import PointToSegmentPen
from fontTools.ufoLib import UFOReader
from fontTools.ufoLib.glifLib import GlyphSet

from glyphfill.errors import InputError
from glyphfill.opentype.charstrings import CharstringPen
from glyphfill.opentype.outline_font import build_outline_font
from glyphfill.opentype.parsing import (
    ParseError,
    wrap_parser_errors,
)
from glyphfill.provenance.record import UFO_DATA_FILE
from glyphfill.samples.glyph_set import UfoOrigin

# CFF is limited to 65,000 strings, of which several hundred are not glyph names.
MAX_NAMED_GLYPHS = 64_500
MAX_UFOZ_BYTES = 1 << 30
_MAX_INT16, _MAX_UINT16 = 0x7FFF, 0xFFFF
_INFO_TYPES: dict[str, type | tuple[type, ...]] = {
    "familyName": str,
    "openTypeNameDescription": str,
    "openTypeOS2Type": list,
    "unitsPerEm": (int, float),
}


@dataclass(frozen=True)
class Ufo:
    origin: UfoOrigin
    # The content of fontinfo.plist.
    info: Mapping[str, Any]
    record: bytes
    # By character.
    vertical_advances: Mapping[str, int]


@dataclass
class _Glif:
    glyph_set: GlyphSet
    name: str
    width: float = 0
    height: float = 0
    unicodes: list[int] = field(default_factory=list)

    def draw(self, pen: AbstractPen) -> None:
        self.glyph_set.readGlyph(self.name, self, PointToSegmentPen(pen))


class _TrackingGlyphSet(Mapping[str, _Glif]):
    """A glyph set that records in `accessed_names` the glyphs that a pen looks up as components."""

    def __init__(self, glyph_set: GlyphSet) -> None:
        self.glyph_set = glyph_set
        self.accessed_names: set[str] = set()

    def __getitem__(self, name: str) -> _Glif:
        if name not in self.glyph_set:
            raise KeyError(name)
        self.accessed_names.add(name)
        return _Glif(self.glyph_set, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.glyph_set.keys())

    def __len__(self) -> int:
        return len(self.glyph_set)


def open_ufo(path: Path) -> Ufo:
    """Raises `ParseError` if the UFO is damaged."""
    if path.is_file():
        _check_unpacked_size(path)
    info = SimpleNamespace()
    with wrap_parser_errors():
        reader = UFOReader(path, validate=False)
    with reader:
        with wrap_parser_errors():
            reader.readInfo(info)
            glyph_set = reader.getGlyphSet()
            glyph_names = list(glyph_set.keys())
            # A glyph that is marked as not for export stays in the UFO, but its character counts as missing.
            unexported_names = set(reader.readLib().get("public.skipExportGlyphs", ()))
            record = reader.readBytesFromPath(f"data/{UFO_DATA_FILE}") or b""
        if len(glyph_names) > MAX_NAMED_GLYPHS:
            raise InputError(f"{path} has over {MAX_NAMED_GLYPHS:,} glyphs, the limit for a UFO.")
        components = _TrackingGlyphSet(glyph_set)
        outlines, names, shared_names = {}, {}, {".notdef", *unexported_names}
        vertical_advances = {}
        for name in glyph_names:
            glif, pen = _Glif(glyph_set, name), CharstringPen(components)
            with wrap_parser_errors():
                glif.draw(pen)
                charstring = (CharstringPen() if name in unexported_names else pen).get_charstring()
            _validate_glif(glif)
            for character in map(chr, glif.unicodes):
                outlines[character], names[character] = (otRound(glif.width), charstring), name
                vertical_advances[character] = otRound(glif.height)
            if len(glif.unicodes) > 1:
                shared_names.add(name)
    if len(outlines) > MAX_NAMED_GLYPHS:
        raise InputError(f"{path} maps over {MAX_NAMED_GLYPHS:,} characters, the limit for a UFO.")
    _validate_info(vars(info))
    shared_names |= components.accessed_names
    units_per_em = otRound(getattr(info, "unitsPerEm", None) or 1000)
    _validate_average_advance([units_per_em, *(advance for advance, _ in outlines.values())])
    origin = UfoOrigin(
        path,
        build_outline_font(outlines, units_per_em),
        glyph_count=len({*glyph_names, ".notdef"}),
        exclusive_characters=frozenset(character for character, name in names.items() if name not in shared_names),
        has_vertical_metrics=hasattr(info, "openTypeVheaVertTypoAscender"),
        glyph_names=names,
    )
    return Ufo(origin, vars(info), record, vertical_advances)


def _check_unpacked_size(path: Path) -> None:
    with wrap_parser_errors(), ZipFile(path) as archive:
        members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_UFOZ_BYTES:
        raise InputError(f"{path} is over {MAX_UFOZ_BYTES >> 30} GB unpacked, the limit. Unzip it first.")


def _validate_info(info: Mapping[str, Any]) -> None:
    """Check only the keys that are read here: the reader's own validation rejects UFOs that editors accept."""
    for key, expected_type in _INFO_TYPES.items():
        if key in info and not isinstance(info[key], expected_type):
            raise ParseError(f"{key} in fontinfo.plist has the type {type(info[key]).__name__}")
    if not 0 <= info.get("unitsPerEm", 0) <= _MAX_INT16:
        raise ParseError(f"unitsPerEm={info['unitsPerEm']} is out of range")


def _validate_glif(glif: _Glif) -> None:
    if not all(0 <= code_point <= sys.maxunicode for code_point in glif.unicodes):
        raise ParseError(f"glyph {glif.name!r} has a code point outside Unicode")
    if glif.unicodes and not (-0.5 <= glif.width <= _MAX_UINT16 and abs(glif.height) <= sys.float_info.max):
        raise ParseError(f"glyph {glif.name!r} has an invalid advance: width={glif.width}, height={glif.height}")


def _validate_average_advance(advances: list[int]) -> None:
    """`xAvgCharWidth`, the mean of the nonzero `advances`, is an int16."""
    if sum(advances) > _MAX_INT16 * sum(map(bool, advances)):
        raise ParseError(f"the mean advance width exceeds {_MAX_INT16}")
