"""An edited glyph is always kept, and a glyph that was only converted is regenerated."""

import shutil

import pytest
import ufo2ft
import ufoLib2
from fontTools.misc.bezierTools import splitCubicAtT
from fontTools.ttLib import TTFont

from glyphfill.opentype.table_tags import RECORD_TABLE_TAG
from glyphfill.provenance.store import get_default_store
from glyphfill.samples import open_input
from glyphfill.samples.fonts import loading
from tests.core.font_editing import convert_font, find_glyph, import_font, move_points
from tests.core.font_fixtures import (
    SAMPLE_CHARACTERS,
    complete_from_source,
    create_designer_ufo,
    draw_character,
    save_font,
)

GENERATED = "一天地玄黄宇宙洪荒盈昃辰宿列张寒来暑往說"


@pytest.fixture(scope="module")
def round1(tmp_path_factory):
    """The output paths by suffix. All three records are stored, and describe the same shapes."""
    directory = tmp_path_factory.mktemp("round1")
    glyph_set = open_input(save_font(create_designer_ufo(), directory / "source.ufo"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(directory / "data"))
        return {
            s: complete_from_source(directory / f"round1{s}", glyph_set, GENERATED).path
            for s in (".ttf", ".otf", ".ufo")
        }


@pytest.fixture(autouse=True)
def record_store(round1, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(shutil.copytree(round1[".ttf"].parent / "data", tmp_path / "data")))


@pytest.mark.parametrize("suffix", [".ttf", ".otf", ".ufo"])
@pytest.mark.parametrize(("edited", "on_curve"), [("天", False), (GENERATED, True), (GENERATED, False)])
def test_one_unit_edits_are_kept(round1, tmp_path, suffix, edited, on_curve):
    glyph_set = open_input(move_points(round1[suffix], edited, tmp_path / f"edited{suffix}", on_curve=on_curve))
    assert set(glyph_set.generated_characters) == set(GENERATED) - set(edited)
    assert "".join(sorted(edited)) in glyph_set.notes[-1]
    assert set(glyph_set.sample_characters) == set(SAMPLE_CHARACTERS)


def test_edit_of_the_only_generated_glyph_is_kept(tmp_path):
    path = complete_from_source(
        tmp_path / "a.ufo", save_font(create_designer_ufo(), tmp_path / "source.ufo"), "春"
    ).path
    glyph_set = open_input(move_points(path, "春", tmp_path / "b.ufo"))
    assert (glyph_set.generated_characters, glyph_set.uncertain_characters) == ("", "春")


@pytest.mark.parametrize(
    ("suffix", "output_name", "options"),
    [
        (".ttf", "elevated.otf", {"merge_curves": False}),
        (".ttf", "merged.otf", {}),
        (".ttf", "round_trip.ttf", {}),
        (".otf", "quadratic.ttf", {}),
        (".otf", "scaled.ttf", {"scale": 2.048}),
        (".otf", "quadratic.ufo", {}),
    ],
)
def test_edits_are_detected_after_conversion(round1, tmp_path, suffix, output_name, options):
    converted = convert_font(round1[suffix], tmp_path / output_name, **options)
    assert set(open_input(converted).generated_characters) == set(GENERATED)
    for index, (edited, distance, on_curve) in enumerate(
        [("天", 1, True), (GENERATED, -1, True), (GENERATED, 2, False)]
    ):
        path = move_points(converted, edited, tmp_path / f"{index}{converted.suffix}", distance, on_curve)
        assert set(open_input(path).generated_characters) == set(GENERATED) - set(edited)


def test_unknown_converter_is_tolerated(round1, tmp_path):
    ufo = import_font(round1[".otf"])
    # Splitting each curve in two is none of the known conversions.
    for contour in (contour for glyph in ufo for contour in glyph):
        for index in reversed([i for i, point in enumerate(contour) if point.type == "curve" and i >= 3]):
            first, second = splitCubicAtT(*((p.x, p.y) for p in contour[index - 3 : index + 1]), 0.3)
            inserted = zip((*first[1:], *second[1:3]), (None, None, "curve", None, None), strict=True)
            contour.points[index - 2 : index] = [ufoLib2.objects.Point(*xy, type=kind) for xy, kind in inserted]
    path = save_font(ufo, tmp_path / "split.ufo")
    assert set(open_input(path).generated_characters) == set(GENERATED)
    assert open_input(move_points(path, "一天", tmp_path / "edited.ufo", distance=8)).uncertain_characters == "一天"


@pytest.mark.parametrize("attribute", ["width", "height"])
def test_advance_changed_by_one_unit_is_an_edit(round1, tmp_path, attribute):
    ufo = ufoLib2.Font.open(round1[".ufo"])
    glyph = find_glyph(ufo, "天")
    setattr(glyph, attribute, getattr(glyph, attribute) + 1)
    for path in (save_font(ufo, tmp_path / "a.ufo"), save_font(ufo2ft.compileTTF(ufo), tmp_path / "a.ttf")):
        glyph_set = open_input(path)
        assert set(glyph_set.generated_characters) == set(GENERATED) - {"天"}
        assert "天" in glyph_set.sample_characters


def test_glyph_copied_from_another_run_is_kept(round1, tmp_path):
    other = ufoLib2.Font.open(complete_from_source(tmp_path / "kai.ufo", round1[".ufo"], "", source="kai").path)
    ufo = ufoLib2.Font.open(round1[".ufo"])
    find_glyph(ufo, "天").contours = find_glyph(other, "天").contours
    glyph_set = open_input(save_font(ufo, tmp_path / "mixed.ufo"))
    assert (glyph_set.uncertain_characters, glyph_set.redrawn_characters) == ("天", "")


@pytest.mark.parametrize(("max_embedded_bytes", "expected"), [(1 << 20, GENERATED), (0, "一")])
def test_conversion_needs_embedded_or_stored_outlines(round1, tmp_path, monkeypatch, max_embedded_bytes, expected):
    monkeypatch.setattr("glyphfill.fonts.saving._MAX_EMBEDDED_BYTES", max_embedded_bytes)
    original = complete_from_source(tmp_path / "a.otf", round1[".otf"], "", source="hei").path
    font = TTFont(convert_font(original, tmp_path / "b.ttf"))
    font[RECORD_TABLE_TAG] = TTFont(original)[RECORD_TABLE_TAG]
    path = save_font(font, tmp_path / "c.ttf")
    assert set(open_input(path).generated_characters) == set(GENERATED)
    shutil.rmtree(get_default_store().directory)
    glyph_set = open_input(path)
    assert set(glyph_set.generated_characters) == set(expected)
    assert set(glyph_set.uncertain_characters) == set(GENERATED) - set(expected)


def test_redrawn_glyphs_are_samples_despite_the_cap_in_every_round(round1, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "MAX_SAMPLES", len(SAMPLE_CHARACTERS) - 1)
    ufo = ufoLib2.Font.open(round1[".ufo"])
    find_glyph(ufo, "說").clearContours()
    draw_character("說", find_glyph(ufo, "說").getPen(), (1.2, 0, 0, 1.2, -100, -76))
    round2 = complete_from_source(tmp_path / "round2.ttf", save_font(ufo, tmp_path / "edited.ufo"), "").path
    round3 = complete_from_source(tmp_path / "round3.otf", round2, "").path
    for path in (tmp_path / "edited.ufo", round2, convert_font(round3, tmp_path / "exported.ttf")):
        samples = open_input(path).samples
        assert (samples.redrawn_characters, len(samples.characters)) == ("說", len(SAMPLE_CHARACTERS) - 1)


def test_regenerated_glyph_keeps_its_annotations(round1, tmp_path):
    ufo = ufoLib2.Font.open(round1[".ufo"])
    before = find_glyph(ufo, "天")
    before.note = "Check </glyph> & 捺"
    before.appendAnchor({"name": "top", "x": 500, "y": 880, "identifier": "a1"})
    before.appendGuideline({"x": 10, "y": 20, "angle": 45})
    before.lib |= {"public.objectLibs": {"a1": {"org.example": 1}}}
    find_glyph(ufo, "地").lib |= {"org.example": {"tags": [1, b"2"]}, "public.markColor": "0,0,1,1"}
    find_glyph(ufo, "玄").verticalOrigin = 777
    edited = ufoLib2.Font.open(save_font(ufo, tmp_path / "a.ufo"))
    result = ufoLib2.Font.open(complete_from_source(tmp_path / "b.ufo", tmp_path / "a.ufo", "", source="kai").path)
    for character in "天地玄黄":
        before, after = find_glyph(edited, character), find_glyph(result, character)
        assert after.contours != before.contours
        after.contours = before.contours
        assert after == before
    assert set(open_input(tmp_path / "b.ufo").generated_characters) == set(GENERATED)
