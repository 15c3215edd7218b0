"""JPEG files that have all of their image data but no end-of-image (EOI) marker, as some phones write them."""

import io
import os
import re
import zlib
from pathlib import Path

from PIL import Image

_MAX_FILE_BYTES = 256 << 20
_SIGNATURE, _END_MARKER = b"\xff\xd8\xff", b"\xff\xd9"
_START_OF_SCAN = 0xDA
_START_OF_FRAME = (0xC0, 0xC1, 0xC2, 0xC9, 0xCA)
# Excludes stuffed zeros, fill bytes and restart markers, which occur within a scan.
_MARKER_PATTERN = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
# Arbitrary entropy-coded data, repeated after each restart marker in case the decoder expects one.
_PROBE_BYTES = bytes(range(0xA5, 0xE5)) + b"".join(
    bytes((0xFF, code, *range(0xA5, 0xE5))) for code in range(0xD0, 0xD8)
)


def restore_end_marker(path: Path, max_pixels: int) -> Path | io.BytesIO:
    """Return the argument for `Image.open`: repaired content if `path` is a JPEG that lacks only its EOI marker.

    Any other file, and an image over `max_pixels`, is returned as `path`, so a truncated JPEG still fails to load.
    """
    with path.open("rb") as file:
        if file.read(len(_SIGNATURE)) != _SIGNATURE or file.seek(-2, os.SEEK_END) > _MAX_FILE_BYTES:
            return path
        if file.read() == _END_MARKER:
            return path
        file.seek(0)
        content = file.read()
    end = _find_end_of_scans(content)
    if end is None or content.startswith(_END_MARKER, end):
        return path
    # An interrupted copy may be padded with zeros, which would decode as image data.
    content = content[: min(end, len(content[:end].rstrip(b"\0")) + 2)].rstrip(b"\xff")
    with Image.open(io.BytesIO(content), formats=["JPEG"]) as image:
        if image.width * image.height > max_pixels:
            return path
    # libjpeg accepts an early EOI and fills the rest with grey. The data is complete if what follows has no effect.
    is_complete = _checksum_pixels(content + _END_MARKER) == _checksum_pixels(content + _PROBE_BYTES + _END_MARKER)
    return io.BytesIO(content + _END_MARKER) if is_complete else path


def _find_end_of_scans(content: bytes) -> int | None:
    """Return the offset at which the last scan ends, or None if a progressive or per-component scan is missing."""
    missing_coefficients: set[tuple[int, int]] = set()
    offset = 2
    while marker := _MARKER_PATTERN.search(content, offset):
        offset = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
        code, header = marker[0][1], content[marker.end() + 2 : offset]
        if code in _START_OF_FRAME:
            missing_coefficients = {(channel_id, index) for channel_id in header[6::3] for index in range(64)}
        # The low 4 bits of a scan header's last byte count the bits that later scans refine.
        elif code == _START_OF_SCAN and len(header) > 3 and not header[-1] & 0x0F:
            indices = range(header[-3], header[-2] + 1)
            missing_coefficients -= {(channel_id, index) for channel_id in header[1:-3:2] for index in indices}
            if not missing_coefficients:
                return next_marker.start() if (next_marker := _MARKER_PATTERN.search(content, offset)) else len(content)
    return None


def _checksum_pixels(content: bytes) -> int:
    with Image.open(io.BytesIO(content), formats=["JPEG"]) as image:
        image.draft("L", image.size)
        return zlib.crc32(image.tobytes())
