"""Validation at planning time, and the handling of large or unusual fonts."""

import io
import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
import ufo2ft
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables._g_l_y_f import Glyph

from glyphfill.charsets import get_gb2312_level_1, get_gb18030_2000
from glyphfill.errors import InputError
from glyphfill.fonts import GlyphCompiler, plan_font
from glyphfill.fonts.names import derive_family_name
from glyphfill.fonts.sfnt.cmap import compute_code_pages
from glyphfill.opentype.outline import CurveType
from glyphfill.raster.canvas import EM_SQUARE
from glyphfill.samples import open_input
from glyphfill.tracing import Outline
from tests.core.font_fixtures import (
    REQUESTED_CHARACTERS,
    SAMPLE_CHARACTERS,
    complete_from_source,
    create_designer_ufo,
    save_font,
)
from tests.resources import passes_sanitizer

TRIANGLE = Outline(np.array([[0, 0], [9, 9], [9, 0]], np.int32), np.ones(3, bool), np.array([2], np.int32), 1000)


def test_missing_characters_exclude_input_characters(get_font_path, tmp_path):
    plan = plan_font(tmp_path / "a.TTF", open_input(get_font_path("truetype.ttf")), "永春A天春")
    assert plan.missing_characters == "春天"
    assert pickle.loads(pickle.dumps(plan.compiler)) == plan.compiler


def test_glyph_count_over_limit_is_rejected(get_font_path, tmp_path):
    glyph_set = open_input(get_font_path("truetype.ttf"))
    max_charset = "".join(map(chr, range(0x20000, 0x20000 + 65_535 - glyph_set.origin.glyph_count)))
    assert plan_font(tmp_path / "a.ttf", glyph_set, max_charset).missing_characters == max_charset
    with pytest.raises(InputError, match="65,536 glyphs"):
        plan_font(tmp_path / "a.ttf", glyph_set, max_charset + "春")


def test_unwritable_or_protected_output_is_rejected(get_font_path, tmp_path):
    (tmp_path / "file").touch()
    glyph_set = open_input(get_font_path("truetype.ttf"))
    for output, message in (
        (tmp_path / "a.png", r"\.ttf, \.otf, \.woff2, \.ufo"),
        (tmp_path / "file" / "a.ttf", "cannot be written"),
        (get_font_path("source.ufo"), "may hold your work"),
        (get_font_path("truetype.ttf"), "would overwrite the input"),
    ):
        with pytest.raises(InputError, match=message):
            plan_font(output, glyph_set, REQUESTED_CHARACTERS)


def test_interrupted_write_preserves_previous_output(tmp_path):
    def generate_until_interrupt():
        yield plan.compiler.compile_glyph("春", TRIANGLE)
        raise KeyboardInterrupt

    (output := tmp_path / "a.ttf").write_bytes(b"earlier")
    plan = plan_font(output, None, REQUESTED_CHARACTERS, force=True)
    with pytest.raises(KeyboardInterrupt):
        plan.write_font(generate_until_interrupt(), EM_SQUARE)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]


def test_character_without_glyph_is_omitted(get_font_path, tmp_path):
    written = complete_from_source(tmp_path / "a.ttf", get_font_path("truetype.ttf"), "春😀")
    assert written.generated == "春"
    assert ord("😀") not in TTFont(written.path).getBestCmap()


def test_sparse_code_points_overflow_neither_cmap_nor_post(get_font_path, tmp_path):
    sparse_charset = "".join(map(chr, [*range(0x3400, 0xA000, 2), *range(0x20000, 0x20000 + 19_000)]))
    plan = plan_font(tmp_path / "a.ttf", open_input(get_font_path("truetype.ttf")), sparse_charset)
    glyph = plan.compiler.compile_glyph("春", TRIANGLE)
    written = plan.write_font((replace(glyph, character=c) for c in reversed(plan.missing_characters)), EM_SQUARE)
    font = TTFont(written.path)
    assert font["post"].formatType == 3
    assert font["cmap"].getcmap(3, 10).cmap.keys() >= set(map(ord, sparse_charset))
    assert font["cmap"].getcmap(3, 1).cmap.keys() >= set(
        map(ord, {*sparse_charset} & {*get_gb2312_level_1()} | {*SAMPLE_CHARACTERS})
    )
    glyph_ids = [font.getGlyphID(font.getBestCmap()[ord(c)]) for c in plan.missing_characters[::500]]
    assert glyph_ids == sorted(glyph_ids)
    assert passes_sanitizer(written.path)


def test_code_pages_and_unicode_ranges_match_cmap(get_font_path, tmp_path):
    os2 = TTFont(complete_from_source(tmp_path / "a.ttf", get_font_path("truetype.ttf"), "春𠂇").path)["OS/2"]
    assert 18 in os2.getCodePageRanges()
    assert os2.getUnicodeRanges() >= {0, 57, 59}
    assert compute_code_pages(set(map(ord, get_gb2312_level_1()))) == {18}
    assert compute_code_pages(set(map(ord, get_gb18030_2000()))) == {18, 20}
    assert compute_code_pages(set(map(ord, "國語書"))) == {20}
    assert compute_code_pages(set(map(ord, "あのんアンー日本"))) == {17}


def test_os2_version_0_is_upgraded_for_code_pages(get_font_path, tmp_path):
    font = TTFont(get_font_path("truetype.ttf"))
    font["OS/2"].version = 0
    written = complete_from_source(tmp_path / "b.ttf", save_font(font, tmp_path / "a.ttf"))
    assert 18 in TTFont(written.path)["OS/2"].getCodePageRanges()


def test_family_is_renamed_in_every_language(tmp_path):
    ufo = create_designer_ufo()
    ufo.info.styleName = "Light"
    ufo.info.openTypeNameRecords = [
        {"nameID": 1, "platformID": 3, "encodingID": 1, "languageID": 0x804, "string": "兰"}
    ]
    names = TTFont(
        complete_from_source(tmp_path / "b.otf", save_font(ufo2ft.compileOTF(ufo), tmp_path / "a.otf")).path
    )["name"]
    expected = ["Orchid Glyphfill Light", "Regular", "OrchidGlyphfill-Light", "Orchid Glyphfill", "Light"]
    assert [names.getDebugName(name_id) for name_id in (1, 2, 6, 16, 17)] == expected
    assert str(names.getName(16, 3, 1, 0x804)) == "兰 Glyphfill"
    assert derive_family_name("Orchid Glyphfill") == "Orchid Glyphfill 2"
    assert derive_family_name("兰\u3000亭\0") == "兰 亭 Glyphfill"
    assert derive_family_name("Orchid Glyphfill 9") == "Orchid Glyphfill 10"


@pytest.mark.parametrize("suffix", [".ttf", ".otf", ".ufo"])
def test_chinese_family_names_have_unique_postscript_names(get_font_path, tmp_path, suffix):
    fonts = [
        complete_from_source(tmp_path / f"{f}{suffix}", get_font_path("cff.otf"), family=f)
        for f in ("兰亭 <体>", "永和 <体>")
    ]
    assert open_input(fonts[0].path).name == "兰亭 <体>"
    if suffix != ".ufo":
        first, second = (TTFont(io.BytesIO(font.sfnt))["name"].getDebugName(6) for font in fonts)
        assert first.isascii()
        assert first != second
        assert passes_sanitizer(fonts[0].path)


@pytest.mark.parametrize("family", ["", " ", "a\nb", "x" * 64])
def test_invalid_family_name_is_rejected(tmp_path, family):
    with pytest.raises(InputError, match="not a family name"):
        plan_font(tmp_path / "a.ttf", None, REQUESTED_CHARACTERS, family=family)


def test_random_outline_round_trips_through_glyf_entry():
    rng = random.Random(1)
    for _ in range(200):
        deltas = [[rng.choice([0, 1, -1, 255, -255, 256, -256, 700]) for _ in "xy"] for _ in range(12)]
        on_curve = np.array([rng.random() < 0.5 for _ in deltas])
        outline = Outline(np.cumsum(deltas, 0, np.int32), on_curve, np.array([4, 11], np.int32), 1000)
        glyph = Glyph(GlyphCompiler(CurveType.QUADRATIC, 1000).compile_glyph("永", outline).data)
        glyph.expand(None)
        assert [list(point) for point in glyph.coordinates] == outline.points.tolist()
        assert (list(glyph.flags), glyph.endPtsOfContours) == (on_curve.tolist(), [4, 11])
