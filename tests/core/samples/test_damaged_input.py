"""Damaged input raises `InputError`, and a bug in Glyphfill is not reported as damage."""

import io
import plistlib
import random
import re
import shutil
from functools import cache

import pytest
from fontTools.ttLib import TTCollection, TTFont

from glyphfill.errors import InputError
from glyphfill.provenance.checksums import is_unedited_output
from glyphfill.samples import open_input
from tests.core.font_fixtures import complete_from_source, create_designer_ufo, save_font
from tests.core.input_fixtures import displace_contours, encode_cmap, write_slices

INPUT_NAMES = (
    "truetype.ttf",
    "cff.otf",
    "variable.ttf",
    "variable.otf",
    "legacy.ttf",
    "tricky.ttf",
    "collection.ttc",
    "font.woff",
    "font.woff2",
    "completed.ttf",
    "truetype.ttf-slices",
    "cff.otf-slices",
    "source.ufo",
    "source.ufoz",
)
INVALID_NUMBERS = (b"-7", b"0", b"40000", b"99999999999", b"1e999", b"nan", b"0.5", b"x", b"")


@pytest.fixture(scope="module")
def get_input_path(get_font_path, tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")

    def create_input(name):
        path, font = directory / name, TTFont(get_font_path("truetype.ttf"))
        match name:
            case "legacy.ttf":
                encode_cmap(font)
            case "tricky.ttf":
                displace_contours(font)
            case "collection.ttc":
                fonts, font = [font, font], TTCollection()
                font.fonts = fonts
            case "font.woff" | "font.woff2":
                font.flavor = path.suffix[1:]
            case "completed.ttf":
                return complete_from_source(path, get_font_path("truetype.ttf"), "春天").path
            case "truetype.ttf-slices" | "cff.otf-slices":
                write_slices(get_font_path(name.removesuffix("-slices")).read_bytes(), path, flavor=None)
                return path
            case "source.ufoz":
                create_designer_ufo().save(path, structure="zip")
                return path
            case _:
                return get_font_path(name)
        return save_font(font, path)

    return cache(create_input)


def corrupt_bytes(content, rng):
    """Overwrite a few bytes of `content`, mostly in headers, which determine how the rest is parsed."""
    ranges = [(0, 64), (0, 300), (0, len(content))]
    if content.startswith((b"\0\1\0\0", b"OTTO", b"ttcf")):
        tables = TTFont(io.BytesIO(content), fontNumber=0).reader.tables.values()
        ranges += [(table.offset, table.offset + min(table.length, rng.choice([16, 64, 999]))) for table in tables]
    corrupted, (start, end) = bytearray(content), rng.choice(ranges)
    for _ in range(rng.randint(1, 4)):
        corrupted[rng.randrange(start, min(end, len(content)))] = rng.choice([0, 255, rng.randrange(256)])
    return corrupted


def corrupt_xml(content, rng):
    """Replace one number or element of `content`, so that it usually stays well-formed."""
    pattern, replacements = rng.choice(
        [
            (rb'(?<=[">])-?[0-9A-F]+(?=["<])', INVALID_NUMBERS),
            (rb"<(string|integer)>.*</\1>|<array/>|<point .*/>", (b"<true/>", b"<array/>", b"<dict/>", b"")),
        ]
    )
    if not (matches := list(re.finditer(pattern, content))) or rng.random() < 0.2:
        return corrupt_bytes(content, rng)
    match = rng.choice(matches)
    return content[: match.start()] + rng.choice(replacements) + content[match.end() :]


def write_corrupted_copy(path, directory, seed):
    rng, copy_path = random.Random(f"{path.name} {seed}"), directory / f"{seed}-{path.name}"
    if path.is_file():
        copy_path.write_bytes(corrupt_bytes(path.read_bytes(), rng))
        return copy_path
    shutil.copytree(path, copy_path)
    pattern = rng.choice(["*/*.glif", "**/*.plist", "fontinfo.plist"]) if path.suffix == ".ufo" else "*"
    file = rng.choice(sorted(copy_path.glob(pattern)))
    file.write_bytes((corrupt_xml if path.suffix == ".ufo" else corrupt_bytes)(file.read_bytes(), rng))
    return copy_path


@pytest.mark.parametrize("name", INPUT_NAMES)
def test_corrupted_input_is_read_or_raises_input_error(get_input_path, tmp_path, name):
    messages = []
    for seed in range(25):
        path = write_corrupted_copy(get_input_path(name), tmp_path, seed)
        is_unedited_output(path)
        try:
            _ = open_input(path).samples
        except InputError as error:
            messages.append(str(error))
    assert 0 < len(messages) < 25
    assert not any("\n" in message for message in messages)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("unitsPerEm", "1000"),
        ("unitsPerEm", -1000),
        ("unitsPerEm", 70_000),
        ("familyName", 7),
        ("openTypeNameDescription", ["text"]),
        ("openTypeOS2Type", 2),
    ],
)
def test_invalid_font_info_value_is_named(get_font_path, tmp_path, key, value):
    info_path = shutil.copytree(get_font_path("source.ufo"), tmp_path / "a.ufo") / "fontinfo.plist"
    info_path.write_bytes(plistlib.dumps(plistlib.loads(info_path.read_bytes()) | {key: value}))
    with pytest.raises(InputError, match=f"is damaged.*{key}"):
        open_input(info_path.parent)


@pytest.mark.parametrize(
    ("attribute", "value"), [("width", -5), ("width", 70_000), ("height", float("inf")), ("unicodes", [0x110000])]
)
def test_glyph_with_invalid_value_is_named(tmp_path, attribute, value):
    ufo = create_designer_ufo("")
    setattr(ufo["V"], attribute, value)
    with pytest.raises(InputError, match=r"is damaged.*glyph 'V'"):
        open_input(save_font(ufo, tmp_path / "a.ufo"))


def test_coordinate_out_of_range_raises_input_error(tmp_path):
    ufo = create_designer_ufo("")
    ufo["V"].contours[0].points[0].x = 1 << 40
    with pytest.raises(InputError, match="is damaged"):
        open_input(save_font(ufo, tmp_path / "a.ufo"))


def raise_bug(*arguments, **options):
    raise IndexError("injected bug")


@pytest.mark.parametrize(
    ("name", "function_name"),
    [
        ("truetype.ttf", "opentype.name_records._decode_record"),
        ("truetype.ttf", "opentype.truetype_instructions._detect_displacements"),
        ("truetype.ttf", "samples.fonts.loading.build_inventory"),
        ("variable.ttf", "opentype.instances._normalise_name"),
        ("legacy.ttf", "opentype.legacy_cmap._decode_mapping"),
        ("tricky.ttf", "opentype.truetype_instructions._create_glyph"),
        ("collection.ttc", "opentype.faces._has_same_hanzi"),
        ("completed.ttf", "provenance.record._parse_format_2"),
        ("completed.ttf", "provenance.classification.detect_changes"),
        ("cff.otf-slices", "opentype.slice_merging._unify_language_systems"),
        ("source.ufo", "samples.fonts.ufo.build_outline_font"),
        ("source.ufo", "samples.fonts.loading.fit_canvas"),
    ],
)
def test_bug_in_reader_is_not_reported_as_damage(get_input_path, monkeypatch, name, function_name):
    path = get_input_path(name)
    monkeypatch.setattr(f"glyphfill.{function_name}", raise_bug)
    with pytest.raises(IndexError, match="injected bug"):
        open_input(path)


def test_bug_in_checksum_is_not_reported_as_edit(get_input_path, monkeypatch):
    path = get_input_path("completed.ttf")
    monkeypatch.setattr("glyphfill.provenance.checksums.hash_tables", raise_bug)
    with pytest.raises(IndexError, match="injected bug"):
        is_unedited_output(path)
