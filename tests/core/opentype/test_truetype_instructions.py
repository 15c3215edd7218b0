import io

import numpy as np
import pytest
import uharfbuzz as hb
from fontTools.ttLib import TTFont
from fontTools.ttLib.scaleUpem import scale_upem

from glyphfill.raster.rasterizer import Rasterizer
from glyphfill.samples import open_input, read_source_sfnt
from tests.core.font_fixtures import (
    SAMPLE_CHARACTERS,
    complete_from_source,
    compute_overlap,
    render_character,
    save_font,
)
from tests.core.input_fixtures import displace_contours
from tests.resources import passes_sanitizer, require_system_font


def set_family_name(font, name):
    font["name"].names = []
    font["name"].setName(name, 1, 3, 1, 0x409)


@pytest.mark.parametrize("units_per_em", [1000, 2048])
@pytest.mark.parametrize("family", ["DFKai-SB", "Unknown to FreeType"])
def test_samples_are_read_with_the_instructions_applied(truetype_font, tmp_path, family, units_per_em):
    scale_upem(truetype_font, units_per_em)
    expected = open_input(save_font(truetype_font, tmp_path / "plain.ttf"))
    font = TTFont(tmp_path / "plain.ttf")
    set_family_name(font, family)
    glyph_set = open_input(save_font(displace_contours(font), tmp_path / "tricky.ttf"))
    assert glyph_set.samples.placement == expected.samples.placement
    assert np.array_equal(glyph_set.samples.glyphs, expected.samples.glyphs)
    index = font.getGlyphID("uni6C38")
    assert glyph_set.origin.harfbuzz_font.get_glyph_v_origin(index) == expected.origin.harfbuzz_font.get_glyph_v_origin(
        index
    )


def test_one_displaced_glyph_of_a_listed_source_font_is_corrected(truetype_font, truetype_bytes, tmp_path):
    set_family_name(truetype_font, "MingLiU")
    displace_contours(truetype_font, "A")
    for subtable in truetype_font["cmap"].tables:
        subtable.cmap[ord("啊")] = "A"
    source = Rasterizer(read_source_sfnt(save_font(truetype_font, tmp_path / "tricky.ttf")))
    assert source.get_extent("啊") == Rasterizer(truetype_bytes).get_extent("A")


@pytest.mark.parametrize("suffix", ["ttf", "otf", "woff2", "ufo"])
def test_renamed_output_draws_correctly_without_instructions(truetype_font, tmp_path, suffix):
    expected = open_input(save_font(truetype_font, tmp_path / "plain.ttf"))
    set_family_name(truetype_font, "DFKai-SB")
    path = save_font(displace_contours(truetype_font), tmp_path / "tricky.ttf")
    written = complete_from_source(tmp_path / f"out.{suffix}", path, family="Renamed")
    glyph_set = open_input(written.path)
    assert not any("instructions" in note for note in glyph_set.notes)
    assert (
        min(
            compute_overlap(render_character(glyph_set, c), render_character(expected, c))
            for c in SAMPLE_CHARACTERS + "Α"
        )
        > 0.98
    )
    if suffix != "ufo":
        assert passes_sanitizer(written.path)


@pytest.mark.parametrize("family", ["Kai", "MingLiU"])
def test_ordinary_hints_are_kept(tmp_path, family):
    subset_input = hb.SubsetInput()
    subset_input.unicode_set.update(hb.Set(map(ord, SAMPLE_CHARACTERS)))
    face = hb.Face(hb.Blob.from_file_path(require_system_font("truetype/arphic-gkai00mp/gkai00mp.ttf")))
    font = TTFont(io.BytesIO(subset_input.subset(face).blob.data))
    set_family_name(font, family)
    path = save_font(font, tmp_path / "hinted.ttf")
    reader = TTFont(io.BytesIO(open_input(path).origin.sfnt)).reader
    assert all(reader[tag] == font.reader[tag] for tag in ("glyf", "fpgm", "prep", "cvt "))
