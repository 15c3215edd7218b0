import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks import simulated_camera as camera
from benchmarks.scan_accuracy import MIN_MATCH_FRACTION, compute_match_fraction, fill_page
from glyphfill.charsets import get_gb2312_level_1
from glyphfill_handwriting.references import render_reference
from glyphfill_handwriting.scans.pipeline import CaptureSet, classify_cells, scan_photos
from glyphfill_handwriting.sheets import layout, page_code
from glyphfill_handwriting.sheets.pdf import write_sheet
from tests.handwriting.scans.scan_fixtures import CHARACTERS, write_photo


def assert_recovered(path, page):
    capture_set = CaptureSet()
    capture_set.add_file(path)
    result = classify_cells(capture_set)
    assert set(result.samples) == {character for character, ink in page.ink_by_character.items() if ink is not None}
    assert set(result.empty_characters) == page.ink_by_character.keys() - result.samples.keys()
    assert (
        min(
            compute_match_fraction(capture, page.ink_by_character[capture.character])
            for capture in capture_set.captures
        )
        >= MIN_MATCH_FRACTION
    )


@pytest.mark.parametrize(
    ("pen", "printer", "conditions"),
    [
        ("black", "grey", {"roll_degrees": 137, "tilt_degrees": 30, "long_side_pixels": 2000, "orientation": 6}),
        ("blue", "dithered", {"curl_mm": 25, "print_scale": 0.9, "roll_degrees": 180, "colour_cast": (1, 0.8, 0.6)}),
        ("pencil", "heavy", {"shadow_strength": 0.6, "noise_sigma": 4, "roll_degrees": 270}),
        ("black", "thresholded", {"long_side_pixels": 1100}),
    ],
)
def test_written_cells_are_recovered_and_empty_cells_stay_empty(sheet, writer, tmp_path, pen, printer, conditions):
    page = fill_page(sheet, 0, CHARACTERS, writer, pen, printer, empty_probability=0.2, oversized_probability=0.3)
    assert_recovered(write_photo(page.image, tmp_path / "photo.jpg", **conditions), page)


def test_dilated_guides_are_removed(sheet, writer, tmp_path):
    page = fill_page(sheet, 0, CHARACTERS, writer, "pencil", empty_probability=0.2)
    dilated_print = cv2.erode(camera.render_page(sheet, 0, "heavy"), np.ones((3, 3)))
    photo = write_photo(
        np.minimum(page.image, dilated_print), tmp_path / "photo.jpg", long_side_pixels=1600, blur_sigma_pixels=1
    )
    assert_recovered(photo, page)


def test_bold_overflowing_ink_is_not_classified_as_noise(sheet, writer, tmp_path):
    image = camera.render_page(sheet)
    ink = cv2.dilate(cv2.resize(render_reference("鹰"), None, fx=2.4, fy=2.4), np.ones((5, 5))) / 255
    camera.draw_ink(image, CHARACTERS.index("鹰"), ink, "black", writer.rng)
    assert list(scan_photos([write_photo(image, tmp_path / "photo.jpg")]).samples) == ["鹰"]


def test_crease_is_removed(sheet, writer, tmp_path):
    page = fill_page(sheet, 0, CHARACTERS, writer, "pencil")
    _, y = camera.to_pixels(*layout.get_writing_box(0).centre)
    page.image[y : y + 3] = page.image[y : y + 3] * 0.8
    assert_recovered(write_photo(page.image, tmp_path / "photo.jpg"), page)


def test_mirrored_page_with_occluded_marker_and_code_is_recovered(sheet, writer, tmp_path):
    page = fill_page(sheet, 0, CHARACTERS, writer)
    camera.draw_occlusion(page.image, layout.MARKER_BOUNDS[0])
    camera.draw_occlusion(page.image, layout.CODE_BOUNDS[0])
    assert_recovered(write_photo(page.image[:, ::-1].copy(), tmp_path / "photo.jpg", tilt_degrees=15), page)


def test_cells_outside_the_photo_are_reported_as_occluded(sheet, writer, tmp_path):
    image = fill_page(sheet, 0, CHARACTERS, writer).image
    Image.fromarray(image[:, camera.to_pixels(46, 0)[0] :]).reduce(2).save(tmp_path / "cropped.png")
    result = scan_photos([tmp_path / "cropped.png"])
    assert (result.occluded_characters, result.empty_characters, len(result.samples)) == ("永东口日", "", 12)


def test_two_sheets_in_one_photo_are_read_and_missing_pages_reported(sheet, writer, tmp_path):
    other_characters = get_gb2312_level_1()[: layout.CELLS_PER_PAGE + 4]
    write_sheet(other_characters, tmp_path / "other.pdf", "letter")
    pages = fill_page(tmp_path / "other.pdf", 1, other_characters[-4:], writer), fill_page(sheet, 0, CHARACTERS, writer)
    Image.fromarray(np.hstack([page.image for page in pages])).reduce(2).save(tmp_path / "both.jpg")
    capture_set = CaptureSet()
    capture_set.add_file(tmp_path / "both.jpg")
    inks = pages[0].ink_by_character | pages[1].ink_by_character
    assert {
        capture.character
        for capture in capture_set.captures
        if compute_match_fraction(capture, inks[capture.character]) >= MIN_MATCH_FRACTION
    } == set(inks)
    assert classify_cells(capture_set).missing_pages == [
        f"page 1 of the 2-page sheet that has {other_characters[-4:-1]}"
    ]


def test_rejected_cells_are_excluded_until_kept_or_rewritten(sheet, writer, tmp_path):
    image = camera.render_page(sheet)
    inks = [writer.write_character(character) for character in CHARACTERS]
    inks[:3] = writer.add_defect(inks[0], "blot"), writer.add_defect(inks[1], "cross"), writer.write_character("发")
    for cell, ink in enumerate(inks):
        camera.draw_ink(image, cell, ink, "blue", writer.rng)
    write_sheet("东", tmp_path / "again.pdf")
    capture_set = CaptureSet()
    capture_set.add_file(write_photo(image, tmp_path / "photo.jpg"))

    result = classify_cells(capture_set)
    reasons = {character: rejected_cell.reason for character, rejected_cell in result.rejected_cells.items()}
    assert reasons == {"永": "a blot", "东": "a crossing-out", "国": "another character"}
    assert list(result.samples) == list(CHARACTERS[3:])
    assert any("国" in line and "photo.jpg, row 1, column 3" in line for line in result.generate_messages())

    capture_set.add_file(write_photo(fill_page(tmp_path / "again.pdf", 0, "东", writer).image, tmp_path / "again.jpg"))
    result = classify_cells(capture_set, keep="国")
    assert (list(result.rejected_cells), list(result.samples)) == (["永"], list(CHARACTERS[1:]))


def test_unreadable_photos_are_reported_and_others_are_scanned(sheet, writer, tmp_path):
    image = fill_page(sheet, 0, CHARACTERS, writer).image
    valid_photo = write_photo(image, tmp_path / "good.jpg")
    write_photo(image, tmp_path / "blurred.jpg", blur_sigma_pixels=2.6)
    Image.effect_noise((600, 400), 60).save(tmp_path / "cat.png")
    (tmp_path / "cut.jpg").write_bytes(valid_photo.read_bytes()[:20_000])
    (tmp_path / "text.jpg").write_text("not a photo")
    result = scan_photos([tmp_path, tmp_path / "gone.jpg"])
    assert len(result.samples) == len(CHARACTERS)
    causes = {"blurred": "blurred", "cat": "no page", "cut": "truncated", "text": "not a JPEG", "gone": "No such file"}
    for line, (name, cause) in zip(result.read_errors, causes.items(), strict=True):
        assert line.startswith(str(tmp_path / name))
        assert cause in line.partition(": ")[2]


def test_later_layout_version_is_reported(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(page_code, "_VERSION", 2)
        write_sheet(CHARACTERS, tmp_path / "later.pdf")
    assert "later.pdf: a later release" in scan_photos([tmp_path / "later.pdf"]).read_errors[0]
