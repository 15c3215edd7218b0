"""A font built from images, or without an input, is usable on its own."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
import uharfbuzz as hb
from PIL import Image

from glyphfill.charsets import LATIN, PUNCTUATION
from glyphfill.raster.canvas import CANVAS_SIZE, EM_SQUARE, Placement
from glyphfill.raster.rasterizer import Rasterizer
from glyphfill.samples import create_glyph_set_from_images, open_input
from glyphfill.sources.library import bundled
from tests.core.font_fixtures import (
    FONT_FACTORIES,
    REQUESTED_CHARACTERS,
    SAMPLE_CHARACTERS,
    complete_from_source,
    compute_overlap,
    shape_text,
)
from tests.resources import passes_sanitizer


@pytest.fixture(scope="module")
def images():
    placement = Placement(1000, 1000 / CANVAS_SIZE, 0, 880, 1000)
    return create_glyph_set_from_images(
        "Hand", {c: bundled("hei").rasterizer.render_glyph(c, placement, 400) for c in SAMPLE_CHARACTERS + "A。"}
    )


@pytest.mark.parametrize("suffix", [".ttf", ".otf", ".woff2", ".ufo"])
@pytest.mark.parametrize("from_images", [True, False])
def test_new_font_has_spaces_latin_and_punctuation(images, tmp_path, suffix, from_images):
    written = complete_from_source(tmp_path / f"My Hand{suffix}", images if from_images else None)
    if suffix != ".ufo":
        assert passes_sanitizer(written.path)
    output_glyph_set = open_input(written.path)
    assert (output_glyph_set.name, output_glyph_set.is_handwritten) == ("My Hand", from_images)
    assert set(output_glyph_set.characters) == set(images.characters if from_images else "")
    assert (
        set(output_glyph_set.characters + output_glyph_set.generated_characters)
        == set(written.characters)
        >= set(LATIN + PUNCTUATION + REQUESTED_CHARACTERS)
    )
    assert [position[2] for glyph, position in shape_text(output_glyph_set.origin.sfnt, " \u3000") if glyph] == [
        280,
        1000,
    ]


def test_images_are_traced_at_native_resolution(images, tmp_path):
    rasterizer = Rasterizer(complete_from_source(tmp_path / "a.ttf", images).sfnt)
    for character, image in images.origin.images.items():
        assert (
            compute_overlap(rasterizer.render_glyph(character, EM_SQUARE, 512), image.render_glyph(EM_SQUARE, 512))
            > 0.97
        )


@pytest.mark.parametrize("suffix", [".ttf", ".otf"])
def test_vertical_text_uses_vertical_punctuation_forms(images, tmp_path, suffix):
    sfnt = complete_from_source(tmp_path / f"a{suffix}", images).sfnt
    font, shaped_glyphs = hb.Font(hb.Face(sfnt)), shape_text(sfnt, "永春。（", "ttb")
    assert {position for _, position in shaped_glyphs} == {(-500, -880, 0, -1000)}
    full_stop, bracket = (font.get_glyph_extents(glyph) for glyph, _ in shaped_glyphs[2:])
    assert full_stop.x_bearing > 500
    assert full_stop.y_bearing + full_stop.height > 380
    # An opening bracket is horizontal, in the lower half of its em box.
    assert bracket.width > -2 * bracket.height
    assert bracket.y_bearing < 380
    assert font.get_glyph_extents(0).width > 0


def test_chromium_renders_each_format(images, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is absent")
    fonts = [complete_from_source(tmp_path / f"a.{suffix}", images) for suffix in ("ttf", "otf", "woff2")]
    (tmp_path / "preview.otf").write_bytes(complete_from_source(tmp_path / "a.ufo", images).sfnt)
    names = [font.path.name for font in fonts] + ["preview.otf"]
    page = "".join(
        f"<style>@font-face {{font-family: f{i}; src: url({name}); font-display: block}}</style>"
        f'<svg width=128 height=128 style="position: absolute; left: {i * CANVAS_SIZE}px; top: 0">'
        f'<text x=8 y=106.56 font-size=112 font-family="f{i}">春</text></svg>'
        for i, name in enumerate(names)
    )
    (tmp_path / "page.html").write_text(f"<meta charset=utf-8>{page}", "utf-8")
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    path_flags = [f"--user-data-dir={tmp_path / 'profile'}", f"--screenshot={tmp_path / 'page.png'}"]
    subprocess.run([chromium, *flags.split(), *path_flags, (tmp_path / "page.html").as_uri()], check=True, timeout=180)
    screenshot = 255 - np.asarray(Image.open(tmp_path / "page.png").convert("L"))
    expected = Rasterizer(fonts[0].sfnt).render_glyph("春", EM_SQUARE)
    for index in range(len(names)):
        assert (
            compute_overlap(screenshot[:CANVAS_SIZE, index * CANVAS_SIZE : (index + 1) * CANVAS_SIZE], expected) > 0.7
        )


def find_fontbakery_failures(font_path, report_path):
    """Return the IDs of the failed checks."""
    report_path.unlink(missing_ok=True)
    command = ["fontbakery", "check-opentype", "--skip-network", "--quiet", "--json", report_path, font_path]
    # The exit status is 1 if a check fails.
    result = subprocess.run(command, check=False, capture_output=True, text=True, timeout=180)
    assert report_path.exists(), result.stdout + result.stderr
    checks = [check for section in json.loads(report_path.read_text())["sections"] for check in section["checks"]]
    assert len(checks) > 20
    return {check["key"][1] for check in checks if check["result"] in ("FAIL", "FATAL", "ERROR")}


@pytest.mark.skipif(not shutil.which("fontbakery"), reason="fontbakery is not on PATH")
@pytest.mark.parametrize("input_name", ["images", *FONT_FACTORIES])
def test_output_has_no_new_fontbakery_failure(get_font_path, images, tmp_path, input_name):
    font_input, report_path = images if input_name == "images" else get_font_path(input_name), tmp_path / "report.json"
    failures = set()
    for suffix in (".ttf", ".otf"):
        failures |= find_fontbakery_failures(
            complete_from_source(tmp_path / f"new{suffix}", font_input).path, report_path
        )
    if failures and input_name.endswith((".ttf", ".otf")):
        failures -= find_fontbakery_failures(font_input, report_path)
    assert not failures
