import io
import random
import shutil

import numpy as np
import pytest
import ufo2ft
from fontTools.ttLib import TTCollection, TTFont

from glyphfill.charsets import get_gb2312_level_1
from glyphfill.errors import InputError
from glyphfill.opentype import faces
from glyphfill.raster.canvas import CANVAS_SIZE, EM_PIXELS, compute_ink_boxes
from glyphfill.raster.rasterizer import Rasterizer
from glyphfill.samples import open_input, read_source_sfnt
from glyphfill.samples.glyph_set import MAX_SAMPLES
from glyphfill.sources.library import DATA_DIRECTORY
from tests.core.font_fixtures import (
    REQUESTED_CHARACTERS,
    SAMPLE_CHARACTERS,
    compute_overlap,
    create_cid_keyed_otf,
    create_designer_ufo,
    create_variable_font,
    draw_character,
    save_font,
)
from tests.resources import require_system_font


@pytest.fixture(scope="module")
def ttf_path(tmp_path_factory):
    return save_font(ufo2ft.compileTTF(create_designer_ufo()), tmp_path_factory.mktemp("fonts") / "orchid.ttf")


@pytest.mark.parametrize(
    "name", ["a.otf", "a.woff", "a.woff2", "a.ufo", "A.TTF", "A.UFO", "我的 字体/兰 亭.ttf", "no-suffix"]
)
def test_samples_do_not_depend_on_format_or_path(ttf_path, tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    if (suffix := path.suffix.lower()) == ".ufo":
        font = create_designer_ufo()
    elif suffix == ".otf":
        font = ufo2ft.compileOTF(create_designer_ufo())
    else:
        font = TTFont(ttf_path)
        font.flavor = suffix[1:] if "woff" in suffix else None
    glyph_set, expected = open_input(save_font(font, path)), open_input(ttf_path).samples
    assert glyph_set.name == "Orchid"
    assert set(glyph_set.characters) == set(SAMPLE_CHARACTERS + "AVfiΑ")
    assert set(glyph_set.samples.characters) == set(SAMPLE_CHARACTERS)
    assert (glyph_set.samples.characters, glyph_set.samples.placement) == (expected.characters, expected.placement)
    assert compute_overlap(glyph_set.samples.glyphs, expected.glyphs) > 0.98


def test_cid_keyed_cff_is_read(tmp_path):
    assert set(open_input(save_font(create_cid_keyed_otf(), tmp_path / "cid.otf")).samples.characters) == set(
        SAMPLE_CHARACTERS
    )


def test_samples_are_rendered_at_centred_placement(ttf_path):
    samples, rasterizer = open_input(ttf_path).samples, Rasterizer(ttf_path.read_bytes())
    assert samples.placement == rasterizer.compute_centred_placement(SAMPLE_CHARACTERS)
    assert np.array_equal(samples.glyphs[0], rasterizer.render_glyph(samples.characters[0], samples.placement))


def test_large_font_is_limited_to_most_common_hanzi():
    glyph_set = open_input(require_system_font("truetype/wqy/wqy-microhei.ttc"))
    assert len(glyph_set.characters) > 30_000
    assert len(glyph_set.sample_characters) == MAX_SAMPLES
    assert glyph_set.sample_characters.startswith(get_gb2312_level_1())


@pytest.mark.parametrize("units_per_em", [256, 1024, 2048])
def test_units_per_em_and_baseline_do_not_change_the_samples(ttf_path, tmp_path, units_per_em):
    font = ufo2ft.compileTTF(create_designer_ufo(units_per_em=units_per_em, offset_y=28 * 1000 / EM_PIXELS))
    samples = open_input(save_font(font, tmp_path / "a.ttf")).samples
    assert samples.placement.advance == units_per_em
    assert compute_overlap(samples.glyphs, open_input(ttf_path).samples.glyphs) > 0.93


def test_canvas_is_enlarged_only_to_avoid_clipping(tmp_path):
    narrow = open_input(save_font(create_designer_ufo(width_scale=0.7, slant=0.2), tmp_path / "narrow.ufo")).samples
    assert (narrow.placement.units_per_pixel, narrow.placement.advance) == (1000 / EM_PIXELS, 700)
    wide = open_input(save_font(create_designer_ufo(width_scale=1.5), tmp_path / "wide.ufo")).samples
    assert len(wide.characters) == len(SAMPLE_CHARACTERS)
    assert wide.placement.units_per_pixel > 1000 / EM_PIXELS
    boxes = compute_ink_boxes(wide.glyphs)
    assert CANVAS_SIZE - 12 < (boxes[:, 2] - boxes[:, 0]).max() <= CANVAS_SIZE


def test_outlier_glyph_does_not_enlarge_canvas(tmp_path):
    ufo = create_designer_ufo()
    ufo.newGlyph("huge").unicodes = [ord("大")]
    draw_character("大", ufo["huge"].getPen(), (3, 0, 0, 3, 0, 0))
    glyph_set = open_input(save_font(ufo, tmp_path / "a.ufo"))
    assert glyph_set.placement.units_per_pixel == 1000 / EM_PIXELS
    assert "大" in glyph_set.characters
    assert "大" not in glyph_set.samples.characters
    assert glyph_set.skipped_items[0].item == "大"


@pytest.fixture(scope="module")
def collection_path(ttf_path, tmp_path_factory):
    ufo = create_designer_ufo(width_scale=0.8)
    ufo.info.familyName = "Orchid Narrow"
    fonts = TTCollection()
    fonts.fonts = [TTFont(ttf_path), ufo2ft.compileTTF(ufo)]
    return save_font(fonts, tmp_path_factory.mktemp("fonts") / "orchid.ttc")


@pytest.mark.parametrize("face", [1, "1", "orchid narrow", "Orchid Narrow Regular", "OrchidNarrow-Regular"])
def test_face_is_selected_by_index_or_name(collection_path, face):
    assert open_input(collection_path, face=face).placement.advance == 800


@pytest.mark.parametrize("face", [None, 2, "Lotus"])
def test_missing_or_invalid_face_selection_lists_faces(collection_path, face):
    with pytest.raises(InputError, match=r'--face: 0 "Orchid.*", 1 "Orchid Narrow'):
        open_input(collection_path, face=face)


def test_first_face_is_default_when_hanzi_are_identical(ttf_path, tmp_path):
    fonts = TTCollection()
    fonts.fonts = [TTFont(ttf_path), TTFont(ttf_path)]
    assert "face 0 of 2" in open_input(save_font(fonts, tmp_path / "a.ttc")).notes[0]


@pytest.mark.parametrize("cff", [False, True])
def test_variable_font_defaults_to_regular_instance(tmp_path, cff):
    path = save_font(create_variable_font(cff), tmp_path / "variable.ttf")
    glyph_set = open_input(path)
    assert glyph_set.placement.advance == 800
    assert '"Regular" (wght=400)' in glyph_set.notes[0]
    assert open_input(path, instance="bold").placement.advance == 1100
    assert open_input(path, instance="wght=600").placement.advance == 1000
    for invalid_instance in ("Heavy", "wght=900", "wdth=100", "wght=nan"):
        with pytest.raises(InputError, match='"Thin", "Regular", "Bold"'):
            open_input(path, instance=invalid_instance)


def test_instance_keeps_declared_average_width(tmp_path):
    font = create_variable_font()
    font["OS/2"].xAvgCharWidth = 250
    instance = TTFont(io.BytesIO(open_input(save_font(font, tmp_path / "a.ttf")).origin.sfnt))
    assert instance["OS/2"].xAvgCharWidth == 250


def test_instance_of_static_font_is_rejected(ttf_path):
    with pytest.raises(InputError, match="not a variable font"):
        open_input(ttf_path, instance="Bold")


def test_blank_glyphs_count_as_missing(tmp_path):
    ufo = create_designer_ufo()
    ufo.newGlyph("blank").unicodes = [ord("春")]
    glyph_set = open_input(save_font(ufo2ft.compileTTF(ufo), tmp_path / "a.ttf"))
    assert "春" not in glyph_set.characters + glyph_set.samples.characters
    assert str(glyph_set.skipped_items[0]) == "春: an empty glyph, so counted as missing"


@pytest.mark.parametrize("is_copied", [False, True])
def test_placeholder_counts_as_missing(tmp_path, is_copied):
    ufo = create_designer_ufo()
    for characters in ("□" + REQUESTED_CHARACTERS) if is_copied else ["□" + REQUESTED_CHARACTERS]:
        glyph = ufo.newGlyph(f"box{ord(characters[0])}")
        glyph.unicodes, glyph.width = [ord(c) for c in characters], 1000
        draw_character("口", glyph.getPen())
    glyph_set = open_input(save_font(ufo2ft.compileTTF(ufo), tmp_path / "a.ttf"))
    assert set(glyph_set.characters) == set(SAMPLE_CHARACTERS + "AVfiΑ□")
    assert "placeholder" in glyph_set.skipped_items[0].reason


def test_copy_of_notdef_counts_as_missing(ttf_path, tmp_path):
    font = TTFont(ttf_path)
    font["glyf"]["uni6C38"], font["hmtx"]["uni6C38"] = font["glyf"][".notdef"], font["hmtx"][".notdef"]
    assert "永" not in open_input(save_font(font, tmp_path / "a.ttf")).characters


def test_variants_with_shared_glyph_are_kept_and_give_one_sample(tmp_path):
    ufo = create_designer_ufo()
    ufo["uni4F1A"].unicodes.append(ord("會"))
    glyph_set = open_input(save_font(ufo, tmp_path / "a.ufo"))
    assert "會" in glyph_set.characters
    assert set(glyph_set.samples.characters) == set(SAMPLE_CHARACTERS)


def test_real_font_with_empty_glyphs_and_malformed_table_is_read():
    glyph_set = open_input(require_system_font("truetype/kouzan-mouhitsu/kouzan-mouhitsu-gyosho.ttf"))
    assert "永" in glyph_set.characters
    assert "两" not in glyph_set.characters


def test_outlines_are_used_where_a_font_also_has_bitmaps():
    glyph_set = open_input(require_system_font("truetype/arphic/uming.ttc"), face="AR PL UMing CN")
    assert len(np.unique(glyph_set.origin.render_glyph("永", glyph_set.placement))) > 50


def test_too_few_hanzi_is_an_error_only_for_training(tmp_path):
    glyph_set = open_input(save_font(create_designer_ufo("永和"), tmp_path / "few.ufo"))
    assert "永" in glyph_set.characters
    with pytest.raises(InputError, match="only 2 hanzi"):
        _ = glyph_set.samples
    with pytest.raises(InputError, match="no hanzi"):
        _ = open_input(save_font(create_designer_ufo(""), tmp_path / "latin.ufo")).samples


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda font: font[: len(font) // 2], "truncated"),
        (lambda font: font[:9], "truncated"),
        (lambda font: b"", "not a font"),
        (lambda font: b"<html>Not found</html>", "not a font"),
        (lambda font: b"wOF2" + font[4:16] + b"\xff" * 40, "limit"),
    ],
)
def test_invalid_file_raises_single_line_error(ttf_path, tmp_path, corrupt, message):
    (path := tmp_path / "a.ttf").write_bytes(corrupt(ttf_path.read_bytes()))
    with pytest.raises(InputError, match=message) as raised:
        open_input(path)
    assert "\n" not in str(raised.value)


def test_malformed_glif_raises_input_error(tmp_path):
    path = save_font(create_designer_ufo(), tmp_path / "a.ufo")
    (path / "glyphs" / "A_.glif").write_text("<glyph")
    with pytest.raises(InputError, match=r"a\.ufo is damaged"):
        open_input(path)


def test_corrupt_bytes_give_samples_or_input_error(ttf_path, tmp_path):
    rng, outcomes = random.Random(4), set()
    for _ in range(60):
        content = bytearray(ttf_path.read_bytes())
        for _ in range(6):
            content[rng.randrange(rng.choice([300, len(content)]))] = rng.randrange(256)
        (path := tmp_path / "a.ttf").write_bytes(content)
        try:
            outcomes.add(open_input(path).samples.glyphs.shape[1:])
        except InputError:
            outcomes.add("rejected")
    assert outcomes == {(CANVAS_SIZE, CANVAS_SIZE), "rejected"}


def test_font_over_size_limit_is_rejected(ttf_path, tmp_path):
    with shutil.copy(ttf_path, tmp_path / "a.ttf").open("ab") as file:
        file.truncate(faces.MAX_FONT_BYTES + 1)
    with pytest.raises(InputError, match="512 MB"):
        open_input(tmp_path / "a.ttf")


@pytest.mark.parametrize("suffix", [".ttf", ".ufo"])
def test_restricted_licence_requires_have_rights(tmp_path, suffix):
    ufo = create_designer_ufo()
    ufo.info.openTypeOS2Type = [1]
    path = save_font(ufo if suffix == ".ufo" else ufo2ft.compileTTF(ufo), tmp_path / f"a{suffix}")
    with pytest.raises(InputError, match=r"restricted licence.*--have-rights"):
        open_input(path)
    assert open_input(path, have_rights=True).samples.characters


def test_source_is_unpacked_and_must_have_hanzi(tmp_path):
    assert Rasterizer(read_source_sfnt(DATA_DIRECTORY / "hei.woff2")).get_extent("永")
    with pytest.raises(InputError, match="no hanzi"):
        read_source_sfnt(save_font(ufo2ft.compileTTF(create_designer_ufo("")), tmp_path / "latin.ttf"))
