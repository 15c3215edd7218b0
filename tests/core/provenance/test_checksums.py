"""`is_unedited_output` accepts only what Glyphfill wrote, unchanged."""

import shutil

import pytest
import ufoLib2
from fontTools.ttLib import TTFont

from glyphfill.provenance.checksums import is_unedited_output
from tests.core.font_fixtures import complete_from_source, create_designer_ufo, save_font


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("outputs")
    source = save_font(create_designer_ufo(), directory / "source.ufo")
    for suffix in (".ttf", ".otf", ".woff2", ".ufo"):
        complete_from_source(directory / f"output{suffix}", source, "春")
    return directory


@pytest.fixture
def ufo_path(output_directory, tmp_path):
    return shutil.copytree(output_directory / "output.ufo", tmp_path / "copy.ufo")


@pytest.mark.parametrize("suffix", [".ttf", ".otf", ".woff2", ".ufo"])
def test_output_is_unedited_through_a_link_with_any_name(output_directory, tmp_path, suffix):
    (tmp_path / "link").symlink_to(output_directory / f"output{suffix}")
    assert is_unedited_output(tmp_path / "link")


SFNT_EDITS = {
    "sample": lambda font: font["glyf"]["uni6C38"].coordinates.translate((1, 0)),
    "advance": lambda font: font["hmtx"].metrics.update(A=(561, 0)),
    "name": lambda font: font["name"].setName("A foundry", 8, 3, 1, 0x409),
    "metrics": lambda font: setattr(font["hhea"], "lineGap", 8),
    "kerning": lambda font: font.reader.tables.pop("GPOS"),
}


@pytest.mark.parametrize("edit", SFNT_EDITS)
def test_any_sfnt_edit_is_detected(output_directory, tmp_path, edit):
    font = TTFont(output_directory / "output.ttf", recalcTimestamp=False)
    assert is_unedited_output(save_font(font, tmp_path / "copy.ttf"))
    SFNT_EDITS[edit](font)
    assert not is_unedited_output(save_font(font, tmp_path / "edited.ttf"))


@pytest.mark.parametrize("relative_path", ["glyphs/A_.glif", "kerning.plist", "features.fea", "data/notes.txt"])
def test_any_ufo_edit_is_detected(ufo_path, relative_path):
    with (ufo_path / relative_path).open("a") as file:
        file.write("\n")
    assert not is_unedited_output(ufo_path)


def test_added_ufo_layer_is_detected(ufo_path):
    ufo = ufoLib2.Font.open(ufo_path)
    ufo.newLayer("sketches").newGlyph("A")
    ufo.save()
    assert not is_unedited_output(ufo_path)


def test_file_manager_entries_are_not_edits(ufo_path):
    (ufo_path / "glyphs/.DS_Store").touch()
    (ufo_path / ".glyphfill-staging").mkdir()
    (ufo_path / ".glyphfill-staging/output").touch()
    assert is_unedited_output(ufo_path)


def test_other_paths_are_rejected(output_directory, tmp_path):
    (tmp_path / "truncated.ttf").write_bytes((output_directory / "output.ttf").read_bytes()[:-100])
    (tmp_path / "empty.ttf").touch()
    paths = [output_directory / "source.ufo", tmp_path, tmp_path / "absent.ttf", *tmp_path.glob("*.ttf")]
    assert not any(map(is_unedited_output, paths))
