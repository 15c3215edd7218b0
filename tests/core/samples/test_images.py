import random

import numpy as np
import pytest
from PIL import Image, ImageOps

from glyphfill.errors import InputError
from glyphfill.raster.canvas import CANVAS_SIZE, EM_SQUARE, Placement, compute_ink_boxes
from glyphfill.samples import HANDWRITTEN_MARKER, create_glyph_set_from_images, open_input
from glyphfill.samples.images import loading
from glyphfill.sources.library import bundled
from tests.core.font_fixtures import SAMPLE_CHARACTERS, compute_overlap

CHARACTERS = SAMPLE_CHARACTERS + "一口"
EM_CELL = Placement(1000, 1000 / CANVAS_SIZE, 0, 880, 1000)


def render_cell(character, size=200):
    """The em square, with light ink."""
    return Image.fromarray(bundled("hei").rasterizer.render_glyph(character, EM_CELL, size))


def crop_to_ink(image):
    return image.crop(image.point(lambda value: 255 * (value > 127)).getbbox())


def make_transparent(image, colour):
    result = Image.new("RGBA", image.size, colour)
    result.putalpha(image)
    return result


def add_transparent_margin(image):
    return ImageOps.expand(ImageOps.invert(image).convert("RGBA"), 4, (0, 0, 0, 0))


def write_images(tmp_path, draw=lambda c: ImageOps.invert(render_cell(c)), characters=CHARACTERS, suffix=".png"):
    for character in characters:
        draw(character).save(tmp_path / f"U+{ord(character):04X}{suffix}")
    return tmp_path


def centre_glyph(glyph):
    left, top, right, bottom = compute_ink_boxes(glyph[None])[0]
    return np.roll(glyph, ((CANVAS_SIZE - top - bottom) // 2, (CANVAS_SIZE - left - right) // 2), (0, 1))


@pytest.fixture(scope="module")
def expected():
    return create_glyph_set_from_images("cells", {c: np.asarray(render_cell(c)) for c in CHARACTERS}).samples


def test_em_squares_keep_their_size(expected):
    assert expected.is_handwritten
    assert expected.placement == EM_SQUARE
    references = [bundled("hei").rasterizer.render_glyph(c, EM_SQUARE) for c in expected.characters]
    assert compute_overlap([centre_glyph(g) for g in expected.glyphs], [centre_glyph(g) for g in references]) > 0.85
    assert expected.glyphs.mean() == pytest.approx(np.mean(references), rel=0.02)


IMAGE_ENCODINGS = {
    "dark on light": lambda c: ImageOps.invert(render_cell(c)),
    "light on dark": render_cell,
    "black on transparent": lambda c: make_transparent(render_cell(c), "black"),
    "white on transparent": lambda c: make_transparent(render_cell(c), "white"),
    "red on cream": lambda c: ImageOps.colorize(render_cell(c), (240, 230, 200), (200, 30, 30)),
    "pencil on grey": lambda c: ImageOps.colorize(render_cell(c), (190, 190, 190), (130, 130, 130)),
    "palette": lambda c: make_transparent(render_cell(c), "blue").quantize(32),
    "one bit": lambda c: ImageOps.invert(render_cell(c, 500)).convert("1", dither=Image.Dither.NONE),
    "sixteen bits": lambda c: Image.fromarray(np.asarray(ImageOps.invert(render_cell(c))).astype(np.uint16) * 257),
    "any size": lambda c: ImageOps.invert(render_cell(c, 150 + ord(c) % 7 * 140)),
    "mixed": lambda c: [render_cell(c), ImageOps.invert(render_cell(c)), make_transparent(render_cell(c), "black")][
        ord(c) % 3
    ],
}


@pytest.mark.parametrize("encoding", IMAGE_ENCODINGS)
def test_samples_do_not_depend_on_image_encoding(tmp_path, expected, encoding):
    samples = open_input(write_images(tmp_path, IMAGE_ENCODINGS[encoding])).samples
    assert samples.characters == expected.characters
    assert not samples.is_handwritten
    assert min(map(compute_overlap, samples.glyphs, expected.glyphs, strict=True)) > 0.85


def test_opaque_background_with_transparent_margin_is_not_ink(tmp_path, expected):
    samples = open_input(write_images(tmp_path, lambda c: add_transparent_margin(render_cell(c)))).samples
    assert compute_overlap(samples.glyphs, expected.glyphs) > 0.7


def test_jpeg_is_rotated_by_exif_orientation(tmp_path, expected):
    exif = Image.Exif()
    exif[0x0112] = 6
    for character in CHARACTERS:
        ImageOps.invert(render_cell(character)).rotate(90).convert("CMYK").save(
            tmp_path / f"{character}.JPG", exif=exif
        )
    assert compute_overlap(open_input(tmp_path).samples.glyphs, expected.glyphs) > 0.95


def test_margins_and_speckles_are_ignored(tmp_path, expected):
    def render_with_speckle(character):
        image = ImageOps.expand(ImageOps.invert(render_cell(character)), 90, 255)
        image.paste(0, (9, 9, 11, 11))
        return image

    boxes = compute_ink_boxes(open_input(write_images(tmp_path, render_with_speckle)).samples.glyphs)
    assert np.abs(boxes - compute_ink_boxes(expected.glyphs)).max() <= 3


@pytest.mark.parametrize("invert", [ImageOps.invert, lambda image: image])
@pytest.mark.parametrize("get_size", [lambda c: 200, lambda c: 120 + ord(c) % 5 * 90])
def test_tight_crops_get_reference_size_and_polarity(tmp_path, expected, get_size, invert):
    samples = open_input(write_images(tmp_path, lambda c: invert(crop_to_ink(render_cell(c, get_size(c)))))).samples
    assert samples.characters == expected.characters
    assert np.abs(compute_ink_boxes(samples.glyphs) - compute_ink_boxes(expected.glyphs)).max() <= 5
    assert samples.glyphs.mean((1, 2)) == pytest.approx(expected.glyphs.mean((1, 2)), rel=0.2)


@pytest.mark.parametrize("crop", [crop_to_ink, lambda image: image])
def test_letters_and_punctuation_get_baselines_and_advances(tmp_path, crop):
    glyph_set = open_input(
        write_images(tmp_path, lambda c: ImageOps.invert(crop(render_cell(c))), CHARACTERS + "Hxgi7.-，")
    )
    extents = {character: image.extent for character, image in glyph_set.origin.images.items()}
    assert all(abs(extents[character].bottom) < 20 for character in "Hxi7.")
    assert extents["g"].bottom < -80
    assert 200 < extents["-"].bottom < extents["x"].top < extents["H"].top
    assert extents["i"].advance < extents["x"].advance < extents["H"].advance < extents["，"].advance == 1000
    assert all(
        0 <= extents[character].left < extents[character].right <= extents[character].advance for character in "Hxi7.-"
    )
    assert extents["，"].right < 500
    assert set(glyph_set.samples.characters) == set(CHARACTERS)


def test_unusable_files_are_skipped_with_reasons(tmp_path):
    write_images(tmp_path)
    for name in (".DS_Store", "._永.png", "Thumbs.db", "desktop.ini", "永.png:Zone.Identifier", "notes.txt"):
        (tmp_path / name).write_bytes(b"\0\0\0\1Bud1")
    (tmp_path / "__MACOSX").mkdir()
    (tmp_path / "春.png").write_bytes((tmp_path / "U+6C38.png").read_bytes()[:200])
    (tmp_path / "old").mkdir()
    Image.new("L", (64, 64), 255).save(tmp_path / "天.png")
    Image.new("L", (64, 64), 0).save(tmp_path / "地.png")
    Image.new("L", (60_000, 12), 255).save(tmp_path / "长.png")
    Image.new("1", (9000, 9000)).save(tmp_path / "大.png")
    for name in ("永.png", "1.png", "10.png"):
        render_cell("永", 50).save(tmp_path / name)
    glyph_set = open_input(tmp_path)
    assert set(glyph_set.characters) == set(CHARACTERS)
    reasons = {skipped.item: skipped.reason for skipped in glyph_set.skipped_items}
    assert reasons.pop("1.png") == reasons.pop("10.png")
    assert reasons == {
        "notes.txt": "not an image in a supported format",
        "old": "a directory",
        "长.png": "blank",
        "春.png": "not a readable image",
        "天.png": "blank",
        "地.png": "blank",
        "大.png": "over 64 megapixels, the limit for one character",
        "永.png": "U+6C38.png is also 永",
    }


def test_marker_file_sets_is_handwritten(tmp_path):
    (write_images(tmp_path) / HANDWRITTEN_MARKER).touch()
    glyph_set = open_input(tmp_path)
    assert glyph_set.samples.is_handwritten
    assert not glyph_set.skipped_items


def test_directory_without_character_images_reports_naming_scheme(tmp_path):
    render_cell("永").save(tmp_path / "scan.png")
    with pytest.raises(InputError, match=r"no usable image.*永\.png"):
        open_input(tmp_path)


def test_directory_over_file_limit_is_rejected(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "MAX_FILES", 5)
    with pytest.raises(InputError, match="over 5 files"):
        open_input(write_images(tmp_path))


def test_random_images_give_renderable_glyphs():
    rng = random.Random(2)
    for seed in range(12):
        noise = np.random.default_rng(seed)
        sizes = ((rng.choice([1, 2, 30, 900]), rng.choice([1, 3, 30, 900])) for _ in range(5))
        images = {
            c: (noise.random(size) * 300).clip(0, 255).astype(np.uint8)
            for c, size in zip("永一A，·", sizes, strict=True)
        }
        for image in create_glyph_set_from_images("noise", images).origin.images.values():
            assert image.render_glyph(EM_SQUARE).shape == (CANVAS_SIZE, CANVAS_SIZE)
            assert 8 < len(image.render_at_native_size()[0]) < 1000


def test_crops_from_one_sheet_keep_their_relative_sizes(tmp_path):
    kai = bundled("kai").rasterizer

    def render_crop(character):
        return ImageOps.invert(crop_to_ink(Image.fromarray(kai.render_glyph(character, EM_CELL, 300))))

    images = open_input(write_images(tmp_path, render_crop)).origin.images
    scales = [
        (p.extent.right - p.extent.left) / (kai.get_extent(c).right - kai.get_extent(c).left) for c, p in images.items()
    ]
    assert max(scales) / min(scales) < 1.05
