import string

import numpy as np
import pytest
from PIL import Image

from benchmarks import simulated_camera as camera
from glyphfill_handwriting.references import render_reference
from glyphfill_handwriting.scans.input_detection import is_sample, is_scan_input, list_photos
from glyphfill_handwriting.scans.pipeline import scan_photos
from tests.handwriting.scans.scan_fixtures import CHARACTERS, write_photo
from tests.resources import ROOT


@pytest.fixture(scope="module")
def photo_content(sheet, tmp_path_factory):
    path = tmp_path_factory.mktemp("photo") / "photo.jpg"
    return write_photo(camera.render_page(sheet), path, roll_degrees=100, tilt_degrees=15).read_bytes()


def write_large_images(directory, characters):
    for character in characters:
        Image.fromarray(255 - render_reference(character, 700)).save(directory / f"{character}.bmp")


@pytest.mark.parametrize("characters", [string.ascii_lowercase, "あいうえお", "A1", "回田囧"])
def test_large_character_images_are_not_pages(tmp_path, characters):
    write_large_images(tmp_path, characters)
    assert not is_scan_input(tmp_path)
    assert is_sample(tmp_path / f"{characters[0]}.bmp")


def test_one_sheet_photo_does_not_turn_a_sample_directory_into_pages(tmp_path, photo_content):
    write_large_images(tmp_path, string.ascii_lowercase[1:])
    for name in ("a.jpg", "IMG_0001.jpg"):
        (tmp_path / name).write_bytes(photo_content)
    assert not is_scan_input(tmp_path)


@pytest.mark.parametrize(
    "names",
    [
        ["1.jpg", "2.jpg"],
        ["a.jpg"],
        ["0001.jpg", "0002.jpg"],
        ["一.jpg", "二.jpg"],
        ["6C38.jpg"],
        ["download"],
        [f"{letter}.jpg" for letter in string.ascii_lowercase],
    ],
)
def test_sheet_photos_are_pages_whatever_their_names(tmp_path, photo_content, names):
    for name in names:
        (tmp_path / name).write_bytes(photo_content)
    assert is_scan_input(tmp_path)
    assert is_scan_input(tmp_path / names[0])
    assert not is_sample(tmp_path / names[0])


@pytest.mark.parametrize("name", ["round1.ttf", "round1.otf", "round1-ufo.zip"])
def test_fonts_are_not_pages(name):
    assert not is_scan_input(ROOT / "tests/released/data" / name)


def test_photos_are_recognised_by_content(tmp_path, sheet):
    for name, image_format in (("a", "JPEG"), ("b.jpg_large", "PNG"), ("c.dat", "HEIF"), ("d.txt", "PPM")):
        Image.fromarray(np.zeros((64, 64, 3), np.uint8)).save(tmp_path / name, image_format)
    (tmp_path / "e").write_bytes(sheet.read_bytes())
    assert list_photos([tmp_path]) == (sorted(tmp_path.iterdir()), [])


def test_every_skipped_entry_is_named_except_system_files(tmp_path, photo_content):
    (tmp_path / "page.jpe").write_bytes(photo_content)
    for name in ("notes.txt", "._page.jpe", ".DS_Store", "Thumbs.db"):
        (tmp_path / name).write_text("P1 is the first page")
    (tmp_path / "more").mkdir()
    (tmp_path / "link.jpg").symlink_to("missing.jpg")
    result = scan_photos([tmp_path, tmp_path / "more"])
    assert list(result.generate_messages()) == [
        f"Skipped {tmp_path / 'link.jpg'}: it is a broken link.",
        f"Skipped {tmp_path / 'notes.txt'}: it is not a raster image or PDF file.",
        f"Skipped {tmp_path / 'more'}: the directory is empty.",
        f"Empty: {CHARACTERS}",
    ]
