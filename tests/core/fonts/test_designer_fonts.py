"""The data of an input font is preserved in the output."""

import io

import pytest
import ufo2ft
import ufoLib2
from fontTools.ttLib import TTCollection, TTFont, newTable

from glyphfill.errors import InputError
from glyphfill.fonts import plan_font
from glyphfill.fonts.ufo.writer import MARK_COLOUR
from glyphfill.opentype.faces import read_face
from glyphfill.raster.canvas import EM_SQUARE
from glyphfill.samples import open_input
from glyphfill.sources.library import bundled
from tests.core.font_fixtures import (
    FONT_FACTORIES,
    REQUESTED_CHARACTERS,
    SAMPLE_CHARACTERS,
    complete_from_source,
    compute_overlap,
    create_designer_ufo,
    render_character,
    save_font,
    shape_text,
)
from tests.resources import passes_sanitizer, require_system_font


def load_sfnt(path):
    if path.suffix != ".ufo":
        return read_face(path).sfnt
    file = io.BytesIO()
    ufo2ft.compileTTF(ufoLib2.Font.open(path)).save(file)
    return file.getvalue()


def get_glyph_positions(sfnt, text, direction="ltr"):
    return [position for _, position in shape_text(sfnt, text, direction)]


@pytest.mark.parametrize("suffix", [".ttf", ".otf", ".woff2", ".ufo"])
@pytest.mark.parametrize("name", FONT_FACTORIES)
def test_each_input_type_is_completed_in_each_format(get_font_path, tmp_path, name, suffix):
    input_glyph_set = open_input(get_font_path(name))
    written = complete_from_source(tmp_path / f"out{suffix}", input_glyph_set)
    if suffix != ".ufo":
        assert passes_sanitizer(written.path)
    output_glyph_set = open_input(written.path)
    assert (output_glyph_set.characters, set(output_glyph_set.generated_characters)) == (
        input_glyph_set.characters,
        set(REQUESTED_CHARACTERS),
    )
    for character in input_glyph_set.characters:
        assert (
            compute_overlap(render_character(input_glyph_set, character), render_character(output_glyph_set, character))
            > 0.96
        )
    for character in REQUESTED_CHARACTERS:
        assert (
            compute_overlap(
                render_character(output_glyph_set, character),
                bundled("song").rasterizer.render_glyph(character, EM_SQUARE),
            )
            > 0.8
        )

    input_font, output_font = load_sfnt(get_font_path(name)), load_sfnt(written.path)
    for text in ("AVfi Ai", SAMPLE_CHARACTERS):
        assert get_glyph_positions(output_font, text) == get_glyph_positions(input_font, text)
    assert get_glyph_positions(output_font, SAMPLE_CHARACTERS, "ttb") == get_glyph_positions(
        input_font, SAMPLE_CHARACTERS, "ttb"
    )
    assert {
        (y_offset, y_advance)
        for _, y_offset, _, y_advance in get_glyph_positions(output_font, REQUESTED_CHARACTERS + "永", "ttb")
    } == {get_glyph_positions(input_font, "永", "ttb")[0][1::2]}
    assert (shape_text(output_font, "永", ss01=True) != shape_text(output_font, "永")) == (name != "cid.otf")
    input_font, output_font = TTFont(io.BytesIO(input_font)), TTFont(io.BytesIO(output_font))
    for table, field in (("hhea", "ascent"), ("hhea", "descent"), ("hhea", "lineGap"), ("OS/2", "sTypoAscender")):
        assert getattr(output_font[table], field) == getattr(input_font[table], field)
    assert output_font["name"].getDebugName(0) == input_font["name"].getDebugName(0)
    assert output_font["name"].getBestFamilyName() == written.family != input_font["name"].getBestFamilyName()
    assert "fvar" not in output_font


@pytest.mark.parametrize("suffix", [".ttf", ".woff2"])
def test_truetype_outlines_hints_and_layout_are_byte_identical(get_font_path, tmp_path, suffix):
    input_font, output_font = (
        TTFont(get_font_path("truetype.ttf")),
        TTFont(complete_from_source(tmp_path / f"a{suffix}", get_font_path("truetype.ttf")).path),
    )
    assert output_font.getGlyphOrder()[: -len(REQUESTED_CHARACTERS)] == input_font.getGlyphOrder()
    for tag in ("fpgm", "prep", "GSUB", "GPOS"):
        assert output_font.reader[tag] == input_font.reader[tag]
    for name in input_font.getGlyphOrder():
        assert getattr(output_font["glyf"].glyphs[name], "data", b"").startswith(
            getattr(input_font["glyf"].glyphs[name], "data", b"")
        )


@pytest.mark.parametrize("suffix", [".otf", ".woff2"])
@pytest.mark.parametrize("name", ["cff.otf", "cid.otf"])
def test_cff_outlines_and_hints_are_byte_identical(get_font_path, tmp_path, name, suffix):
    input_font, output_font = (
        TTFont(get_font_path(name)),
        TTFont(complete_from_source(tmp_path / f"a{suffix}", get_font_path(name)).path),
    )
    input_charstrings, output_charstrings = (
        font["CFF "].cff.topDictIndex[0].CharStrings for font in (input_font, output_font)
    )
    assert all(
        output_charstrings[glyph].bytecode == input_charstrings[glyph].bytecode for glyph in input_font.getGlyphOrder()
    )
    added_charstring = output_charstrings[output_font.getBestCmap()[ord("春")]]
    added_charstring.calcBounds(None)
    assert added_charstring.width == 1000


def test_truetype_hints_are_preserved_in_ufo_round_trip(get_font_path, tmp_path):
    complete_from_source(tmp_path / "a.ufo", get_font_path("truetype.ttf"))
    input_font, output_font = (
        TTFont(get_font_path("truetype.ttf")),
        TTFont(complete_from_source(tmp_path / "b.ttf", tmp_path / "a.ufo").path),
    )
    assert output_font.reader["prep"] == input_font.reader["prep"]
    assert output_font["glyf"]["A"].program.getBytecode() == input_font["glyf"]["A"].program.getBytecode()
    assert output_font["glyf"]["A"].coordinates == input_font["glyf"]["A"].coordinates


def test_ufo_keeps_layers_and_notes_and_marks_generated_glyphs(tmp_path):
    ufo = create_designer_ufo()
    ufo.newLayer("sketches").newGlyph("A").width = 1
    ufo.lib["studio.note"], ufo.data["brief.txt"] = "keep", b"brief"
    blank = ufo.newGlyph("spring")
    blank.unicodes, blank.note = [ord("春")], "Mind the <dot>"
    blank.appendAnchor({"x": 1, "y": 2, "name": "top"})
    output_font = ufoLib2.Font.open(
        complete_from_source(tmp_path / "out.ufo", save_font(ufo, tmp_path / "in.ufo")).path
    )
    assert {chr(glyph.unicode) for glyph in output_font if glyph.markColor == MARK_COLOUR} == set(REQUESTED_CHARACTERS)
    assert all(output_font[glyph.name] == glyph for glyph in ufo if glyph is not blank)
    assert (output_font["spring"].note, output_font["spring"].anchors) == (blank.note, blank.anchors)
    assert output_font["spring"].contours
    assert (output_font.kerning, output_font.features, output_font.data["brief.txt"]) == (
        ufo.kerning,
        ufo.features,
        b"brief",
    )
    assert (output_font.lib["studio.note"], output_font.layers["sketches"]["A"].width) == ("keep", 1)


def test_kerning_is_extracted_as_ufo_pairs(get_font_path, tmp_path):
    assert ufoLib2.Font.open(complete_from_source(tmp_path / "a.ufo", get_font_path("cff.otf")).path).kerning == {
        ("A", "V"): -80
    }


def test_uncompilable_ufo_is_rejected_at_planning(tmp_path):
    ufo = create_designer_ufo()
    ufo.features.text = "feature liga { sub nothing by A; } liga;"
    glyph_set = open_input(save_font(ufo, tmp_path / "in.ufo"))
    with pytest.raises(InputError, match="cannot be compiled"):
        plan_font(tmp_path / "a.ttf", glyph_set, REQUESTED_CHARACTERS)
    assert complete_from_source(tmp_path / "a.ufo", glyph_set).generated


def test_one_face_of_a_collection_is_completed(get_font_path, tmp_path):
    fonts = TTCollection()
    fonts.fonts = [ufo2ft.compileTTF(create_designer_ufo(width_scale=0.8)), TTFont(get_font_path("truetype.ttf"))]
    written = complete_from_source(tmp_path / "a.ttf", open_input(save_font(fonts, tmp_path / "a.ttc"), face=1))
    assert TTFont(written.path)["hmtx"]["uni6C38"][0] == 1000


def test_bold_instance_has_bold_name_and_flags(get_font_path, tmp_path):
    font = TTFont(
        complete_from_source(tmp_path / "a.ttf", open_input(get_font_path("variable.ttf"), instance="Bold")).path
    )
    assert (font["name"].getDebugName(4), font["OS/2"].usWeightClass) == ("Orchid Glyphfill Bold", 700)
    assert font["OS/2"].fsSelection & 0x60 == 0x20


@pytest.mark.parametrize("units_per_em", [256, 1024, 2048])
def test_generated_glyphs_are_scaled_to_units_per_em(tmp_path, units_per_em):
    font = save_font(ufo2ft.compileTTF(create_designer_ufo(units_per_em=units_per_em)), tmp_path / "in.ttf")
    output_glyph_set = open_input(complete_from_source(tmp_path / "out.ttf", font, source="hei").path)
    assert output_glyph_set.origin.rasterizer.get_extent("春").advance == units_per_em
    assert (
        compute_overlap(
            render_character(output_glyph_set, "春"), bundled("hei").rasterizer.render_glyph("春", EM_SQUARE)
        )
        > 0.9
    )


@pytest.mark.parametrize("suffix", [".ttf", ".otf", ".ufo"])
def test_empty_glyphs_are_replaced_unless_shared(tmp_path, suffix):
    ufo = create_designer_ufo()
    ufo.newGlyph("blank").unicodes = [ord("春")]
    ufo["space"].unicodes.append(ord("天"))
    font = save_font(ufo2ft.compileTTF(ufo), tmp_path / "in.ttf")
    output_glyph_set = open_input(complete_from_source(tmp_path / f"out{suffix}", font, "春天").path)
    assert set(output_glyph_set.generated_characters) == set("春天")
    assert output_glyph_set.origin.rasterizer.get_extent(" ") is None
    assert output_glyph_set.origin.glyph_count == open_input(font).origin.glyph_count + 1


def test_stale_tables_are_dropped(get_font_path, tmp_path):
    font = TTFont(get_font_path("truetype.ttf"))
    font["LTSH"], font["hdmx"], font["DSIG"] = newTable("LTSH"), newTable("hdmx"), newTable("DSIG")
    font["LTSH"].yPels = dict.fromkeys(font.getGlyphOrder(), 1)
    font["hdmx"].hdmx = {12: dict.fromkeys(font.getGlyphOrder(), 12)}
    vars(font["DSIG"]).update(ulVersion=1, usFlag=0, usNumSigs=0, signatureRecords=[])
    written = complete_from_source(tmp_path / "out.ttf", save_font(font, tmp_path / "in.ttf"))
    assert not {"LTSH", "hdmx", "DSIG"} & set(TTFont(written.path).keys())


def test_windows_metrics_include_all_outlines(get_font_path, tmp_path):
    font = TTFont(complete_from_source(tmp_path / "a.ttf", get_font_path("truetype.ttf")).path)
    glyphs = [glyph for name in font.getGlyphOrder() if (glyph := font["glyf"][name]).numberOfContours]
    assert font["OS/2"].usWinAscent == max(glyph.yMax for glyph in glyphs) > 800
    assert font["OS/2"].usWinDescent == -min(glyph.yMin for glyph in glyphs) > 50


def test_font_without_optional_tables_is_completed(get_font_path, tmp_path):
    font = TTFont(get_font_path("truetype.ttf"))
    font.ensureDecompiled()
    for tag in ("OS/2", "name", "post", "vhea"):
        del font[tag]
    del font["vmtx"]
    written = complete_from_source(tmp_path / "out.ttf", save_font(font, tmp_path / "old.ttf"))
    assert passes_sanitizer(written.path)
    assert written.family == "old Glyphfill"


@pytest.mark.parametrize("name", ["truetype.ttf", "source.ufo"])
def test_vertical_forms_are_added_to_existing_features(get_font_path, tmp_path, name):
    sfnt = load_sfnt(complete_from_source(tmp_path / f"a.{name[-3:]}", get_font_path(name), "「。").path)
    assert [glyph for glyph, _ in shape_text(sfnt, "永「。", "ttb")] == [
        glyph for glyph, _ in shape_text(sfnt, "永﹁︒")
    ]
    assert len(shape_text(sfnt, "fi")) == 1


@pytest.mark.parametrize("font", ["kouzan-mouhitsu/kouzan-mouhitsu-gyosho.ttf", "arphic/uming.ttc"])
def test_real_fonts_with_irregular_tables_pass_sanitizer(tmp_path, font):
    written = complete_from_source(
        tmp_path / "a.ttf", open_input(require_system_font(f"truetype/{font}"), face=0), "两㐀𠂇"
    )
    assert written.generated
    assert passes_sanitizer(written.path)


@pytest.mark.parametrize("suffix", [".ttf", ".ufo"])
def test_unexported_glyph_is_kept_and_its_character_is_generated(tmp_path, suffix):
    ufo = create_designer_ufo()
    ufo.lib["public.skipExportGlyphs"] = ["uni548C"]
    written = complete_from_source(tmp_path / f"out{suffix}", save_font(ufo, tmp_path / "in.ufo"), "和")
    assert open_input(written.path).generated_characters == "和"
    if suffix == ".ufo":
        assert ufoLib2.Font.open(written.path)["uni548C"].contours == ufo["uni548C"].contours
