import pytest
from ufoLib2 import Font

from glyphfill.samples import open_input
from tests.core.font_fixtures import (
    SAMPLE_CHARACTERS,
    complete_from_source,
    compute_overlap,
    create_designer_ufo,
    render_character,
    save_font,
    shape_text,
)
from tests.resources import passes_sanitizer

NEW_NAMES = {f"uni{ord(c):04X}": c for c in SAMPLE_CHARACTERS} | {"uni6C38.alt": "永.异体", "A": "А большая", "V": "vé"}


@pytest.fixture(scope="module")
def ufo_path(tmp_path_factory):
    ufo = create_designer_ufo()
    for name, new_name in NEW_NAMES.items():
        ufo.renameGlyph(name, new_name)
    ufo["Alpha"].components[0].baseGlyph = "А большая"
    # The ASCII name of 永 is in use, and an empty glyph is to be replaced.
    ufo.newGlyph("uni6C38")
    ufo.newGlyph("春").unicodes = [ord("春")]
    ufo.newGlyph("草稿")
    ufo.lib["public.skipExportGlyphs"] = ["草稿"]
    ufo.groups["public.kern1.左"] = ["和"]
    ufo.kerning = {("public.kern1.左", "九"): -30, ("А большая", "vé"): -80}
    ufo.features.text = "# 永\nfeature ss01 { sub [\\永] by 永.异体; } ss01;"
    return save_font(ufo, tmp_path_factory.mktemp("names") / "names.ufo")


@pytest.mark.parametrize("suffix", ["ttf", "otf", "woff2"])
def test_non_ascii_glyph_names_compile_with_their_references(ufo_path, tmp_path, suffix):
    expected = open_input(ufo_path)
    written = complete_from_source(tmp_path / f"out.{suffix}", expected)
    actual = open_input(written.path)
    assert passes_sanitizer(written.path)
    assert (
        min(
            compute_overlap(render_character(actual, c), render_character(expected, c))
            for c in SAMPLE_CHARACTERS + "AVΑ"
        )
        > 0.97
    )
    assert "春" in actual.generated_characters
    assert [shape_text(written.sfnt, text)[0][1][2] for text in ("和九", "AV")] == [970, 480]
    assert shape_text(written.sfnt, "永", ss01=True) != shape_text(written.sfnt, "永")


def test_non_ascii_glyph_names_are_kept_in_a_ufo(ufo_path, tmp_path):
    original, ufo = Font.open(ufo_path), Font.open(complete_from_source(tmp_path / "out.ufo", ufo_path).path)
    assert all(ufo[name] == original[name] for name in NEW_NAMES.values())
    assert (ufo.kerning, ufo.groups) == (original.kerning, original.groups)
    assert ufo["春"].contours
