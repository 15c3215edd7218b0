"""An error in the input that browsers reject is repaired in the output, or reported."""

import io
import struct

import pytest
from fontTools.colorLib.builder import buildCOLR, buildCPAL
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables._c_m_a_p import CmapSubtable

from glyphfill.fonts.sfnt.repairs import read_tables
from glyphfill.fonts.sfnt.sanitizer import sanitize_sfnt
from glyphfill.opentype.faces import pack_sfnt, read_face
from tests.core.font_fixtures import complete_from_source, shape_text
from tests.resources import passes_sanitizer


def patch_table(tag, offset, value):
    def corrupt_font(sfnt):
        tables = read_tables(sfnt)
        data = tables.get(tag, b"")
        return pack_sfnt(tables | {tag: data[:offset] + value + data[offset + len(value) :]})

    return corrupt_font


def edit_font(edit):
    def corrupt_font(sfnt):
        font = TTFont(io.BytesIO(sfnt), recalcBBoxes=False)
        edit(font)
        font.save(file := io.BytesIO())
        return file.getvalue()

    return corrupt_font


def patch_glyph(name, offset, value):
    def corrupt_font(sfnt):
        font = TTFont(io.BytesIO(sfnt))
        return patch_table("glyf", font["loca"][font.getGlyphID(name)] + offset, value)(sfnt)

    return corrupt_font


@edit_font
def map_sequence_to_notdef(font):
    subtable = CmapSubtable.newSubtable(14)
    subtable.platformID, subtable.platEncID, subtable.language, subtable.cmap = 0, 5, 0, {}
    subtable.uvsDict = {0xE0100: [(ord("和"), ".notdef"), (ord("永"), "uni6C38.alt")], 0x41: [(ord("永"), None)]}
    font["cmap"].tables.append(subtable)


@edit_font
def map_character_to_missing_glyph(font):
    font["cmap"].tables[0].cmap[ord("Z")] = "glyph00999"


@edit_font
def reference_missing_lookup(font):
    font["GSUB"].table.FeatureList.FeatureRecord[0].Feature.LookupListIndex.append(99)


@edit_font
def substitute_missing_glyph(font):
    font["GSUB"].table.LookupList.Lookup[-1].SubTable[0].mapping["V"] = "glyph00999"


@edit_font
def reference_missing_colour(font):
    font["COLR"], font["CPAL"] = buildCOLR({"A": [("V", 7)]}), buildCPAL([[(1, 0, 0, 1)]])


REPAIRABLE_ERRORS = {
    "sequence to .notdef": map_sequence_to_notdef,
    "character to missing glyph": map_character_to_missing_glyph,
    "GSUB version": patch_table("GSUB", 0, b"\0\0\x10\0"),
    "GPOS version": patch_table("GPOS", 0, b"\0\2\0\0"),
    "missing lookup": reference_missing_lookup,
    "missing substitute": substitute_missing_glyph,
    "GDEF version": patch_table("GDEF", 0, struct.pack(">6H3H", 7, 0, 12, 0, 0, 0, 1, 1, 0)),
    "head magic number": patch_table("head", 12, b"oops"),
    "hhea metricDataFormat": patch_table("hhea", 32, b"\0\1"),
    "vhea version": patch_table("vhea", 0, b"\0\0\0\1"),
    "post version": patch_table("post", 0, b"\0\7\0\0"),
    "odd cvt length": patch_table("cvt ", 0, b"\0\1\0"),
    "empty table": patch_table("cvt ", 0, b""),
    "inverted glyph bounds": patch_glyph("V", 2, struct.pack(">h", 3000)),
}


@pytest.fixture
def write_invalid_font(get_font_path, tmp_path):
    def write_font(*corruptions, name="truetype.ttf"):
        sfnt = get_font_path(name).read_bytes()
        for corrupt in corruptions:
            sfnt = corrupt(sfnt)
        (path := tmp_path / name).write_bytes(sfnt)
        assert not passes_sanitizer(path)
        return path

    return write_font


@pytest.mark.parametrize("error_name", REPAIRABLE_ERRORS)
def test_repaired_woff2_passes_sanitizer_and_shapes_like_the_valid_font(
    get_font_path, write_invalid_font, tmp_path, error_name
):
    written = complete_from_source(tmp_path / "out.woff2", write_invalid_font(REPAIRABLE_ERRORS[error_name]), "春")
    assert passes_sanitizer(written.path)
    assert not any("Dropped" in note for note in written.notes)
    expected = shape_text(get_font_path("truetype.ttf").read_bytes(), "AVfi Ai永", ss01=True)
    assert shape_text(read_face(written.path).sfnt, "AVfi Ai永", ss01=True) == expected


def test_all_errors_are_repaired_and_valid_sequences_are_kept(write_invalid_font, tmp_path):
    path = write_invalid_font(map_sequence_to_notdef, REPAIRABLE_ERRORS["GSUB version"])
    written = complete_from_source(tmp_path / "out.ttf", path, "春")
    assert passes_sanitizer(written.path)
    assert [tag for tag in ("cmap", "GSUB", "GPOS") if any(tag in note for note in written.notes)] == ["cmap", "GSUB"]
    assert (
        shape_text(written.sfnt, "永\U000e0100")
        == shape_text(written.sfnt, "永", ss01=True)
        != shape_text(written.sfnt, "永")
    )


def test_irreparable_table_is_dropped_only_from_woff2(write_invalid_font, tmp_path):
    path = write_invalid_font(patch_table("GDEF", 0, b"\xff" * 7))
    web_font, desktop_font = (
        complete_from_source(tmp_path / f"out{suffix}", path, "春") for suffix in (".woff2", ".ttf")
    )
    assert passes_sanitizer(web_font.path)
    assert any("Dropped: GDEF" in note for note in web_font.notes)
    assert read_tables(desktop_font.sfnt)["GDEF"] == b"\xff" * 7
    assert any("Browsers will reject the font's GDEF table" in note for note in desktop_font.notes)


@pytest.mark.parametrize(
    ("corrupt", "expected_text"),
    [(reference_missing_colour, "COLR"), (patch_glyph("f_i", 0, b"\x7f\0"), "now empty: f_i")],
)
def test_data_lost_to_a_repair_is_reported(write_invalid_font, tmp_path, corrupt, expected_text):
    written = complete_from_source(tmp_path / "out.woff2", write_invalid_font(corrupt), "春")
    assert passes_sanitizer(written.path)
    assert any(expected_text in note for note in written.notes)


def test_invalid_charstring_is_repaired_by_conversion(write_invalid_font, tmp_path):
    @edit_font
    def remove_endchar(font):
        font["CFF "].cff.topDictIndex[0].CharStrings["f_i"].setBytecode(b"\x8b\x8b\x15\x95\x95\x05")

    written = complete_from_source(tmp_path / "out.woff2", write_invalid_font(remove_endchar, name="cff.otf"), "春")
    assert passes_sanitizer(written.path)
    assert any("CFF" in note for note in written.notes)


def test_undecodable_gsub_does_not_prevent_vertical_punctuation(write_invalid_font, tmp_path):
    written = complete_from_source(
        tmp_path / "out.woff2", write_invalid_font(patch_table("GSUB", 6, b"\xff\xf0")), "。"
    )
    assert passes_sanitizer(written.path)
    assert any("GSUB" in note for note in written.notes)
    assert shape_text(written.sfnt, "。", "ttb")[0][0] == shape_text(written.sfnt, "︒")[0][0]


def test_valid_font_is_returned_unchanged(get_font_path):
    sfnt = get_font_path("truetype.ttf").read_bytes()
    assert sanitize_sfnt(sfnt, is_web_font=True) == (sfnt, [])
