"""Parsing an input TTF or OTF for editing."""

import io
from contextlib import redirect_stdout

from extractor.formats import opentype
from fontTools.fontBuilder import FontBuilder
from fontTools.ttLib import TTFont, TTLibError
from fontTools.varLib.featureVars import sortFeatureList
from ufoLib2 import Font

from glyphfill.fonts.layout.language_systems import get_layout_tables
from glyphfill.fonts.sfnt import outline_tables
from glyphfill.fonts.sfnt.sanitizer import find_sanitizer_error, repair_sfnt
from glyphfill.opentype.table_tags import RECORD_TABLE_TAG

# Adding glyphs invalidates these: cached per-glyph metrics, the digital signature and the provenance record.
_STALE_TABLES = ("hdmx", "LTSH", "VDMX", "DSIG", RECORD_TABLE_TAG)


def open_editable_font(sfnt: bytes) -> tuple[TTFont, list[str]]:
    """Decompile the tables that depend on the glyph count, and drop stale or malformed ones. Also return notes."""
    sfnt, notes = repair_sfnt(sfnt)
    font = TTFont(io.BytesIO(sfnt), recalcBBoxes=False)
    font.getGlyphOrder()
    outline_tables.drop_tables(font, *_STALE_TABLES)
    notes += drop_unreadable_tables(font, ("gasp",), ("vhea", "vmtx"), ("VORG",), ("sbix",))
    for tag in ("head", "hmtx", "glyf", "CFF ", "post", "cmap", "name", "OS/2"):
        font.get(tag)
    builder, hhea = FontBuilder(font=font), font["hhea"]
    if "OS/2" not in font:
        ascent, descent = hhea.ascent, abs(hhea.descent)
        builder.setupOS2(
            sTypoAscender=ascent, sTypoDescender=-descent, usWinAscent=ascent, usWinDescent=descent, fsType=0
        )
    if "post" not in font:
        builder.setupPost(keepGlyphNames=False)
    if "name" not in font:
        builder.setupNameTable({})
    return font, notes


def drop_unreadable_tables(font: TTFont, *table_groups: tuple[str, ...]) -> list[str]:
    """Decompile each group of tables, drop those with a missing or malformed table, and return a note on each."""
    notes = []
    for tags in table_groups:
        try:
            if any(tag in font for tag in tags):
                for tag in tags:
                    if hasattr(table := font[tag], "ensureDecompiled"):
                        table.ensureDecompiled(recurse=True)
        except Exception:
            outline_tables.drop_tables(font, *tags)
            notes.append(f"Dropped the font's {' and '.join(tags)}, which could not be parsed.")
    return notes


def extract_instructions(font: TTFont, ufo: Font) -> None:
    """Disassemble the TrueType instructions of `font` into `ufo`, which must have its glyphs."""
    if "fpgm" in font or "prep" in font:
        # The extractor prints the entire program before it raises on an illegal opcode.
        with redirect_stdout(io.StringIO()):
            opentype.extractInstructions(font, ufo)


def validate_sfnt(sfnt: bytes) -> None:
    """Raise if the repaired font fails the sanitizer, or the font libraries cannot parse and recompile it. Slow."""
    sfnt, _ = repair_sfnt(sfnt)
    if error := find_sanitizer_error(sfnt):
        raise TTLibError(f"the sanitizer rejects {error}")
    font, _ = open_editable_font(sfnt)
    font["cmap"].ensureDecompiled()
    for table in get_layout_tables(font).values():
        # Raises on a feature index that is out of range, which the sanitizer can miss.
        sortFeatureList(table)
    opentype.extractOpenTypeInfo(font, ufo := Font())
    opentype.extractOpenTypeGlyphs(font, ufo)
    extract_instructions(font, ufo)
    font.save(io.BytesIO(), reorderTables=None)
