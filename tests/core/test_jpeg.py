import io

import numpy as np
import pytest
from PIL import Image

from glyphfill.raster.jpeg import restore_end_marker

MAX_PIXELS = 10_000
ENCODINGS = {
    "baseline": {},
    "progressive": {"progressive": True},
    "restart markers": {"restart_marker_blocks": 2},
    "embedded thumbnail": {"comment": b"\xff\xd8\xff\xda\x00\x08\x01\x01\x00\x00\x3f\x00\xff\xd9"},
}


@pytest.fixture(params=ENCODINGS)
def content(request):
    buffer = io.BytesIO()
    pixels = np.random.default_rng(0).integers(0, 256, (32, 48, 3), np.uint8)
    Image.fromarray(pixels).save(buffer, "JPEG", quality=60, **ENCODINGS[request.param])
    return buffer.getvalue()


def decode_grey(path, content):
    path.write_bytes(content)
    with Image.open(restore_end_marker(path, MAX_PIXELS)) as image:
        image.draft("L", image.size)
        return image.tobytes()


@pytest.mark.parametrize("trailer", [b"", b"\xff", bytes(300), b"vendor data\xff\xe1"], ids=range(4))
def test_jpeg_without_end_marker_decodes_to_the_same_pixels(tmp_path, content, trailer):
    assert decode_grey(tmp_path / "a.jpg", content[:-2] + trailer) == decode_grey(tmp_path / "b.jpg", content)


@pytest.mark.parametrize("padding", [b"", bytes(3000)], ids=["unpadded", "zero-padded"])
def test_truncated_jpeg_is_not_repaired(tmp_path, content, padding):
    marker_offsets = [offset for offset, byte in enumerate(content[:-50]) if byte == 0xFF]
    for length in {*range(700, len(content) - 50, 23), *(offset for offset in marker_offsets if offset > 650)}:
        (tmp_path / "a.jpg").write_bytes(content[:length] + padding)
        assert restore_end_marker(tmp_path / "a.jpg", MAX_PIXELS) == tmp_path / "a.jpg", length


def test_intact_and_oversized_files_are_not_decoded(tmp_path, content):
    path = tmp_path / "a.jpg"
    path.write_bytes(content + b"motion photo")
    assert restore_end_marker(path, MAX_PIXELS) == path
    path.write_bytes(content[:-2])
    assert restore_end_marker(path, max_pixels=100) == path
