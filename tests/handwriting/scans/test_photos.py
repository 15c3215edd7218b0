import numpy as np
import pytest
from PIL import Image

from glyphfill.errors import InputError
from glyphfill_handwriting.scans.photo_io import MAX_PAGES, read_images

# Ink on the left and background on the right.
GREY_LEVELS = np.repeat(np.repeat(np.uint8([[40, 230]]), 64, 0), 64, 1)


def read_grey_levels(path):
    return [
        tuple(int(image[len(image) // 2, image.shape[1] * side // 4]) for side in (1, 3))
        for _, image in read_images(path)
    ]


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("photo.heic", Image.fromarray(GREY_LEVELS).convert("RGB")),
        ("print.jpg", Image.fromarray(GREY_LEVELS).convert("CMYK")),
        ("palette.png", Image.fromarray(GREY_LEVELS).convert("P")),
        ("deep.tif", Image.fromarray(GREY_LEVELS * np.uint16(257))),
        ("12-bit.tif", Image.fromarray(GREY_LEVELS * np.uint16(16))),
        ("float.tif", Image.fromarray(GREY_LEVELS / np.float32(255))),
        ("16-bit.pgm", Image.fromarray(GREY_LEVELS * np.uint16(257))),
        ("photo.avif", Image.fromarray(GREY_LEVELS).convert("RGB")),
        ("scan.jp2", Image.fromarray(GREY_LEVELS)),
        ("scan.gif", Image.fromarray(GREY_LEVELS)),
        ("tablet.png", Image.fromarray(np.dstack([0 * GREY_LEVELS, 255 - GREY_LEVELS]))),
    ],
)
def test_all_image_formats_decode_to_the_same_grey_levels(tmp_path, name, image):
    image.save(tmp_path / name)
    assert read_grey_levels(tmp_path / name) == [pytest.approx((40, 230), abs=4)]


@pytest.mark.parametrize("name", ["pages.tif", "pages.pdf"])
def test_every_page_of_a_file_is_read(tmp_path, name):
    Image.fromarray(GREY_LEVELS).save(
        tmp_path / name, save_all=True, append_images=[Image.fromarray(GREY_LEVELS[:, ::-1])]
    )
    assert read_grey_levels(tmp_path / name) == [pytest.approx((40, 230), abs=4), pytest.approx((230, 40), abs=4)]
    assert [page_name for page_name, _ in read_images(tmp_path / name)][1] == f"{tmp_path / name}, page 2"


@pytest.mark.parametrize("side", [12_500, 14_000])
def test_pixel_limit_is_enforced(tmp_path, side):
    Image.new("1", (side, side)).save(tmp_path / "huge.png", compress_level=1)
    with pytest.raises(InputError, match="150 megapixels"):
        next(read_images(tmp_path / "huge.png"))


def test_page_limit_is_enforced(tmp_path):
    page = Image.new("L", (1, 1))
    page.save(tmp_path / "book.tif", save_all=True, append_images=[page] * MAX_PAGES)
    with pytest.raises(InputError, match="501 pages"):
        next(read_images(tmp_path / "book.tif"))


def test_corrupt_pdf_raises_input_error(tmp_path):
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.4 and no more")
    with pytest.raises(InputError, match="damaged"):
        next(read_images(tmp_path / "broken.pdf"))


def test_jpeg_without_end_marker_is_read_and_truncated_jpeg_is_rejected(tmp_path):
    Image.fromarray(GREY_LEVELS).save(tmp_path / "photo.jpg")
    content = (tmp_path / "photo.jpg").read_bytes()
    (tmp_path / "photo.jpg").write_bytes(content[:-2])
    assert read_grey_levels(tmp_path / "photo.jpg") == [pytest.approx((40, 230), abs=4)]
    (tmp_path / "photo.jpg").write_bytes(content[:-20])
    with pytest.raises(InputError, match="truncated"):
        read_grey_levels(tmp_path / "photo.jpg")
