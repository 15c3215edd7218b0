"""The designer redraws some glyphs and runs again on the result."""

import shutil

import pytest
import ufo2ft
import ufoLib2
from fontTools.ttLib import TTFont

from glyphfill.charsets import get_gb2312_level_1
from glyphfill.fonts import plan_font
from glyphfill.provenance.store import RecordStore, get_default_store
from glyphfill.raster.canvas import EM_SQUARE
from glyphfill.samples import open_input
from glyphfill.sources.library import bundled
from tests.core.font_editing import find_glyph, import_font
from tests.core.font_fixtures import (
    SAMPLE_CHARACTERS,
    complete_from_source,
    compute_overlap,
    create_designer_ufo,
    draw_character,
    render_character,
    save_font,
    shape_text,
)

CHARSET = "春天一" + get_gb2312_level_1()[:24]


def redraw_glyph(ufo, character):
    find_glyph(ufo, character).clearContours()
    scale = ufo.info.unitsPerEm / 1000
    draw_character(character, find_glyph(ufo, character).getPen(), (scale, 0, 0, scale, 0, 0))


@pytest.fixture
def round1_path(get_font_path, tmp_path):
    return complete_from_source(tmp_path / "first.ttf", get_font_path("truetype.ttf"), CHARSET).path


@pytest.mark.parametrize("scale", [1, 2.048])
@pytest.mark.parametrize(
    ("name", "export"), [("a.ttf", ufo2ft.compileTTF), ("a.otf", ufo2ft.compileOTF), ("a.ufo", None)]
)
def test_redrawn_glyphs_are_detected_after_editor_round_trip(round1_path, tmp_path, name, export, scale):
    ufo = import_font(round1_path, scale)
    ufo.info.openTypeNameDescription = None
    redraw_glyph(ufo, "春")
    find_glyph(ufo, "天").contours[0].move((round(25 * scale), 0))
    glyph_set = open_input(save_font(export(ufo) if export else ufo, tmp_path / name))
    assert set(glyph_set.samples.characters) == set(SAMPLE_CHARACTERS + "春天")
    assert set(glyph_set.generated_characters) == set(CHARSET[2:])


@pytest.mark.parametrize("suffix", [".ttf", ".otf", ".woff2", ".ufo"])
def test_second_run_keeps_redrawn_glyphs_and_regenerates_others(get_font_path, tmp_path, suffix):
    ufo = ufoLib2.Font.open(complete_from_source(tmp_path / "first.ufo", get_font_path("source.ufo"), CHARSET).path)
    redraw_glyph(ufo, "春")
    ufo.save()
    edited = open_input(tmp_path / "first.ufo")
    second = open_input(complete_from_source(tmp_path / f"second{suffix}", edited, "雨", source="kai").path)
    assert set(second.samples.characters) == set(SAMPLE_CHARACTERS + "春")
    assert set(second.generated_characters) == set(CHARSET[1:] + "雨")
    assert compute_overlap(render_character(second, "春"), render_character(edited, "春")) > 0.98
    assert (
        compute_overlap(render_character(second, "天"), bundled("kai").rasterizer.render_glyph("天", EM_SQUARE)) > 0.85
    )
    assert second.origin.glyph_count == edited.origin.glyph_count + 1


@pytest.mark.parametrize("suffix", [".ttf", ".otf", ".woff2", ".ufo"])
def test_embedded_record_is_used_without_stored_copy(get_font_path, tmp_path, suffix):
    written = complete_from_source(tmp_path / f"a{suffix}", get_font_path("cff.otf"), CHARSET)
    shutil.rmtree(get_default_store().directory)
    assert set(open_input(written.path).generated_characters) == set(CHARSET)


def test_one_unit_edit_is_kept_but_never_trained_on(round1_path, tmp_path):
    font = TTFont(round1_path)
    font["glyf"]["uni6625"].coordinates[5] = (
        font["glyf"]["uni6625"].coordinates[5][0] + 1,
        font["glyf"]["uni6625"].coordinates[5][1],
    )
    glyph_set = open_input(save_font(font, tmp_path / "edited.ttf"))
    assert (glyph_set.uncertain_characters, set(glyph_set.generated_characters)) == ("春", set(CHARSET[1:]))
    second = complete_from_source(tmp_path / "second.ttf", glyph_set, CHARSET, source="kai").path
    assert TTFont(second)["glyf"]["uni6625"].coordinates == font["glyf"]["uni6625"].coordinates
    assert open_input(second).uncertain_characters == "春"
    assert set(open_input(second).samples.characters) == set(SAMPLE_CHARACTERS)


def test_glyph_with_changed_advance_is_kept(round1_path, tmp_path):
    font = TTFont(round1_path)
    font["hmtx"]["uni6625"] = (900, font["hmtx"]["uni6625"][1])
    assert "春" in open_input(save_font(font, tmp_path / "spaced.ttf")).characters


def test_missing_record_keeps_all_glyphs_and_original_samples(round1_path, tmp_path):
    ufo = import_font(round1_path)
    redraw_glyph(ufo, "春")
    shutil.rmtree(get_default_store().directory)
    glyph_set = open_input(save_font(ufo2ft.compileOTF(ufo), tmp_path / "a.otf"))
    assert set(glyph_set.samples.characters) == set(SAMPLE_CHARACTERS)
    assert set(glyph_set.characters) >= set(CHARSET)
    assert "Every glyph is kept" in glyph_set.notes[0]
    assert set(open_input(complete_from_source(tmp_path / "b.otf", glyph_set, "雨").path).samples.characters) == set(
        SAMPLE_CHARACTERS
    )


def test_generated_glyph_used_as_component_is_kept(get_font_path, tmp_path):
    ufo = ufoLib2.Font.open(complete_from_source(tmp_path / "a.ufo", get_font_path("source.ufo"), CHARSET).path)
    ufo.newGlyph("logo").getPen().addComponent("uni6625", (1, 0, 0, 1, 0, 0))
    for path in (save_font(ufo, tmp_path / "b.ufo"), save_font(ufo2ft.compileTTF(ufo), tmp_path / "b.ttf")):
        assert open_input(path).uncertain_characters == "春"


def test_generated_glyph_is_kept_if_it_is_not_regenerated(round1_path, tmp_path):
    before = open_input(round1_path)
    after = open_input(plan_font(tmp_path / "b.otf", before, "").write_font([], EM_SQUARE).path)
    assert after.generated_characters == before.generated_characters
    assert compute_overlap(render_character(after, "春"), render_character(before, "春")) > 0.95


def test_vertical_form_is_derived_from_redrawn_punctuation(tmp_path):
    ufo = ufoLib2.Font.open(complete_from_source(tmp_path / "a.ufo", None).path)
    redraw_glyph(ufo, "《")
    written = complete_from_source(tmp_path / "b.ttf", save_font(ufo, tmp_path / "b.ufo"))
    after = open_input(written.path)
    assert render_character(after, "︽").mean() == pytest.approx(render_character(after, "《").mean(), rel=0.02)
    assert shape_text(written.sfnt, "《", "ttb")[0][0] == shape_text(written.sfnt, "︽")[0][0]


def test_unrelated_and_corrupt_records_are_ignored(get_font_path, round1_path):
    (get_default_store().directory / "damaged.record").write_bytes(b"glyphfill record 1\nshort")
    glyph_set = open_input(get_font_path("truetype.ttf"))
    assert (glyph_set.generated_characters, glyph_set.uncertain_characters, glyph_set.notes) == ("", "", ())


def test_only_the_newest_records_are_stored(get_font_path, tmp_path):
    store = RecordStore(tmp_path / "records", max_record_count=2)
    for character in "春天雨":
        complete_from_source(tmp_path / "a.ttf", get_font_path("truetype.ttf"), character, store=store)
    assert len(list(store.iterate_records())) == 2


def test_injected_store_replaces_default_store(get_font_path, tmp_path):
    store = RecordStore(tmp_path / "records")
    output = complete_from_source(tmp_path / "a.ttf", get_font_path("truetype.ttf"), "春天", store=store).path
    path = save_font(import_font(output), tmp_path / "without-record.ufo")
    assert set(open_input(path, store=store).generated_characters) == set("春天")
    assert not open_input(path).generated_characters
    assert not get_default_store().directory.exists()


def test_unwritable_store_produces_note(get_font_path, tmp_path):
    (tmp_path / "data").touch()
    store = RecordStore(tmp_path / "data/records")
    written = complete_from_source(tmp_path / "a.ttf", get_font_path("truetype.ttf"), CHARSET, store=store)
    assert "could not be copied" in written.notes[0]
    assert set(open_input(written.path).generated_characters) == set(CHARSET)


def test_font_similar_to_earlier_output_is_not_classified_as_generated(get_font_path, tmp_path):
    complete_from_source(tmp_path / "a.ttf", get_font_path("truetype.ttf"), CHARSET, source="hei")
    # The offset from the generated glyphs is 0.001 em, which is far below the error of any trained style.
    assert not open_input(
        save_font(create_designer_ufo(CHARSET, offset_y=1), tmp_path / "original.ufo")
    ).generated_characters
