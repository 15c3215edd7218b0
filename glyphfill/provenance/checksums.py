"""Whether a font on disk is exactly what Glyphfill wrote, according to the checksum in its record."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from fontTools.ttLib.sfnt import SFNTReader

from glyphfill.opentype.parsing import (
    ParseError,
    wrap_parser_errors,
)
from glyphfill.opentype.table_tags import RECORD_TABLE_TAG
from glyphfill.provenance.record import UFO_DATA_FILE, parse_record
from glyphfill.raster.rasterizer import MAX_FONT_BYTES

_UFO_RECORD_PATH = f"data/{UFO_DATA_FILE}"
# File managers write these when a directory is only viewed.
_FILE_MANAGER_NAMES = (".DS_Store", "Thumbs.db", "desktop.ini")


def is_unedited_output(path: Path) -> bool:
    """Whether Glyphfill wrote the font file or UFO at `path`, and nothing in it has changed since.

    False if that cannot be verified, as for a format 1 record, which has no checksum.
    """
    try:
        if path.is_dir():
            return _get_recorded_hash((path / _UFO_RECORD_PATH).read_bytes()) == hash_ufo(path)
        return path.is_file() and _is_unedited_sfnt(path)
    except OSError, ParseError:
        return False


def hash_tables(tables: Mapping[str, bytes]) -> str:
    """The SHA-256 of every table but the record."""
    # `head.checkSumAdjustment` depends on the record.
    normalized_tables = {**tables, "head": tables["head"][:8] + tables["head"][12:]}
    return _hash_items((tag, data) for tag, data in sorted(normalized_tables.items()) if tag != RECORD_TABLE_TAG)


def hash_ufo(directory: Path) -> str:
    """The SHA-256 of every file but the record. Hidden top-level entries, such as `.git`, are not part of a UFO."""
    names = (name for name in os.listdir(directory) if not name.startswith(".") and name != "lost+found")  # noqa: PTH208
    return _hash_items(_read_files(directory, "", names))


def _is_unedited_sfnt(path: Path) -> bool:
    if path.stat().st_size > MAX_FONT_BYTES:
        return False
    with path.open("rb") as file:
        # A collection raises here, since no face is selected.
        with wrap_parser_errors():
            reader = SFNTReader(file)
        container = reader.flavorData
        if container and (container.metaData or container.privData):
            return False
        if RECORD_TABLE_TAG not in reader or "head" not in reader:
            return False
        with wrap_parser_errors():
            tables = {tag: reader[tag] for tag in reader.tables}
    return _get_recorded_hash(tables[RECORD_TABLE_TAG]) == hash_tables(tables)


def _get_recorded_hash(content: bytes) -> str | None:
    record = parse_record(content)
    return record.properties.get("content_sha256") if record else None


def _read_files(directory: Path, prefix: str, names: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    for name in sorted(names):
        path, relative_path = directory / name, prefix + name
        if name in _FILE_MANAGER_NAMES or name.startswith("._") or relative_path == _UFO_RECORD_PATH:
            continue
        if path.is_file():
            yield relative_path, path.read_bytes()
        else:
            yield from _read_files(path, f"{relative_path}/", os.listdir(path))  # noqa: PTH208


def _hash_items(items: Iterable[tuple[str, bytes]]) -> str:
    digest = hashlib.sha256()
    for name, data in items:
        digest.update(f"{name}\0{len(data)}\0".encode(errors="surrogateescape"))
        digest.update(data)
    return digest.hexdigest()
