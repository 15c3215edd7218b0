"""Merging the slices of one web font into a single font."""

import copy
import itertools
from collections.abc import Collection, Sequence

import uharfbuzz as hb
from fontTools.cffLib import CharStrings, FDArrayIndex, FDSelect, FontDict, PrivateDict
from fontTools.merge import Merger
from fontTools.merge.options import Options
from fontTools.misc.psCharStrings import T2CharString
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables import otTables
from fontTools.varLib.featureVars import sortFeatureList

from glyphfill.errors import InputError
from glyphfill.opentype.parsing import (
    ParseError,
    compile_font,
    parse_font,
    parse_table,
    wrap_parser_errors,
)
from glyphfill.opentype.table_tags import RECORD_TABLE_TAG

_MAX_GLYPH_COUNT = 65_535
_LAYOUT_TABLES = ("GSUB", "GPOS")
_HINTING_TABLES = ("fpgm", "prep", "cvt ")
# fontTools merges these. It would drop the instructions from `glyf`, and it rejects a CID-keyed CFF.
_TABLES_FOR_MERGER = {"head", "hhea", "hmtx", "vhea", "vmtx", "maxp", "OS/2", "post", "cmap", "GDEF", *_LAYOUT_TABLES}
_OUTLINE_TABLES = {"glyf", "loca", "CFF ", "VORG"}
# These refer to glyph indices and are not merged. Every other table is the same in each slice.
_UNMERGED_TABLES = {"COLR", "CPAL", "SVG ", "sbix", "CBDT", "CBLC", "kern", "kerx", "mort", "morx", "MATH", "JSTF"}
_CACHE_TABLES = {"hdmx", "LTSH", "DSIG", "EBDT", "EBLC", "EBSC"}


def merge_slices(slices: Sequence[tuple[bytes, Collection[int]]]) -> tuple[bytes, list[str]]:
    """Merge pairs of a static sfnt and the code points to take from it. Returns the font and the dropped table tags."""
    faces = [hb.Face(sfnt) for sfnt, _ in slices]
    dropped_tags = sorted(_UNMERGED_TABLES & {tag for face in faces for tag in face.table_tags})
    programs = [[face.reference_table(tag).data for tag in _HINTING_TABLES] for face in faces]
    subsets = [
        _subset_font(face, code_points, keep_hints=program == programs[0])
        for face, program, (_, code_points) in zip(faces, programs, slices, strict=True)
    ]
    if (glyph_count := sum(hb.Face(subset).glyph_count for subset in subsets)) > _MAX_GLYPH_COUNT:
        raise InputError(f"The slices have {glyph_count:,} glyphs, over the limit of {_MAX_GLYPH_COUNT:,}. Pass fewer.")

    fonts = list(map(_open_font, subsets))
    for tag in _LAYOUT_TABLES:
        _unify_language_systems([parse_table(font, tag).table for font in fonts if tag in font])
    tags = {tag for font in fonts for tag in font.reader.tables}
    merger = Merger(Options(drop_tables=list(tags - _TABLES_FOR_MERGER)))
    with wrap_parser_errors():
        merged = merger.merge(fonts)
    merged.recalcBBoxes = merged.recalcTimestamp = False
    parse_table(merged, "OS/2").xAvgCharWidth = parse_table(fonts[0], "OS/2").xAvgCharWidth
    for tag in filter(merged.__contains__, _LAYOUT_TABLES):
        with wrap_parser_errors():
            sortFeatureList(merged[tag].table)

    # Reopened, because a table must be decompiled after the glyphs have their merged names.
    fonts, glyph_names = list(map(_open_font, subsets)), iter(merged.getGlyphOrder())
    for font in fonts:
        font.setGlyphOrder(list(itertools.islice(glyph_names, parse_table(font, "maxp").numGlyphs)))
    if "glyf" in fonts[0]:
        _merge_glyf(merged, fonts)
    else:
        _merge_cff(merged, fonts)
    for tag in fonts[0].reader.tables.keys() - _TABLES_FOR_MERGER - _OUTLINE_TABLES:
        merged[tag] = parse_table(fonts[0], tag)
    # Differing records of generated glyphs cannot be combined, and one alone would be incomplete.
    if (
        RECORD_TABLE_TAG in merged
        and len({font.reader[RECORD_TABLE_TAG] for font in fonts if RECORD_TABLE_TAG in font}) > 1
    ):
        del merged[RECORD_TABLE_TAG]
    # Removes the .notdef of every slice but the first.
    face = hb.Face(compile_font(merged))
    return _subset_font(face, face.unicodes, keep_hints=True), dropped_tags


def _open_font(sfnt: bytes) -> TTFont:
    return parse_font(sfnt, recalcBBoxes=False)


def _subset_font(face: hb.Face, code_points: Collection[int], keep_hints: bool) -> bytes:
    subset_input = hb.SubsetInput()
    subset_input.keep_everything()
    subset_input.glyph_set.clear()
    subset_input.unicode_set.clear()
    subset_input.unicode_set.update(hb.Set(itertools.chain(code_points, face.variation_selectors)))
    subset_input.drop_table_tag_set.update(
        hb.Set(int.from_bytes(tag.encode()) for tag in _UNMERGED_TABLES | _CACHE_TABLES)
    )
    subset_input.flags |= hb.SubsetFlags.DESUBROUTINIZE | hb.SubsetFlags.NO_BIDI_CLOSURE
    if not keep_hints:
        subset_input.flags |= hb.SubsetFlags.NO_HINTING
    with wrap_parser_errors():
        return bytes(subset_input.subset(face).blob.data)


def _unify_language_systems(tables: Sequence[otTables.GSUB | otTables.GPOS]) -> None:
    """Give each table every script and language of the others, with the features that a shaper would fall back to.

    A subsetter prunes these records. Merged as they are, one slice's record would disable another slice's fallback.
    """
    if not all(table.ScriptList and all(record.Script for record in table.ScriptList.ScriptRecord) for table in tables):
        raise ParseError("a layout table has a null script offset")
    languages: dict[str, set[str]] = {}
    for record in (record for table in tables for record in table.ScriptList.ScriptRecord):
        languages.setdefault(record.ScriptTag, set()).update(entry.LangSysTag for entry in record.Script.LangSysRecord)
    for table in tables:
        scripts = {record.ScriptTag: record for record in table.ScriptList.ScriptRecord}
        if fallback := scripts.get("DFLT") or scripts.get("latn"):
            for tag in languages.keys() - scripts.keys():
                scripts[tag] = copy.deepcopy(fallback)
                scripts[tag].ScriptTag = tag
        for tag, script in ((tag, record.Script) for tag, record in scripts.items() if record.Script.DefaultLangSys):
            for language in languages[tag] - {entry.LangSysTag for entry in script.LangSysRecord}:
                entry = otTables.LangSysRecord()
                entry.LangSysTag, entry.LangSys = language, copy.deepcopy(script.DefaultLangSys)
                script.LangSysRecord.append(entry)
            script.LangSysRecord.sort(key=lambda entry: entry.LangSysTag)
        table.ScriptList.ScriptRecord = [scripts[tag] for tag in sorted(scripts)]


def _merge_glyf(merged: TTFont, fonts: Sequence[TTFont]) -> None:
    merged["loca"], merged["glyf"] = newTable("loca"), newTable("glyf")
    merged["glyf"].glyphOrder, merged["glyf"].glyphs = merged.getGlyphOrder(), {}
    for glyf in (parse_table(font, "glyf") for font in fonts):
        with wrap_parser_errors():
            for glyph in glyf.glyphs.values():
                # Expansion replaces the components' glyph indices by names.
                if glyph.isComposite():
                    glyph.expand(glyf)
        merged["glyf"].glyphs |= glyf.glyphs


def _merge_cff(merged: TTFont, fonts: Sequence[TTFont]) -> None:
    """Build a CID-keyed table, in which each charstring keeps the private dictionary that its hints refer to."""
    glyph_names = [".notdef", *(f"cid{index:05d}" for index in range(1, len(merged.getGlyphOrder())))]
    font_dicts, fd_select, charstrings = FDArrayIndex(), FDSelect(format=3), []
    font_dict_indices: dict[str, int] = {}
    for charstring, font_dict, private in itertools.chain.from_iterable(map(_parse_charstrings, fonts)):
        if font_dict is None:
            font_dict = FontDict()
            font_dict.Private = private
        key = repr((getattr(font_dict, "FontMatrix", None), private.rawDict))
        if key not in font_dict_indices:
            font_dict_indices[key] = len(font_dicts)
            font_dicts.append(font_dict)
        fd_select.append(font_dict_indices[key])
        charstrings.append(charstring)
    if len(charstrings) != len(glyph_names):
        raise ParseError("the glyph counts of maxp and CFF differ")
    merged["CFF "] = fonts[0]["CFF "]
    top_dict = merged["CFF "].cff.topDictIndex[0]
    for attribute in ("Private", "Encoding"):
        top_dict.rawDict.pop(attribute, None)
        vars(top_dict).pop(attribute, None)
    top_dict.ROS, top_dict.CIDCount, top_dict.charset = ("Adobe", "Identity", 0), len(glyph_names), glyph_names
    top_dict.FDArray, top_dict.FDSelect = font_dicts, fd_select
    top_dict.CharStrings = CharStrings(None, None, top_dict.GlobalSubrs, None, fd_select, font_dicts)
    top_dict.CharStrings.charStrings = dict(zip(glyph_names, charstrings, strict=True))
    if "VORG" in fonts[0]:
        origins = {
            name: parse_table(font, "VORG")[name] for font in fonts if "VORG" in font for name in font.getGlyphOrder()
        }
        merged["VORG"] = fonts[0]["VORG"]
        for name, origin in origins.items():
            merged["VORG"][name] = origin


def _parse_charstrings(font: TTFont) -> list[tuple[T2CharString, FontDict | None, PrivateDict]]:
    """Each glyph's charstring, its font dictionary if the font is CID-keyed, and its private dictionary."""
    with wrap_parser_errors():
        top_dict = font["CFF "].cff.topDictIndex[0]
        return [
            (charstring, None if index is None else top_dict.FDArray[index], charstring.private)
            for charstring, index in map(top_dict.CharStrings.getItemAndSelector, top_dict.charset)
        ]
