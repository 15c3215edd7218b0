import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from benchmarks import simulated_camera as camera
from benchmarks.scan_accuracy import fill_page
from glyphfill_handwriting.scans.pipeline import CaptureSet, classify_cells, scan_photos
from glyphfill_handwriting.sheets.pdf import write_sheet
from tests.handwriting.scans.scan_fixtures import write_photo

CHARACTERS = "永东国人末"


@pytest.fixture
def fill_sheet(writer, tmp_path):
    def fill(prompts, written_characters=None, pen="black"):
        write_sheet(prompts, tmp_path / "sheet.pdf")
        return fill_page(tmp_path / "sheet.pdf", 0, written_characters or prompts, writer, pen).image

    return fill


def save_photo(page, path, modification_time, **options):
    Image.fromarray(page).reduce(2).save(path, **options)
    os.utime(path, (modification_time, modification_time))
    return path


def read_photos(*paths):
    capture_set = CaptureSet()
    for path in paths:
        capture_set.add_file(path)
    assert not capture_set.read_errors
    return capture_set


def get_selected_photos(capture_set, monkeypatch, keep=""):
    """Return the stem of the photo that supplies each sample."""
    monkeypatch.setattr("glyphfill_handwriting.scans.pipeline.normalise_samples", dict)
    stems = {id(capture.skeleton): Path(capture.location).stem for capture in capture_set.captures}
    return {character: stems[id(skeleton)] for character, skeleton in classify_cells(capture_set, keep).samples.items()}


@pytest.mark.parametrize("pen", ["black", "pencil"])
def test_sharpest_photo_of_a_page_is_selected(fill_sheet, tmp_path, monkeypatch, pen):
    page = fill_sheet(CHARACTERS, pen=pen)
    capture_set = read_photos(
        write_photo(
            page,
            tmp_path / "defocused.jpg",
            long_side_pixels=2000,
            blur_sigma_pixels=0.9,
            noise_sigma=4,
            tilt_degrees=10,
        ),
        write_photo(page, tmp_path / "sharp.jpg", long_side_pixels=2000, blur_sigma_pixels=0.3),
        write_photo(cv2.blur(page, (5, 1)), tmp_path / "shaken.jpg", long_side_pixels=2000, blur_sigma_pixels=0.3),
    )
    assert list(classify_cells(capture_set).generate_messages()) == []
    assert get_selected_photos(capture_set, monkeypatch) == dict.fromkeys(CHARACTERS, "sharp")


def test_correction_sheet_replaces_an_accepted_cell_in_any_order(fill_sheet, tmp_path, monkeypatch):
    first = save_photo(fill_sheet(CHARACTERS), tmp_path / "first.jpg", modification_time=2000)
    correction = save_photo(cv2.blur(fill_sheet("末"), (3, 3)), tmp_path / "again.jpg", modification_time=1000)
    capture_set = read_photos(correction, first)
    assert list(classify_cells(capture_set).generate_messages()) == [
        f"末 was written 2 times. Using {correction}, row 1, column 1, not {first}, row 1, column 5."
    ]
    for _ in range(2):
        assert get_selected_photos(capture_set, monkeypatch) == dict.fromkeys(CHARACTERS, "first") | {"末": "again"}
        capture_set.captures.reverse()


def test_later_copy_of_the_same_sheet_is_selected_by_capture_time(fill_sheet, tmp_path, monkeypatch):
    paths = []
    for name, capture_time, modification_time in (("later", "11:00:00", 1000), ("earlier", "10:00:00", 2000)):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2026:01:01 {capture_time}"
        paths.append(save_photo(fill_sheet(CHARACTERS), tmp_path / f"{name}.jpg", modification_time, exif=exif))
    capture_set = read_photos(*paths)
    assert len(classify_cells(capture_set).attempt_messages) == len(CHARACTERS)
    assert get_selected_photos(capture_set, monkeypatch) == dict.fromkeys(CHARACTERS, "later")


def test_rejected_rewrite_is_reported_and_can_be_kept(fill_sheet, writer, tmp_path, monkeypatch):
    first = save_photo(fill_sheet(CHARACTERS), tmp_path / "first.jpg", modification_time=1000)
    page = fill_sheet("我国", written_characters="我")
    camera.draw_ink(page, 1, writer.add_defect(writer.write_character("国"), "blot"), "black", writer.rng)
    correction = save_photo(page, tmp_path / "again.jpg", modification_time=2000)
    capture_set = read_photos(correction, first)
    (message,) = classify_cells(capture_set).generate_messages()
    assert message.startswith(f"国 was written again, but that looks like a blot: {correction}, row 1, column 2")
    kept = scan_photos([correction, first], keep="U+56FD")
    assert np.array_equal(kept.samples["国"], classify_cells(capture_set, keep="国").samples["国"])
    assert get_selected_photos(capture_set, monkeypatch)["国"] == "first"
    assert get_selected_photos(capture_set, monkeypatch, keep="国")["国"] == "again"
