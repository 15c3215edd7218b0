"""CASIA HWDB's format: records of a size, a GB code, a width, a height and grey pixels, with no file header."""

import struct
from array import array
from functools import cache

import numpy as np
from numpy.typing import NDArray

from glyphfill.raster.canvas import Coverage, to_ink
from glyphfill_handwriting.corpus.resizing import centre_image, normalise_contrast
from glyphfill_handwriting.corpus.writer_file import SIDE, CorpusFileError, WriterFile

# CASIA distributes the training set of HWDB1.0 as one file. HWDB1.0 to 1.2 together have 3.9 million samples.
MAX_SAMPLES = 5_000_000
MAX_SAMPLE_SIDE = 4096
# The character of a sample whose code is not in GBK.
UNLABELLED = "\ufffd"

_RECORD_HEADER_DTYPE = np.dtype([("size", "<u4"), ("code", ">u2"), ("width", "<u2"), ("height", "<u2")])
_RECORD_HEADER_STRUCT = struct.Struct("<I2xHH")
_PROBE_INDICES = np.arange(32)
_SCAN_BATCH_SIZE = 16_384


class GntFile(WriterFile):
    def read_image(self, offset: int) -> Coverage:
        _, width, height = _RECORD_HEADER_STRUCT.unpack_from(self._data, offset)
        pixels = np.frombuffer(self._data, np.uint8, width * height, offset + _RECORD_HEADER_DTYPE.itemsize)
        return ~pixels.reshape(height, width)

    def read_glyphs(self, offsets: NDArray[np.unsignedinteger]) -> Coverage:
        glyphs = np.empty((len(offsets), SIDE, SIDE), np.uint8)
        for glyph, offset in zip(glyphs, offsets.tolist(), strict=True):
            glyph[:] = normalise_contrast(centre_image(self.read_image(offset), SIDE, scale=SIDE))
        return glyphs

    @staticmethod
    def compute_fingerprint(image: Coverage) -> int:
        height, width = image.shape
        return int(_compute_fingerprints(~image.ravel(), *np.array([[0], [width], [height]]))[0])

    def _scan_entries(self) -> tuple[NDArray, NDArray, NDArray]:
        offsets = np.array(self._find_record_offsets(), np.int64)
        batches = np.split(offsets, range(_SCAN_BATCH_SIZE, len(offsets), _SCAN_BATCH_SIZE))
        codes, nonempty_offsets, fingerprints = map(np.concatenate, zip(*map(self._scan_batch, batches), strict=True))
        return codes, nonempty_offsets, fingerprints

    def _scan_batch(self, offsets: NDArray[np.int64]) -> tuple[NDArray, NDArray, NDArray]:
        """Return the columns of `entries` for the non-empty records at `offsets`."""
        data = np.frombuffer(self._data, np.uint8)
        records = data[offsets[:, None] + np.arange(_RECORD_HEADER_DTYPE.itemsize)].view(_RECORD_HEADER_DTYPE)[:, 0]
        widths, heights = records["width"].astype(int), records["height"].astype(int)
        if max(widths.max(), heights.max()) > MAX_SAMPLE_SIDE:
            raise CorpusFileError(self.path, f"has a sample over {MAX_SAMPLE_SIDE:,} pixels a side, the limit.")
        is_nonempty = widths * heights > 0
        fingerprints = _compute_fingerprints(
            data, offsets[is_nonempty] + _RECORD_HEADER_DTYPE.itemsize, widths[is_nonempty], heights[is_nonempty]
        )
        return _build_code_point_table()[records["code"][is_nonempty]], offsets[is_nonempty], fingerprints

    def _find_record_offsets(self) -> array[int]:
        """Return the byte offset of each record."""
        data, end = self._data, len(self._data)
        unpack_header, header_bytes = _RECORD_HEADER_STRUCT.unpack_from, _RECORD_HEADER_DTYPE.itemsize
        offsets = array("q")
        offset = 0
        for record_number in range(1, MAX_SAMPLES + 1):
            if offset + header_bytes > end:
                break
            size, width, height = unpack_header(data, offset)
            if size != header_bytes + width * height:
                cause = f"is damaged at byte {offset:,}" if offsets else "is not a CASIA .gnt file"
                raise CorpusFileError(
                    self.path, f"{cause}: record {record_number}'s size does not match its width and height."
                )
            offsets.append(offset)
            offset += size
            if offset == end:
                return offsets
        else:
            raise CorpusFileError(self.path, f"has over {MAX_SAMPLES:,} samples, the limit for one file. Split it.")
        last_record_number = len(offsets) + (offset < end)
        raise CorpusFileError(self.path, f"is truncated: it ends inside record {last_record_number:,}. Copy it again.")


@cache
def _build_code_point_table() -> NDArray[np.uint16]:
    """The code point of every two-byte code. ASCII is padded with a zero byte."""
    table = np.full((256, 256), ord(UNLABELLED), np.uint16)
    table[0x21:0x7F, 0] = table[0, 0x21:0x7F] = np.arange(0x21, 0x7F)
    lead_bytes, trail_bytes = np.meshgrid(np.r_[0x81:0xFF], np.r_[0x40:0x7F, 0x80:0xFF], indexing="ij")
    text = np.stack([lead_bytes, trail_bytes], -1).astype(np.uint8).tobytes().decode("gb18030")
    table[lead_bytes, trail_bytes] = np.frombuffer(text.encode("utf-16-le"), "<u2").reshape(lead_bytes.shape)
    return table.ravel()


def _compute_fingerprints(
    grey: NDArray[np.uint8], starts: NDArray, widths: NDArray, heights: NDArray
) -> NDArray[np.uint32]:
    """Hash each sample's size and 32 pixels of its middle row. Reading only those keeps indexing fast."""
    probe_offsets = (starts + heights // 2 * widths)[:, None] + (widths[:, None] * _PROBE_INDICES >> 5)
    probe_bits = np.packbits(to_ink(~grey[probe_offsets], threshold=0.25)).view("<u4")
    return probe_bits ^ (widths << 16 | heights).astype(np.uint32)
