import io
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from benchmarks.scan_accuracy import fill_page
from glyphfill.charsets import LATIN, PUNCTUATION
from glyphfill.errors import InputError
from glyphfill.suggestions import suggest_characters
from glyphfill_cli.inputs import load_glyph_set
from glyphfill_cli.main import glyphfill
from glyphfill_handwriting.references import render_reference
from glyphfill_handwriting.scans.pipeline import scan_photos
from glyphfill_handwriting.sheets.pdf import write_sheet
from tests.handwriting.scans.scan_fixtures import CHARACTERS, write_photo

SECRET = b"12 Willow Lane"


def run_command(*arguments):
    return CliRunner().invoke(glyphfill, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def photo(writer, tmp_path):
    characters = CHARACTERS + "aA/，"
    write_sheet(characters, tmp_path / "sheet.pdf")
    (tmp_path / "photos").mkdir()
    path = write_photo(fill_page(tmp_path / "sheet.pdf", 0, characters, writer).image, tmp_path / "photos" / "1.jpg")
    exif = Image.Exif()
    exif[0x010E] = SECRET.decode()
    Image.open(io.BytesIO(path.read_bytes())).save(path, exif=exif, comment=SECRET, quality=90)
    return path


@pytest.fixture
def image_directory(tmp_path):
    (tmp_path / "images").mkdir()
    for character in CHARACTERS:
        Image.fromarray(255 - render_reference(character)).save(tmp_path / "images" / f"{character}.png")
    return tmp_path / "images"


def test_default_sheet_has_100_suggested_characters(tmp_path):
    assert "100 characters on 2 pages" in run_command("sheet", "-o", tmp_path / "sheet.pdf").output
    assert scan_photos([tmp_path / "sheet.pdf"]).characters == suggest_characters(100)


def test_sheet_orders_listed_characters_before_latin(tmp_path):
    (tmp_path / "list.txt").write_text("永 东\r\n永a", "utf-8-sig")
    run_command("sheet", "--charset", tmp_path / "list.txt", "--text", "国", "--latin", "-o", tmp_path / "sheet.pdf")
    assert scan_photos([tmp_path / "sheet.pdf"]).characters == "永东a国" + LATIN.replace("a", "") + PUNCTUATION


def test_existing_sheet_is_not_replaced_without_force(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sheet.pdf").write_text("filled in")
    with pytest.raises(InputError, match="already exists"):
        run_command("sheet")
    assert (tmp_path / "sheet.pdf").read_text() == "filled in"


def test_scan_directory_has_the_samples_of_its_photos_and_no_metadata(photo, tmp_path, capsys):
    assert "Wrote 20 of 20" in run_command("scan", photo, "-o", tmp_path / "samples").output
    assert SECRET in photo.read_bytes()
    for path in (tmp_path / "samples").iterdir():
        assert SECRET not in path.read_bytes()
        assert path.suffix == ".txt" or not Image.open(io.BytesIO(path.read_bytes())).info
    assert (tmp_path / "samples" / "contact-sheet.png").exists()

    from_directory, from_photos = load_glyph_set([tmp_path / "samples"]), load_glyph_set([photo.parent])
    assert not capsys.readouterr().err
    assert set(from_directory.characters) == set(from_photos.characters) == set(CHARACTERS + "aA/，")
    assert from_directory.samples.is_handwritten
    assert from_photos.samples.is_handwritten
    assert np.array_equal(from_directory.samples.glyphs, from_photos.samples.glyphs)


def test_scan_rejects_a_nonempty_output_directory(photo):
    with pytest.raises(InputError, match="already exists"):
        run_command("scan", photo, "-o", photo.parent)
    assert list(photo.parent.iterdir()) == [photo]


def test_blank_sheet_creates_no_output_directory(sheet, tmp_path):
    with pytest.raises(InputError, match="Fill the sheet in"):
        run_command("scan", sheet, "-o", tmp_path / "samples")
    assert not list(tmp_path.iterdir())


def test_character_images_must_be_passed_as_a_directory(image_directory):
    with pytest.raises(InputError, match="Pass their directory"):
        load_glyph_set(sorted(image_directory.iterdir()))


def test_image_directory_needs_no_handwriting_extra(image_directory):
    program = f"""
import sys, pathlib
sys.modules.update(dict.fromkeys(("scipy", "skimage", "zxingcpp", "pypdfium2", "pillow_heif", "threadpoolctl")))
from glyphfill_cli.inputs import load_glyph_set
print(len(load_glyph_set([pathlib.Path({str(image_directory)!r})]).samples.characters))
"""
    assert int(subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout) == 16
