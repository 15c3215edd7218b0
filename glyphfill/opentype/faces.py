"""Normalising a font file, or the slices of a web font, to one static face."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import uharfbuzz as hb
from fontTools.ttLib import TTFont, woff2
from fontTools.ttLib.sfnt import SFNTWriter

from glyphfill.charsets import get_gb2312_level_1
from glyphfill.errors import InputError
from glyphfill.opentype.instances import create_static_instance
from glyphfill.opentype.legacy_cmap import convert_legacy_cmap
from glyphfill.opentype.name_records import convert_name_records
from glyphfill.opentype.parsing import (
    ParseError,
    parse_font,
    parse_table,
    read_table_data,
    report_input_errors,
    wrap_parser_errors,
)
from glyphfill.opentype.slice_merging import merge_slices
from glyphfill.opentype.slices import (
    assign_code_points,
    drop_duplicate_formats,
    list_font_files,
    read_identity,
    require_one_font,
)
from glyphfill.opentype.truetype_instructions import apply_instructions, depends_on_instructions
from glyphfill.raster.canvas import EM_SQUARE, scale_placement
from glyphfill.raster.rasterizer import MAX_FONT_BYTES, Rasterizer

type FontPaths = str | Path | Sequence[str | Path]

_SIGNATURES = (b"\0\1\0\0", b"true", b"OTTO", b"ttcf", b"wOFF", b"wOF2")
_MAX_FACES = 256


@dataclass(frozen=True)
class Face:
    # Static and unpacked, with a Unicode cmap, Unicode names, and outlines that are correct without instructions.
    sfnt: bytes
    notes: tuple[str, ...]


def read_source_sfnt(paths: FontPaths, face: str | int | None = None, *, face_option: str = "--source-face") -> bytes:
    """The `sfnt` of `read_face`, which must have common hanzi."""
    sfnt, path = read_face(paths, face, face_option=face_option).sfnt, list_paths(paths)[0]
    with report_input_errors(path):
        if not any(map(Rasterizer(sfnt).get_extent, get_gb2312_level_1()[::8])):
            raise InputError(f"{path} has few or no hanzi, so it cannot be a source. Choose a complete Chinese font.")
    return sfnt


def read_face(
    paths: FontPaths,
    face: str | int | None = None,
    instance: str | None = None,
    *,
    face_option: str = "--face",
) -> Face:
    """Read a font file, or the slices of one web font given as files or directories.

    `face_option` is the command-line option that error messages name for `face`.
    """
    files = drop_duplicate_formats(file for path in list_paths(paths) for file in _expand_directory(path))
    if len(files) == 1:
        selected_face = _instantiate_face(files[0], _read_file(files[0], face, face_option), instance)
    elif face in (None, 0, "0"):
        selected_face = _read_slices(files, instance)
    else:
        raise InputError(f"The slices of a web font have no face {face!r}. Omit {face_option}.")
    with report_input_errors(files[0]):
        if not depends_on_instructions(selected_face.sfnt):
            return selected_face
        note = "The font positions its strokes with TrueType instructions. They were applied to the outlines."
        return Face(apply_instructions(selected_face.sfnt), (*selected_face.notes, note))


def list_paths(paths: FontPaths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | Path) else list(map(Path, paths))


def pack_sfnt(tables: Mapping[str, bytes]) -> bytes:
    file = io.BytesIO()
    writer = SFNTWriter(file, len(tables), "\0\1\0\0" if "glyf" in tables else "OTTO")
    for tag, data in tables.items():
        writer[tag] = data
    writer.close()
    return file.getvalue()


def _expand_directory(path: Path) -> list[Path]:
    with report_input_errors(path):
        files = list_font_files(path) if path.is_dir() else [path]
    if not files:
        raise InputError(
            f"{path} is not a font file or a directory of slices. "
            "Only the slices of one web font, or photos of pages, can be several inputs."
        )
    return files


def _read_file(path: Path, face: str | int | None, face_option: str) -> Face:
    with report_input_errors(path):
        content = _read_unpacked_font(path)
        index, face_note = _select_face(path, content, face, face_option)
        font = parse_font(content, index, lazy=True)
        if not any(tag in font for tag in ("glyf", "CFF ", "CFF2")):
            raise InputError(f"{path} has no outlines, only bitmaps. Export them as images named by character.")
        tables, cmap_note = _read_tables(font), None
        if convert_name_records(font):
            with wrap_parser_errors():
                tables["name"] = font["name"].compile(font)
        if converted := convert_legacy_cmap(content, index):
            tables["cmap"], cmap_note = converted
        return Face(_pack_input_tables(tables), tuple(filter(None, (face_note, cmap_note))))


def _read_tables(font: TTFont) -> dict[str, bytes]:
    return {tag: read_table_data(font, tag) for tag in font.reader.tables}


def _pack_input_tables(tables: Mapping[str, bytes]) -> bytes:
    # fontTools encodes each tag and rewrites `head`, so it can fail on the tables of a damaged font.
    with wrap_parser_errors():
        return pack_sfnt(tables)


def _instantiate_face(path: Path, face: Face, instance: str | None) -> Face:
    with report_input_errors(path):
        sfnt, note = create_static_instance(path, face.sfnt, instance)
    return Face(sfnt, (*face.notes, note) if note else face.notes)


def _read_slices(paths: Sequence[Path], instance: str | None) -> Face:
    identities, total_bytes = {}, 0
    for path in paths:
        with report_input_errors(path):
            signature, unpacked_bytes = _read_header(path)
            if signature == b"ttcf":
                raise InputError(f"{path} is a font collection, not a slice of a web font. Pass it alone.")
            identities[path] = read_identity(path)
            total_bytes += unpacked_bytes
    require_one_font(identities)
    if total_bytes > MAX_FONT_BYTES:
        raise InputError(f"The slices are over {MAX_FONT_BYTES >> 20} MB unpacked, the limit for a font.")
    faces = {path: _read_file(path, None, "") for path in paths}
    with report_input_errors(f"One of the {len(paths)} slices"):
        code_points = assign_code_points({path: face.sfnt for path, face in faces.items()})
        static_faces = {path: _instantiate_face(path, faces[path], instance) for path in code_points}
        if not static_faces:
            raise InputError(f"None of the {len(paths)} slices maps a character. Pass the slices of a Chinese font.")
        sfnt, dropped_tags = merge_slices([(face.sfnt, code_points[path]) for path, face in static_faces.items()])
    notes = [f"Merged {len(paths)} slices of one font.", *next(iter(static_faces.values())).notes]
    if dropped_tags:
        notes.append(f"These tables cannot be merged and were dropped: {', '.join(dropped_tags)}.")
    return Face(sfnt, tuple(notes))


def _read_header(path: Path) -> tuple[bytes, int]:
    """The file's signature and unpacked size. Raises `InputError` if it is not a font or exceeds `MAX_FONT_BYTES`."""
    with path.open("rb") as file:
        header = file.read(20)
    if not header.startswith(_SIGNATURES):
        raise InputError(f"{path} is not a font. Pass a TTF, OTF, TTC, WOFF, WOFF2, UFO or a directory of images.")
    size = max(path.stat().st_size, int.from_bytes(header[16:]) if header.startswith(b"wOF") else 0)
    if size > MAX_FONT_BYTES:
        raise InputError(f"{path} is over {MAX_FONT_BYTES >> 20} MB unpacked, the limit for a font.")
    return header[:4], size


def _read_unpacked_font(path: Path) -> bytes:
    if _read_header(path)[0] != b"wOF2":
        return path.read_bytes()
    unpacked = io.BytesIO()
    with wrap_parser_errors():
        woff2.decompress(path, unpacked)
    return unpacked.getvalue()


def _select_face(path: Path, content: bytes, requested: str | int | None, face_option: str) -> tuple[int, str | None]:
    face_count = hb.Face(content).count if content.startswith(b"ttcf") else 1
    if face_count == 1 and requested is None:
        return 0, None
    if face_count == 0:
        raise ParseError("the collection header is invalid")
    fonts = [parse_font(content, index, lazy=True) for index in range(min(face_count, _MAX_FACES))]
    for font in fonts:
        convert_name_records(font)
    full_names = [parse_table(font, "name").getBestFullName() for font in fonts]
    hint = f"Choose one with {face_option}: " + ", ".join(
        f'{index} "{full_name}"' for index, full_name in enumerate(full_names)
    )
    if requested is None:
        first = _open_rasterizer(content, 0)
        if not all(_has_same_hanzi(first, _open_rasterizer(content, index)) for index in range(1, len(fonts))):
            raise InputError(f"{path} contains {face_count} faces with different hanzi. {hint}.")
        matches = [0]
    elif (name := str(requested)).isdecimal():
        matches = [int(name)] if int(name) < len(fonts) else []
    else:
        # A full name or a PostScript name is more specific than a family name.
        matches = [
            i for name_ids in ((4, 6), (1,), (16,)) for i, font in enumerate(fonts) if _has_name(font, name_ids, name)
        ]
        matches = [index for index, full_name in enumerate(full_names) if full_name == name] or matches
    if not matches:
        raise InputError(f"{path} has no face {requested!r}. {hint}.")
    index = matches[0]
    return index, f'Using face {index} of {face_count}, "{full_names[index]}".' if face_count > 1 else None


def _open_rasterizer(content: bytes, index: int) -> Rasterizer:
    if not (converted := convert_legacy_cmap(content, index)):
        return Rasterizer(content, index)
    font = parse_font(content, index, lazy=True)
    return Rasterizer(_pack_input_tables(_read_tables(font) | {"cmap": converted[0]}))


def _has_name(font: TTFont, name_ids: tuple[int, ...], requested_name: str) -> bool:
    names = (record.toUnicode("replace") for record in font["name"].names if record.nameID in name_ids)
    return requested_name.casefold() in map(str.casefold, names)


def _has_same_hanzi(first: Rasterizer, second: Rasterizer) -> bool:
    placement, common_hanzi = scale_placement(EM_SQUARE, first.units_per_em), get_gb2312_level_1()
    return all(first.get_extent(c) == second.get_extent(c) for c in common_hanzi) and all(
        np.array_equal(first.render_glyph(c, placement, 32), second.render_glyph(c, placement, 32))  # type: ignore[arg-type]
        for c in common_hanzi[::16]
    )
