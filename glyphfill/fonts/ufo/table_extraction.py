"""The tables that have no field in a UFO, stored where ufo2ft and fontmake read them."""

import io
from typing import Any

from fontTools.colorLib.unbuilder import unbuildColrV1
from fontTools.ttLib import TTFont
from ufo2ft.constants import COLOR_LAYERS_KEY, COLOR_PALETTES_KEY, COLR_CLIP_BOXES_KEY
from ufoLib2 import Font

from glyphfill.fonts.sfnt.parsing import drop_unreadable_tables

_TTX_DIRECTORY = "com.github.fonttools.ttx"
_COLOUR_TABLES = ("COLR", "CPAL")
# These refer to glyphs by name in TTX, or not at all, so they stay valid when an editor reorders the glyphs.
_TTX_TABLES = ("MATH", "STAT", "meta", "sbix")
# The tables compiled from the UFO's outlines, info, instructions, kerning and features.
_COMPILED_TABLES = {
    *("CFF ", "glyf", "loca", "cvt ", "fpgm", "prep", "gasp", "cmap", "head", "maxp", "name", "OS/2", "post"),
    *("hhea", "hmtx", "vhea", "vmtx", "VORG", "BASE", "GDEF", "GPOS", "GSUB", "kern"),
}
# FontForge's timestamps, which describe only the input file.
_IGNORED_TABLES = {"FFTM"}
_TABLE_DESCRIPTIONS = {
    "SVG ": "colour glyphs",
    "CBDT": "colour bitmaps",
    "EBDT": "embedded bitmaps",
    "mort": "Apple layout",
    "morx": "Apple layout",
}


def extract_other_tables(font: TTFont, ufo: Font) -> list[str]:
    """Store the colour tables and `_TTX_TABLES` in `ufo`. Return notes that name every table that it cannot hold."""
    notes = drop_unreadable_tables(font, *((tag,) for tag in (*_COLOUR_TABLES, *_TTX_TABLES)))
    colour_lib = _get_colour_lib(font)
    ufo.lib.update(colour_lib)
    for tag in _TTX_TABLES if colour_lib else (*_TTX_TABLES, *_COLOUR_TABLES):
        if tag in font:
            ufo.data[f"{_TTX_DIRECTORY}/{tag}.ttx"] = _dump_table(font, tag)
    known_tags = {"GlyphOrder", *_COMPILED_TABLES, *_COLOUR_TABLES, *_TTX_TABLES, *_IGNORED_TABLES}
    if lost_tags := sorted(set(font.keys()) - known_tags):
        labels = (
            f"{tag.strip()} ({_TABLE_DESCRIPTIONS[tag]})" if tag in _TABLE_DESCRIPTIONS else tag.strip()
            for tag in lost_tags
        )
        notes.append(f"A UFO cannot hold these tables: {', '.join(labels)}. A .ttf or .otf output keeps them.")
    return notes


def _get_colour_lib(font: TTFont) -> dict[str, Any]:
    """Return ufo2ft's lib keys for `COLR` and `CPAL`, or an empty dict if those keys cannot express the tables."""
    if "COLR" not in font or "CPAL" not in font:
        return {}
    colr, cpal = font["COLR"], font["CPAL"]
    if cpal.version and any({*cpal.paletteTypes, *cpal.paletteLabels, *cpal.paletteEntryLabels} - {0, cpal.NO_NAME_ID}):
        return {}
    palettes = [[[value / 255 for value in (c.red, c.green, c.blue, c.alpha)] for c in row] for row in cpal.palettes]
    layers = colr._decompileColorLayersV0(colr.table) if colr.version else colr.ColorLayers
    glyphs: dict[str, Any] = {name: [[layer.name, layer.colorID] for layer in row] for name, row in layers.items()}
    lib = {COLOR_PALETTES_KEY: palettes, COLOR_LAYERS_KEY: glyphs}
    if colr.version and colr.table.BaseGlyphList:
        paints = unbuildColrV1(colr.table.LayerList, colr.table.BaseGlyphList)
        # The lib has one entry per glyph, so it cannot hold version 0 layers as a fallback for a version 1 paint.
        if paints.keys() & glyphs.keys():
            return {}
        glyphs |= paints
        if colr.table.ClipList:
            clips = colr.table.ClipList.clips
            lib[COLR_CLIP_BOXES_KEY] = [[[name], list(box.as_tuple())] for name, box in clips.items()]
    return lib


def _dump_table(font: TTFont, tag: str) -> bytes:
    font.saveXML(file := io.BytesIO(), tables=[tag], writeVersion=False)
    return file.getvalue()
