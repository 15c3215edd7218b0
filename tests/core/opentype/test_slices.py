import io

import numpy as np
import pytest
import ufo2ft
import uharfbuzz as hb
from fontTools.ttLib import TTCollection, TTFont
from PIL import Image

from glyphfill.errors import InputError
from glyphfill.opentype.faces import read_face
from glyphfill.opentype.slices import list_font_files
from glyphfill.raster.rasterizer import Rasterizer
from glyphfill.samples import open_input, read_source_sfnt
from tests.core.font_fixtures import (
    FONT_FACTORIES,
    REQUESTED_CHARACTERS,
    SAMPLE_CHARACTERS,
    complete_from_source,
    create_designer_ufo,
    render_character,
    save_font,
)
from tests.core.input_fixtures import write_slices
from tests.resources import passes_sanitizer, require_system_font


def compile_font(font):
    return save_font(font, io.BytesIO()).getvalue()


def shape_text(font, text, direction="ltr", language="en", **features):
    """Each glyph's extents and position, which do not depend on its index."""
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.direction, buffer.language = direction, language
    buffer.guess_segment_properties()
    hb.shape(font, buffer, features)
    glyphs = zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
    return [(font.get_glyph_extents(info.codepoint), position.position) for info, position in glyphs]


@pytest.mark.parametrize("name", ["truetype.ttf", "cff.otf", "cid.otf", "variable.ttf"])
def test_merged_slices_equal_original_font(tmp_path, name):
    path = save_font(FONT_FACTORIES[name](), tmp_path / name)
    write_slices(path.read_bytes(), tmp_path / "files")
    glyph_set, expected = open_input(tmp_path / "files"), open_input(path)
    assert (glyph_set.name, glyph_set.characters) == (expected.name, expected.characters)
    assert all(
        np.array_equal(render_character(glyph_set, c), render_character(expected, c)) for c in expected.characters
    )
    for direction in ("ltr", "ttb"):
        actual_glyphs, expected_glyphs = (
            shape_text(candidate.origin.harfbuzz_font, "AVfi" + SAMPLE_CHARACTERS, direction, ss01=True)
            for candidate in (glyph_set, expected)
        )
        assert actual_glyphs == expected_glyphs
    for suffix in ("ttf", "otf", "woff2", "ufo"):
        output = complete_from_source(tmp_path / f"out.{suffix}", glyph_set, REQUESTED_CHARACTERS[0]).path
        assert open_input(output).characters == expected.characters
        assert suffix == "ufo" or passes_sanitizer(output)


def test_merged_font_keeps_instructions_and_has_no_duplicate_glyphs(tmp_path):
    paths = write_slices(
        compile_font(FONT_FACTORIES["truetype.ttf"]()),
        tmp_path,
        ("AVfiΑ " + SAMPLE_CHARACTERS[:2], SAMPLE_CHARACTERS, "V春"),
    )
    paths += write_slices(compile_font(FONT_FACTORIES["truetype.ttf"]()), tmp_path / "copy", [SAMPLE_CHARACTERS])
    font = TTFont(io.BytesIO(open_input(paths).origin.sfnt))
    assert font["maxp"].numGlyphs == len(create_designer_ufo()) + 1
    assert font["glyf"][font.getBestCmap()[ord("A")]].program.getBytecode()


def test_instructions_of_every_slice_are_preserved(tmp_path):
    paths = write_slices(compile_font(FONT_FACTORIES["truetype.ttf"]()), tmp_path, ("Vfi" + SAMPLE_CHARACTERS, "A"))
    font = TTFont(io.BytesIO(open_input(paths).origin.sfnt))
    assert font["glyf"][font.getBestCmap()[ord("A")]].program.getBytecode()


def test_features_of_one_slice_apply_in_the_languages_of_another(tmp_path):
    paths = []
    for text, features in (
        ("永", "languagesystem hani ZHS; feature locl { sub uni6C38 by uni6C38.alt; } locl;"),
        ("和九", "languagesystem DFLT dflt; feature ccmp { sub uni548C by uni4E5D; } ccmp;"),
    ):
        ufo = create_designer_ufo()
        ufo.features.text = features
        paths += write_slices(compile_font(ufo2ft.compileTTF(ufo)), tmp_path / text, [text])
    font = open_input(paths).origin.harfbuzz_font
    assert shape_text(font, "和", language="zh-cn") == shape_text(font, "九")
    assert shape_text(font, "永", language="zh-cn") != shape_text(font, "永")


def test_merging_preserves_cjk_features(tmp_path):
    content = require_system_font("opentype/noto/NotoSansCJK-Regular.ttc").read_bytes()
    paths = write_slices(content, tmp_path, ("直「", "骨，", "AV"), face_index=2)
    merged, original = hb.Font(hb.Face(read_face(paths).sfnt)), hb.Font(hb.Face(content, 2))
    for options in ({"language": "zh-cn", "halt": True}, {"language": "ja"}, {"direction": "ttb"}):
        assert shape_text(merged, "直「骨，AV", **options) == shape_text(original, "直「骨，AV", **options)


def test_paths_directory_and_package_are_the_same_input(truetype_bytes, tmp_path):
    paths = write_slices(truetype_bytes, tmp_path / "files")
    write_slices(truetype_bytes, tmp_path / "files", flavor="woff")
    Image.new("L", (8, 8)).save(tmp_path / "files/preview.png")
    (tmp_path / "files/._slice-0.woff2").write_bytes(b"resource fork")
    (tmp_path / "package.json").write_text("{}")
    for input_paths in (paths, tmp_path / "files", tmp_path):
        glyph_set = open_input(input_paths)
        assert set(glyph_set.samples.characters) == set(SAMPLE_CHARACTERS)
        assert glyph_set.notes == ("Merged 4 slices of one font.",)


def test_slices_are_accepted_as_source(truetype_font, tmp_path):
    for subtable in truetype_font["cmap"].tables:
        subtable.cmap[ord("啊")] = "uni6C38"
    write_slices(compile_font(truetype_font), tmp_path, ("啊", "和"))
    assert all(map(Rasterizer(read_source_sfnt(tmp_path)).get_extent, "啊和"))


@pytest.mark.parametrize(
    ("attribute", "value"), [("familyName", "Lotus"), ("styleName", "Bold"), ("openTypeOS2WeightClass", 700)]
)
def test_slices_of_different_fonts_or_weights_are_rejected(truetype_bytes, tmp_path, attribute, value):
    ufo = create_designer_ufo()
    setattr(ufo.info, attribute, value)
    other = save_font(ufo2ft.compileTTF(ufo), tmp_path / "other.ttf")
    with pytest.raises(InputError, match=rf"2 different fonts or weights: slice-0.* other.ttf is .*{value}"):
        open_input([*write_slices(truetype_bytes, tmp_path), other])


def test_equally_named_fonts_with_different_outlines_are_rejected(truetype_font, truetype_bytes, tmp_path):
    truetype_font["glyf"]["uni6C38"].coordinates[3] = (500, 500)
    save_font(truetype_font, tmp_path / "edited.ttf")
    write_slices(truetype_bytes, tmp_path)
    with pytest.raises(InputError, match=r"different outlines for U\+6C38"):
        open_input(tmp_path)


def test_invalid_slice_is_named(truetype_font, truetype_bytes, tmp_path):
    paths = write_slices(truetype_bytes, tmp_path)
    collection = TTCollection()
    collection.fonts = [truetype_font]
    with pytest.raises(InputError, match=r"a\.ttc is a font collection"):
        open_input([*paths, save_font(collection, tmp_path / "a.ttc")])
    with pytest.raises(InputError, match=r"a\.ufo is not a font file"):
        open_input([*paths, save_font(create_designer_ufo(), tmp_path / "a.ufo")])
    paths[2].write_bytes(paths[2].read_bytes()[:200])
    with pytest.raises(InputError, match=r"slice-2\.woff2 is damaged"):
        open_input(paths)


def test_image_directory_with_outputs_in_it_is_not_a_font(truetype_font, tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "page.jpg")
    for name in ("round1.ttf", "round2.ttf", "round2.woff2"):
        save_font(truetype_font, tmp_path / name)
    assert list_font_files(tmp_path) == []
