"""Saving the completed font in each container, with its provenance record."""

import io
from pathlib import Path

from fontTools.ttLib.sfnt import SFNTReader
from fontTools.ufoLib import UFOLibError

from glyphfill.errors import InputError
from glyphfill.fonts.glyph_compiler import Container
from glyphfill.fonts.sfnt.sanitizer import sanitize_sfnt
from glyphfill.fonts.sfnt.writer import extend_sfnt
from glyphfill.fonts.target_font import TargetFont
from glyphfill.fonts.ufo.writer import write_ufo
from glyphfill.fonts.update import FontUpdate
from glyphfill.opentype.faces import pack_sfnt
from glyphfill.opentype.outline_font import build_outline_font
from glyphfill.opentype.table_tags import RECORD_TABLE_TAG
from glyphfill.opentype.woff2 import pack_woff2
from glyphfill.provenance.checksums import hash_tables, hash_ufo
from glyphfill.provenance.fingerprints import Fingerprinter
from glyphfill.provenance.record import (
    UFO_DATA_FILE,
    GlyphStatus,
    Record,
    create_record,
    serialize_record,
    subset_outlines,
)
from glyphfill.provenance.store import RecordStore

# A larger record is embedded without its outlines, which would nearly double the size of the font.
_MAX_EMBEDDED_BYTES = 64 << 10


def save_sfnt(
    output: Path, target_font: TargetFont, update: FontUpdate, container: Container, store: RecordStore
) -> tuple[bytes, list[str]]:
    """Write a TTF, OTF or WOFF2. Return the uncompressed font, and notes for the user."""
    with target_font.diagnose_errors():
        sfnt, notes = extend_sfnt(target_font.load_sfnt(update), update, target_font.curve_type)
    is_woff2 = container is Container.WOFF2
    sfnt, sanitizer_notes = sanitize_sfnt(sfnt, is_web_font=is_woff2)
    reader = SFNTReader(io.BytesIO(sfnt))
    tables = {tag: reader[tag] for tag in reader.tables}
    record, stored_content = _create_record(Fingerprinter(sfnt), update, hash_tables(tables))
    embeds_outlines = not is_woff2 and len(stored_content) <= _MAX_EMBEDDED_BYTES
    sfnt = pack_sfnt(tables | {RECORD_TABLE_TAG: stored_content if embeds_outlines else serialize_record(record)})
    output.write_bytes(pack_woff2(sfnt) if is_woff2 else sfnt)
    return sfnt, notes + sanitizer_notes + _store_record(store, stored_content)


def save_ufo(output: Path, target_font: TargetFont, update: FontUpdate, store: RecordStore) -> tuple[bytes, list[str]]:
    """Write a UFO. Return its outlines as an OTF, and notes for the user."""
    with target_font.diagnose_errors():
        ufo = target_font.load_ufo(update)
        try:
            vertical_advance = write_ufo(ufo.font, ufo.names_by_character, update, output)
        except UFOLibError as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{output.name} cannot be written ({cause}). Write a .ttf or .otf instead.") from error
    sfnt = _build_preview_font(target_font, update)
    fingerprinter = Fingerprinter(sfnt, dict.fromkeys(update.generated_characters, vertical_advance))
    _, content = _create_record(fingerprinter, update, hash_ufo(output))
    (output / "data").mkdir(exist_ok=True)
    (output / "data" / UFO_DATA_FILE).write_bytes(content)
    return sfnt, ufo.notes + _store_record(store, content)


def _build_preview_font(target_font: TargetFont, update: FontUpdate) -> bytes:
    glyphs = {character: (glyph.advance, glyph.data) for character, glyph in update.glyphs.items()}
    return build_outline_font(glyphs | target_font.read_charstrings(glyphs), update.hanzi_placement.units_per_em)


def _create_record(fingerprinter: Fingerprinter, update: FontUpdate, content_sha256: str) -> tuple[Record, bytes]:
    """Return the record, and its serialization with the generated outlines."""
    characters_by_status = {
        GlyphStatus.GENERATED: update.generated_characters,
        GlyphStatus.KEPT: update.uncertain_characters,
        GlyphStatus.REDRAWN: update.redrawn_characters,
    }
    record = create_record(fingerprinter, characters_by_status, content_sha256)
    outlines = subset_outlines(fingerprinter.font.face, update.generated_characters)
    return record, serialize_record(record, outlines)


def _store_record(store: RecordStore, content: bytes) -> list[str]:
    try:
        store.add_record(content)
    except OSError as error:
        return [
            f"The record of generated glyphs could not be copied to {store.directory} ({error.strerror}). "
            "If an editor drops it from the font, the next run will keep them instead of regenerating them."
        ]
    return []
