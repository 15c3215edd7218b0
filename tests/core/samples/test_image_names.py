import os
import unicodedata
from pathlib import Path

import pytest
from PIL import Image

from glyphfill.errors import InputError
from glyphfill.samples import open_input
from glyphfill.samples.images.file_names import match_characters, select_character_images
from glyphfill.sources.library import bundled

# 的 and 大 have code points without a hexadecimal letter. The GBK bytes of 一 and 学 are valid UTF-8.
HANZI = "永东的大一学国我是人在有"


def match_stems(stems):
    paths = [Path(f"{stem}.png") for stem in stems]
    characters = match_characters(paths)
    return [characters.get(path) for path in paths]


def save_glyph(path, character="永"):
    Image.fromarray(255 - bundled("hei").draw(character).coverage).save(path, "PNG")


@pytest.mark.parametrize(
    ("stem", "expected"),
    [
        *((stem, "永") for stem in ("永", "U+6C38", "u+6c38", "U_6C38", "uni6C38", "uni6C_38", "u6C38", "永 ", "6C38")),
        *((stem, "永") for stem in ("Font+永", "楷+永", "永 copy", "永@2x", "永.png", "U+6C38-2")),
        ("u20087", "𠂇"),
        ("A", "A"),
        ("A_", "A"),
        ("_", "_"),
        (".", "."),
        ("colon", ":"),
        ("Font++", "+"),
        ("e\u0301", "é"),
        ("\uf900", "\uf900"),
        ("Font+\uf900", "\uf900"),
        *((stem, None) for stem in ("永和", "永_和", "U+D800", "U+FFFFFF", "U+0020", "logo", "circle", "face", "2024")),
    ],
)
def test_single_file_name_maps_to_character(stem, expected):
    assert match_stems([stem]) == [expected]


@pytest.mark.parametrize(
    "template",
    [
        "{code:04X}",
        "{code:05x}",
        "{code}",
        "Font+{character}",
        "My Font-Bold+{character}",
        "楷体_{character}",
        "楷_{character}",
        "{character}-Font",
        "uni{code:04X}_Font",
        "Font_U+{code:04X}",
        "Font+{code:04X}",
    ],
)
def test_naming_scheme_maps_every_character(template):
    characters = HANZI + "Ag7が한，𠂇"
    stems = [unicodedata.normalize("NFD", template.format(character=c, code=ord(c))) for c in characters]
    assert match_stems(stems) == list(characters)


@pytest.mark.parametrize("template", ["{index:03}_{character}", "{character}_{index}", "{code:04X}_{character}"])
def test_index_beside_character_is_ignored(template):
    stems = [template.format(index=index, character=c, code=ord(c)) for index, c in enumerate(HANZI)]
    assert match_stems(stems) == list(HANZI)


@pytest.mark.parametrize(
    "template", ["{}", "{:04}", "60{:02}", "200{:02}", "IMG_{}038", "page-{}", "page+{}", "图_{}", "20270107_1200{:02}"]
)
@pytest.mark.parametrize("count", [3, 70])
def test_serial_numbers_are_not_characters(template, count):
    assert not select_character_images(Path(template.format(index) + ".jpg") for index in range(1, count + 1))


@pytest.mark.parametrize("characters", ["ABC", "あいう", "0123456789"])
def test_non_hanzi_names_are_character_images(characters):
    paths = {Path(f"{character}.png") for character in characters}
    assert select_character_images([*paths, Path("._A.png"), Path("B.txt")]) == paths


@pytest.mark.parametrize(
    "encode_name",
    [
        lambda name: os.fsdecode(name.encode("gbk")),
        lambda name: os.fsdecode(f"Font+{name}".encode("big5", "ignore")),
        lambda name: name.encode("gbk").decode("cp437"),
        lambda name: name.encode().decode("latin-1"),
    ],
)
def test_names_in_another_encoding_raise_error(tmp_path, encode_name):
    for character in HANZI:
        save_glyph(tmp_path / encode_name(f"{character}.png"))
    assert len(select_character_images(tmp_path.iterdir())) >= 9
    with pytest.raises(InputError, match="another encoding than UTF-8") as error:
        open_input(tmp_path)
    assert str(error.value).isprintable()


def test_skipped_files_are_all_named(tmp_path):
    save_glyph(tmp_path / "永.png")
    save_glyph(tmp_path / "永 copy.png", "水")
    (tmp_path / os.fsdecode("说明.txt".encode("big5", "ignore"))).touch()
    (tmp_path / ".东.png.icloud").touch()
    (tmp_path / "国.png").symlink_to("absent.png")
    assert {skipped.item: skipped.reason for skipped in open_input(tmp_path).skipped_items} == {
        "永 copy.png": "永.png is also 永",
        "\\xa9\\xfa.txt": "not an image in a supported format",
        ".东.png.icloud": "not an image in a supported format",
        "国.png": "a broken symbolic link",
    }
