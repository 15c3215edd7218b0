"""The base class of the corpus formats: a memory-mapped file of one writer's samples."""

import hashlib
import mmap
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from glyphfill.errors import InputError
from glyphfill.raster.canvas import Coverage
from glyphfill_handwriting.corpus.traits import NO_TRAITS

SIDE = 64
MAX_FILE_BYTES = 64 << 30
# At SIDE × SIDE bytes each, these take 800 MB.
MAX_LOADED_SAMPLES = 200_000

ENTRY_DTYPE = np.dtype([("code", "<u2"), ("offset", "<u4"), ("fingerprint", "<u4")])
# For files over 4 GB only: saved recognisers store digests of ENTRY_DTYPE arrays, which must not change.
LARGE_FILE_ENTRY_DTYPE = np.dtype([("code", "<u2"), ("offset", "<u8"), ("fingerprint", "<u4")])
# One ENTRY_DTYPE record per sample of a file: its code point, its byte offset and a fast hash of its pixels.
type Entries = NDArray[np.void]


class CorpusFileError(InputError):
    """A corpus file is truncated or of another format. `cause` never quotes content, which may be personal data."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path} {cause}")
        self.cause = cause


@dataclass(frozen=True)
class Handwriting:
    """One writer's samples at the corpus size: `glyphs[i]`, shaped (SIDE, SIDE), shows `characters[i]`."""

    characters: str
    glyphs: Coverage


def decode_characters(entries: Entries) -> str:
    return entries["code"].tobytes().decode("utf-16-le")


def build_code_mask(characters: str | None) -> NDArray[np.bool_]:
    """Return a mask over all 16-bit codes that is True for `characters`. None selects all."""
    code_mask = np.full(1 << 16, characters is None)
    code_mask[[code for code in map(ord, characters or "") if code < len(code_mask)]] = True
    return code_mask


class WriterFile(ABC):
    """A memory-mapped corpus file. It stays open for as long as this object lives."""

    traits = NO_TRAITS
    # True if Glyphfill generated the file from fonts or a style.
    synthetic = False

    def __init__(self, path: Path) -> None:
        self.path = path
        size = path.stat().st_size
        if not size or not path.is_file():
            raise CorpusFileError(path, "is empty or not a file. Copy it again from the corpus.")
        if size > MAX_FILE_BYTES:
            raise CorpusFileError(path, f"is over {MAX_FILE_BYTES >> 30} GB, the limit for one corpus file. Split it.")
        with path.open("rb") as file:
            self._data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    @cached_property
    def entries(self) -> Entries:
        """The entry of every sample, in file order. The first access validates the whole file."""
        codes, offsets, fingerprints = self._scan_entries()
        entries = np.empty(len(codes), ENTRY_DTYPE if len(self._data) <= 1 << 32 else LARGE_FILE_ENTRY_DTYPE)
        entries["code"], entries["offset"], entries["fingerprint"] = codes, offsets, fingerprints
        return entries

    @property
    def characters(self) -> str:
        """The character of each sample. Characters may be missing or repeated."""
        return decode_characters(self.entries)

    @property
    def digest(self) -> str:
        """A hash of `entries`, independent of the file's name and header."""
        return hashlib.sha256(self.entries.tobytes()).hexdigest()[:32]

    def select_entries(self, characters: str | None = None) -> Entries:
        """Return the entries of `characters`. None selects all."""
        # As one nested subscript, NumPy's overloads take mypy several minutes.
        is_requested = build_code_mask(characters)[self.entries["code"]]
        return self.entries[is_requested]

    def handwriting(self, characters: str | None = None) -> Handwriting:
        entries = self.select_entries(characters)
        if len(entries) > MAX_LOADED_SAMPLES:
            raise CorpusFileError(
                self.path,
                f"has {len(entries):,} samples, and the limit for one writer is {MAX_LOADED_SAMPLES:,}. "
                "It concatenates many writers: use one of the per-writer files.",
            )
        return Handwriting(decode_characters(entries), self.read_glyphs(entries["offset"]))

    @abstractmethod
    def read_image(self, offset: int) -> Coverage:
        """Return the sample at `offset`, at its stored size."""

    @abstractmethod
    def read_glyphs(self, offsets: NDArray[np.unsignedinteger]) -> Coverage:
        """Return the contrast-normalised samples at `offsets`, shaped (N, SIDE, SIDE)."""

    @staticmethod
    @abstractmethod
    def compute_fingerprint(image: Coverage) -> int:
        """Return the fingerprint that `image` would have as a sample in this format."""

    @abstractmethod
    def _scan_entries(self) -> tuple[NDArray, NDArray, NDArray]:
        """Return the columns of `entries`."""
