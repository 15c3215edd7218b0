"""Fonts with a format 1 record, written on 64-bit CPython 3.11."""

import builtins
import shutil
from pathlib import Path

import pytest
import ufoLib2
from fontTools.ttLib import TTFont

from glyphfill.opentype.table_tags import RECORD_TABLE_TAG
from glyphfill.provenance.checksums import is_unedited_output
from glyphfill.provenance.store import get_default_store
from glyphfill.samples import open_input
from tests.core.font_editing import convert_font, find_glyph, move_points
from tests.core.font_fixtures import complete_from_source, draw_character, save_font

DATA_DIRECTORY = Path(__file__).parent / "data"
GENERATED = set("天地玄黄宇宙洪荒日月盈昃辰宿列张寒来暑往")


@pytest.fixture(autouse=True)
def empty_record_store(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(scope="module")
def ufo_path(tmp_path_factory):
    directory = tmp_path_factory.mktemp("released")
    shutil.unpack_archive(DATA_DIRECTORY / "round1-ufo.zip", directory)
    return next(directory.rglob("metainfo.plist")).parent


@pytest.fixture(params=["round1.ttf", "round1.otf", "round1.ufo"])
def font_path(request, ufo_path):
    return ufo_path if request.param.endswith(".ufo") else DATA_DIRECTORY / request.param


def test_generated_glyphs_are_identified_with_a_different_builtin_hash(font_path, monkeypatch):
    builtin_hash = hash
    monkeypatch.setattr(builtins, "hash", lambda value: builtin_hash(value) ^ 0x5555)
    glyph_set = open_input(font_path)
    assert set(glyph_set.generated_characters) == GENERATED
    assert (len(glyph_set.sample_characters), glyph_set.uncertain_characters, glyph_set.redrawn_characters) == (
        100,
        "",
        "",
    )


@pytest.mark.parametrize("edited", [{"天"}, GENERATED], ids=["one", "all"])
def test_one_unit_edits_are_kept(font_path, tmp_path, edited):
    glyph_set = open_input(move_points(font_path, edited, tmp_path / f"edited{font_path.suffix}"))
    assert (set(glyph_set.uncertain_characters), set(glyph_set.generated_characters)) == (edited, GENERATED - edited)


def test_upgrade_to_format_2_preserves_edits(ufo_path, tmp_path):
    ufo = ufoLib2.Font.open(move_points(ufo_path, "天", tmp_path / "edited.ufo"))
    find_glyph(ufo, "地").width += 1
    find_glyph(ufo, "玄").clearContours()
    draw_character("玄", find_glyph(ufo, "玄").getPen())
    ufo.save()
    glyph_set = open_input(complete_from_source(tmp_path / "round2.ttf", tmp_path / "edited.ufo", "").path)
    assert (set(glyph_set.generated_characters), glyph_set.uncertain_characters, glyph_set.redrawn_characters) == (
        GENERATED - set("天地玄"),
        "天",
        "玄",
    )
    assert len(glyph_set.sample_characters) == 102


def test_stored_record_is_used_and_converted_glyphs_are_kept(tmp_path):
    font = TTFont(DATA_DIRECTORY / "round1.ttf")
    get_default_store().add_record(font.reader[RECORD_TABLE_TAG])
    del font[RECORD_TABLE_TAG]
    assert set(open_input(save_font(font, tmp_path / "stripped.ttf")).generated_characters) == GENERATED
    # Format 1 has no outlines, so a conversion cannot be distinguished from an edit.
    glyph_set = open_input(convert_font(DATA_DIRECTORY / "round1.ttf", tmp_path / "converted.otf"))
    assert (set(glyph_set.uncertain_characters), len(glyph_set.sample_characters)) == (GENERATED, 100)


def test_format_1_font_is_not_known_to_be_unedited(font_path):
    assert not is_unedited_output(font_path)
