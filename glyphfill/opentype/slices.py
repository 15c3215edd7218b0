"""Detecting the slices of one web font, and assigning each character to one of them."""

import mimetypes
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import uharfbuzz as hb

from glyphfill.errors import InputError
from glyphfill.opentype.name_records import convert_name_records
from glyphfill.opentype.parsing import (
    parse_font,
    parse_table,
)
from glyphfill.raster.rasterizer import Rasterizer

_WEB_FONT_SUFFIXES = (".woff2", ".woff")
_FONT_SUFFIXES = (*_WEB_FONT_SUFFIXES, ".ttf", ".otf")
# The font directory of a Fontsource package.
_PACKAGE_SUBDIRECTORY = "files"
_MAX_FONTS_LISTED = 4
# The end of Latin Extended-B.
_LAST_LATIN_CODE_POINT = 0x24F


@dataclass(frozen=True)
class FontIdentity:
    """The attributes that are equal in all slices of one font."""

    family: str
    style: str
    weight: int
    units_per_em: int
    outline_format: str

    def __str__(self) -> str:
        return f'"{self.family} {self.style}" (weight {self.weight}, {self.units_per_em} units, {self.outline_format})'


def list_font_files(directory: Path) -> list[Path]:
    """The font files of a directory of slices. Empty for any other path, and for images with an output beside them."""
    if not directory.is_dir():
        return []
    paths = sorted(path for path in directory.iterdir() if not path.name.startswith("."))
    fonts = drop_duplicate_formats(path for path in paths if path.suffix.lower() in _FONT_SUFFIXES and path.is_file())
    if not fonts and (directory / "package.json").exists():
        return list_font_files(directory / _PACKAGE_SUBDIRECTORY)
    if not fonts:
        return []
    media_types = (mimetypes.guess_file_type(path)[0] or "" for path in paths)
    image_count = sum(media_type.startswith(("image/", "application/pdf")) for media_type in media_types)
    web_font_count = sum(path.suffix.lower() in _WEB_FONT_SUFFIXES for path in fonts)
    return fonts if image_count == 0 or web_font_count > image_count else []


def drop_duplicate_formats(paths: Iterable[Path]) -> list[Path]:
    """`paths` without duplicates, and without each WOFF whose WOFF2 is among them."""
    unique_paths = dict.fromkeys(paths)
    return [path for path in unique_paths if path.suffix != ".woff" or path.with_suffix(".woff2") not in unique_paths]


def read_identity(path: Path) -> FontIdentity:
    font = parse_font(path.read_bytes(), lazy=True)
    convert_name_records(font)
    names = font.get("name")
    return FontIdentity(
        (names and names.getBestFamilyName()) or "",
        (names and names.getBestSubFamilyName()) or "",
        parse_table(font, "OS/2").usWeightClass if "OS/2" in font else 400,
        parse_table(font, "head").unitsPerEm,
        ("variable " if "fvar" in font else "") + ("TrueType" if "glyf" in font else "CFF"),
    )


def require_one_font(identities: Mapping[Path, FontIdentity]) -> None:
    paths_by_identity = defaultdict(list)
    for path, identity in identities.items():
        paths_by_identity[identity].append(path)
    if len(paths_by_identity) > 1:
        fonts = [f"{paths[0].name} is {identity}" for identity, paths in paths_by_identity.items()]
        listed = "; ".join(fonts[:_MAX_FONTS_LISTED]) + (
            f"; and {len(fonts) - _MAX_FONTS_LISTED} more" if len(fonts) > _MAX_FONTS_LISTED else ""
        )
        raise InputError(
            f"The files belong to {len(fonts)} different fonts or weights: {listed}. "
            "Pass one font, or the slices of one font in one weight."
        )


def assign_code_points(slices: Mapping[Path, bytes]) -> dict[Path, set[int]]:
    """Partition the code points among `slices`, which may overlap. A slice that adds none is omitted.

    Layout rules apply only within a slice, so the one with the most Latin letters comes first, then the largest.
    Raises `InputError` if two slices have different outlines for one character.
    """
    faces = {path: hb.Face(sfnt) for path, sfnt in slices.items()}
    code_points = {path: set(face.unicodes) for path, face in faces.items()}

    def get_priority(path: Path) -> tuple[int, int]:
        latin_count = sum(
            code_point <= _LAST_LATIN_CODE_POINT and chr(code_point).isalpha() for code_point in code_points[path]
        )
        return latin_count, len(code_points[path])

    assigned: dict[Path, set[int]] = {path: set() for path in sorted(slices, key=get_priority, reverse=True)}
    owners: dict[int, tuple[Path, int | None]] = {}
    for path in assigned:
        rasterizer, font = Rasterizer(slices[path]), hb.Font(faces[path])
        for code_point in sorted(code_points[path]):
            points = rasterizer.load_points(font.get_nominal_glyph(code_point) or 0)
            outline_hash = hash(points.coordinates.tobytes()) if points else None
            owner, owner_hash = owners.setdefault(code_point, (path, outline_hash))
            if outline_hash is None or outline_hash == owner_hash:
                continue
            if owner_hash is not None:
                raise InputError(
                    f"{owner} and {path} have different outlines for U+{code_point:04X}, "
                    "so they belong to different fonts or weights. "
                    "Pass one font, or the slices of one font in one weight."
                )
            owners[code_point] = (path, outline_hash)
    for code_point, (path, _) in owners.items():
        assigned[path].add(code_point)
    return {path: slice_code_points for path, slice_code_points in assigned.items() if slice_code_points}
