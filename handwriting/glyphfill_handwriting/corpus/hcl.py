"""HCL2000's format: a 512-byte header, then the 3,755 level-1 characters of GB 2312 as 64 × 64 bits each."""

import struct
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glyphfill.charsets import get_gb2312_level_1
from glyphfill.errors import InputError
from glyphfill.files import read_prefix, require_replaceable_file, stage_output
from glyphfill.raster.canvas import Coverage, to_ink
from glyphfill_handwriting.corpus.resizing import resize_image
from glyphfill_handwriting.corpus.traits import NO_TRAITS, Traits
from glyphfill_handwriting.corpus.writer_file import SIDE, CorpusFileError, Handwriting, WriterFile

# Width, height, gender, age, occupation, education, and Glyphfill's mark in the format's reserved bytes. The name and
# the address are in the padding ("10x" and "100x"), so they are never read and are written as zeros.
_HEADER = struct.Struct("2x BB 10x BBB 100x B 374x 20s")
_MARK, _SYNTHETIC_MARK = b"glyphfill", b"glyphfill synthetic\0"
_SAMPLE_BYTES = SIDE * SIDE // 8
_SAMPLE_COUNT = 3755
FILE_BYTES = _HEADER.size + _SAMPLE_COUNT * _SAMPLE_BYTES
_ROW_WEIGHTS = np.cumprod(np.full(SIDE, 0x9E3779B97F4A7C15, np.uint64))


class HclFile(WriterFile):
    """An HCL2000 file. A blank sample is treated as missing."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        size = len(self._data)
        if size >= 4 and self._data[2:4] != bytes((SIDE, SIDE)):
            raise CorpusFileError(path, f"is not an HCL2000 file: its header does not give {SIDE} × {SIDE} samples.")
        if size != FILE_BYTES:
            cause = "truncated" if size < FILE_BYTES else "too long for an HCL2000 file"
            raise CorpusFileError(path, f"is {cause}: {size:,} bytes, not {FILE_BYTES:,}. Copy it again.")
        _, _, *codes, mark = _HEADER.unpack_from(self._data)
        self.traits = Traits(*codes)
        self.synthetic = mark == _SYNTHETIC_MARK
        self._bits = np.frombuffer(self._data, np.uint8, offset=_HEADER.size).reshape(-1, _SAMPLE_BYTES)

    def read_image(self, offset: int) -> Coverage:
        return self.read_glyphs(np.array([offset], np.uint32))[0]

    def read_glyphs(self, offsets: NDArray[np.unsignedinteger]) -> Coverage:
        ink = np.unpackbits(self._bits[(offsets - _HEADER.size) // _SAMPLE_BYTES])
        return np.multiply(ink, 255, out=ink).reshape(-1, SIDE, SIDE)

    @staticmethod
    def compute_fingerprint(image: Coverage) -> int:
        return int(_compute_fingerprints(_pack_glyphs(resize_image(image, SIDE, SIDE)[None]))[0])

    def _scan_entries(self) -> tuple[NDArray, NDArray, NDArray]:
        fingerprints = _compute_fingerprints(self._bits)
        has_ink = fingerprints != 0
        has_ink[~has_ink] = self._bits[~has_ink].any(1)
        slots = np.flatnonzero(has_ink)
        return _get_code_points()[slots], _HEADER.size + slots * _SAMPLE_BYTES, fingerprints[slots]


def write_hcl(
    path: str | Path, handwriting: Handwriting, traits: Traits = NO_TRAITS, *, synthetic: bool = False
) -> int:
    """Write the first sample of each level-1 character, leave the others blank, and return the number written."""
    path = Path(path)
    check_destination(path)
    slot_by_character = {character: slot for slot, character in enumerate(get_gb2312_level_1())}
    bits = np.zeros((_SAMPLE_COUNT, _SAMPLE_BYTES), np.uint8)
    for character, sample in zip(handwriting.characters[::-1], _pack_glyphs(handwriting.glyphs)[::-1], strict=True):
        if character in slot_by_character:
            bits[slot_by_character[character]] = sample
    if not (written_count := int(bits.any(1).sum())):
        raise InputError(f"There is nothing to write to {path}: HCL2000 holds only level-1 characters of GB 2312.")
    header = _HEADER.pack(SIDE, SIDE, *(code or 0 for code in traits), _SYNTHETIC_MARK if synthetic else _MARK)
    with stage_output(path) as staging_path:
        staging_path.write_bytes(header + bits.tobytes())
    return written_count


def check_destination(path: Path) -> None:
    """Raise `InputError` unless `path` ends in .hcl and is new or was written by Glyphfill."""
    if path.suffix.lower() != ".hcl":
        raise InputError(f"{path} must end in .hcl.")
    require_replaceable_file(
        path, _has_own_mark, "Glyphfill did not write it. Choose another path, or delete it first."
    )


def _has_own_mark(path: Path) -> bool:
    header = read_prefix(path, _HEADER.size)
    return len(header) == _HEADER.size and _HEADER.unpack(header)[-1].startswith(_MARK)


@cache
def _get_code_points() -> NDArray[np.uint16]:
    return np.frombuffer(get_gb2312_level_1().encode("utf-16-le"), "<u2")


def _pack_glyphs(glyphs: Coverage) -> NDArray[np.uint8]:
    return np.packbits(to_ink(glyphs)).reshape(len(glyphs), _SAMPLE_BYTES)


def _compute_fingerprints(bits: NDArray[np.uint8]) -> NDArray[np.uint64]:
    return np.einsum("ij,j->i", bits.view("<u8"), _ROW_WEIGHTS) >> np.uint64(32)
