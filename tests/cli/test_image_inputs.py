"""Directories of images, from the command line to the font."""

import os

import numpy as np
import pytest
from click.testing import CliRunner
from fontTools.ttLib import TTFont
from PIL import Image

from glyphfill.errors import InputError
from glyphfill.raster.canvas import EM_SQUARE
from glyphfill.sources.library import bundled
from glyphfill_cli.inputs import load_glyph_set
from glyphfill_cli.main import glyphfill
from tests.service.server_process import ServerProcess
from tests.service.toy_styles import publish_toy_style


def save_photo(path, character):
    """Save an image of `character` with the pixel size and file size of a photo of a page."""
    coverage = bundled("hei").rasterizer.render_glyph(character, EM_SQUARE, 700)
    noise = np.random.default_rng(0).integers(0, 20, coverage.shape, np.uint8)
    Image.fromarray(np.maximum(~coverage, 20) - noise).save(path, "JPEG", quality=90)


@pytest.mark.parametrize("characters", ["ABg", "あいうえおかきくけこ"])
def test_large_non_hanzi_images_are_not_sheet_photos(tmp_path, characters):
    for character in characters:
        save_photo(tmp_path / f"{character}.jpg", character)
    assert load_glyph_set([tmp_path]).characters == characters


def test_large_images_with_gbk_names_raise_encoding_error(tmp_path):
    for character in "永东学":
        save_photo(tmp_path / os.fsdecode(f"{character}.jpg".encode("gbk")), character)
    with pytest.raises(InputError, match="another encoding"):
        load_glyph_set([tmp_path])


def test_build_names_glyph_that_differs_from_its_image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "user"))
    publish_toy_style(tmp_path / "styles", "plain")
    (tmp_path / "list.txt").write_text("永", "utf-8")
    (tmp_path / "images").mkdir()
    save_photo(tmp_path / "images/Font+人.jpg", "人")
    (tmp_path / "images/4E00.svg").write_text('<svg viewBox="0 0 9 9"><path d="M1 4H8" stroke="red"/></svg>')
    Image.fromarray(np.random.default_rng(0).integers(0, 2, (400, 400), bool)).save(tmp_path / "images/二.png")
    command_line = "build --style plain --into images --charset list.txt --no-proof -o out.ttf"
    with ServerProcess(tmp_path / "styles") as server:
        output = (
            CliRunner()
            .invoke(glyphfill, [*command_line.split(), "--server", server.address], catch_exceptions=False)
            .output
        )
    assert "The traced outlines of 二 differ from their images" in output
    font = TTFont("out.ttf")
    assert [font["glyf"][font.getBestCmap()[ord(character)]].numberOfContours for character in "人一"] == [1, 1]
