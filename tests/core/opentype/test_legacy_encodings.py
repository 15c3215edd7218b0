import copy

import numpy as np
import pytest
from fontTools.ttLib import TTCollection, TTFont
from fontTools.ttLib.tables._n_a_m_e import makeName
from ufoLib2 import Font

from glyphfill.errors import InputError
from glyphfill.raster.rasterizer import Rasterizer
from glyphfill.samples import open_input, read_source_sfnt
from tests.core.font_fixtures import (
    REQUESTED_CHARACTERS,
    SAMPLE_CHARACTERS,
    complete_from_source,
    render_character,
    save_font,
)
from tests.core.input_fixtures import create_subtable, encode_cmap
from tests.resources import passes_sanitizer, require_system_font


def pad_bytes(data):
    return b"".join(bytes([0, byte]) for byte in data)


@pytest.mark.parametrize(
    "encoding",
    [
        (3, 3, "gbk", 2),
        (3, 3, "gbk", 4),
        (3, 4, "cp950", 2),
        (3, 2, "cp932", 2),
        (3, 5, "cp949", 2),
        (3, 6, "johab", 2),
        (1, 25, "gb2312", 2),
        (1, 2, "big5", 2),
        (1, 1, "shift_jis", 2),
        (3, 3, "utf_16_be", 4),
    ],
    ids=str,
)
def test_legacy_cmap_maps_each_character_to_its_glyph(truetype_font, tmp_path, encoding):
    expected = open_input(save_font(truetype_font, tmp_path / "unicode.ttf"))
    characters = encode_cmap(truetype_font, *encoding)
    glyph_set = open_input(save_font(truetype_font, tmp_path / "legacy.ttf"))
    assert set(glyph_set.characters) == characters
    assert all(np.array_equal(render_character(glyph_set, c), render_character(expected, c)) for c in characters)


@pytest.mark.parametrize(
    ("encoding_id", "code", "character"),
    [(3, 0xFE51, "\U00020087"), (4, 0x9DEF, "嘅"), (4, 0xC6E7, "ぁ"), (2, 0xFBFC, "髙")],
)
def test_vendor_extensions_map_to_standard_code_points(truetype_font, tmp_path, encoding_id, code, character):
    truetype_font["cmap"].tables = [create_subtable(3, encoding_id, {code: "uni6C38"}, 12)]
    assert open_input(save_font(truetype_font, tmp_path / "a.ttf")).characters == character


def test_legacy_cmap_supplements_a_unicode_cmap_without_hanzi(truetype_font, tmp_path):
    encode_cmap(truetype_font)
    truetype_font["cmap"].tables.append(create_subtable(3, 1, {ord("é"): "f"}, 4))
    assert set(open_input(save_font(truetype_font, tmp_path / "a.ttf")).characters) >= set(SAMPLE_CHARACTERS + "é")


def test_legacy_cmap_is_ignored_beside_a_unicode_cmap_with_hanzi(truetype_font, tmp_path):
    truetype_font["cmap"].tables.append(create_subtable(3, 3, {int.from_bytes("春".encode("gbk")): "A"}))
    assert "春" not in open_input(save_font(truetype_font, tmp_path / "a.ttf")).characters


@pytest.mark.parametrize("suffix", ["ttf", "otf", "woff2", "ufo"])
def test_output_of_a_legacy_font_has_unicode_cmap_and_names(truetype_font, tmp_path, suffix):
    encode_cmap(truetype_font)
    truetype_font["name"].names = [
        makeName(pad_bytes(text.encode("gbk")), name_id, 3, 3, 0x804) for name_id, text in ((0, "版权"), (1, "兰亭"))
    ]
    output = complete_from_source(tmp_path / f"out.{suffix}", save_font(truetype_font, tmp_path / "legacy.ttf")).path
    glyph_set = open_input(output)
    assert glyph_set.name == "兰亭 Glyphfill"
    assert set(glyph_set.characters + glyph_set.generated_characters) >= set(SAMPLE_CHARACTERS + REQUESTED_CHARACTERS)
    if suffix == "ufo":
        assert "版权" in [record.string for record in Font.open(output).info.openTypeNameRecords]
    else:
        font = TTFont(output)
        assert all(subtable.isUnicode() for subtable in font["cmap"].tables)
        assert font["name"].getName(0, 3, 1, 0x804).toUnicode() == "版权"
        assert passes_sanitizer(output)


def test_legacy_font_is_accepted_as_source(truetype_font, tmp_path):
    truetype_font["cmap"].tables = [create_subtable(3, 3, {int.from_bytes("啊".encode("gbk")): "uni6C38"})]
    assert Rasterizer(read_source_sfnt(save_font(truetype_font, tmp_path / "a.ttf"))).get_extent("啊")


def test_faces_of_a_legacy_collection_are_compared_and_named(truetype_font, tmp_path):
    encode_cmap(truetype_font)
    collection = TTCollection()
    collection.fonts = [truetype_font, copy.deepcopy(truetype_font)]
    collection.fonts[1]["hmtx"]["uni6C38"] = (800, 0)
    for font, name in zip(collection.fonts, ("宋体", "新宋体"), strict=True):
        font["name"].names = [makeName(pad_bytes(name.encode("gbk")), name_id, 3, 3, 0x804) for name_id in (1, 4)]
    path = save_font(collection, tmp_path / "a.ttc")
    with pytest.raises(InputError, match='--face: 0 "宋体", 1 "新宋体"'):
        open_input(path)
    assert open_input(path, face="新宋体").origin.rasterizer.get_extent("永").advance == 800


STORAGE_FORMATS = {
    "utf16": lambda text, codec: text.encode("utf_16_be"),
    "raw": lambda text, codec: text.encode(codec),
    "padded_bytes": lambda text, codec: pad_bytes(text.encode(codec)),
    "padded_characters": lambda text, codec: b"".join(c.encode(codec).rjust(2, b"\0") for c in text),
}


@pytest.mark.parametrize("storage", STORAGE_FORMATS)
@pytest.mark.parametrize(
    ("encoding_id", "language", "codec", "text"),
    [
        (3, 0x804, "gbk", "楷体"),
        (3, 0x804, "gbk", "方正瘦金書_GBK"),
        (3, 0x804, "gbk", "SimKai"),
        (3, 0x409, "gbk", "Song"),
        (3, 0x409, "gbk", "微软简标宋"),
        (4, 0x404, "cp950", "華康細明體"),
        (2, 0x411, "cp932", "ＭＳ 明朝"),
        (2, 0x411, "cp932", "平成角ゴシック"),
        (5, 0x412, "cp949", "바탕체"),
    ],
)
def test_windows_code_page_name_is_decoded(truetype_font, tmp_path, storage, encoding_id, language, codec, text):
    truetype_font["name"].names = [makeName(STORAGE_FORMATS[storage](text, codec), 1, 3, encoding_id, language)]
    assert open_input(save_font(truetype_font, tmp_path / "a.ttf")).name == text


@pytest.mark.parametrize(
    ("record_ids", "data", "expected"),
    [
        ((1, 25, 33), "王喆楷体".encode("gbk"), "王喆楷体"),
        ((1, 0, 19), "華康楷書".encode("big5"), "華康楷書"),
        ((1, 0, 0), "汉仪楷体".encode("gbk"), "汉仪楷体"),
        ((3, 1, 0x804), "汉仪楷体".encode("gbk"), "汉仪楷体"),
        ((3, 1, 0x804), pad_bytes("汉仪楷体".encode("gbk")), "汉仪楷体"),
        ((3, 3, 0x804), "汉仪楷体".encode("gbk")[:-1], "汉仪楷"),
        ((3, 4, 0x404), "©Dyna".encode("utf_16_be"), "©Dyna"),
        ((1, 0, 0), "Cafés Größe".encode("mac_roman"), "Cafés Größe"),
        *(((3, 1, 0x804), text.encode("utf_16_be"), text) for text in ("標楷體", "龘靐", "Créées", "Шрифт", "나눔")),
    ],
)
def test_name_is_decoded_regardless_of_declared_encoding(truetype_font, tmp_path, record_ids, data, expected):
    truetype_font["OS/2"].setCodePageRanges({18})
    truetype_font["name"].names = [makeName(data, 1, *record_ids)]
    assert open_input(save_font(truetype_font, tmp_path / "a.ttf")).name == expected


def test_shift_jis_name_under_mac_roman_id_of_real_font_is_decoded(truetype_font, tmp_path):
    names = TTFont(require_system_font("truetype/motoya-l-maruberi/MTLmr3m.ttf"), lazy=True)["name"]
    truetype_font["name"].names = [names.getName(1, 1, 0, 11)]
    assert open_input(save_font(truetype_font, tmp_path / "a.ttf")).name == names.getName(1, 3, 1, 0x411).toUnicode()
