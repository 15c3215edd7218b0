"""All four recognisers, trained together and saved as one file."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray

from glyphfill.errors import InputError
from glyphfill.files import stage_output
from glyphfill.raster.canvas import Coverage
from glyphfill_handwriting.recognisers.cascade import DEFAULT_DIMENSIONS, MAX_DIMENSIONS, PROJECTIONS, CascadeClassifier
from glyphfill_handwriting.recognisers.features import ELEMENT_SIZE, GRADIENT_SIZE
from glyphfill_handwriting.recognisers.normalisation import normalise_glyphs
from glyphfill_handwriting.recognisers.parallel import map_batches
from glyphfill_handwriting.recognisers.two_stage import TwoStageClassifier

TWO_STAGE = "two-stage"
METHODS = (TWO_STAGE, *PROJECTIONS)
MAX_MODEL_BYTES = 256 << 20
# Increment when normalisation or features change, since saved means would no longer match.
_FORMAT_VERSION = 1


@dataclass(frozen=True)
class Recognisers:
    # The character of each class.
    characters: str
    two_stage: TwoStageClassifier
    cascade: CascadeClassifier
    # The digests of the training writers' files, so that evaluation can reject them as test writers.
    training_digests: tuple[str, ...]
    synthetic: bool

    def recognise(self, glyphs: Coverage, method: str = "lda") -> str:
        """Return the character that `method`, one of METHODS, predicts for each of `glyphs`: (N, height, width)."""
        if method not in METHODS:
            raise InputError(f"There is no recogniser {method!r}. Choose from {', '.join(METHODS)}.")

        def classify_batch(rows: slice) -> NDArray[np.intp]:
            normalised_glyphs = normalise_glyphs(glyphs[rows])
            if method == TWO_STAGE:
                return self.two_stage.predict_labels(normalised_glyphs)
            return self.cascade.predict_labels(normalised_glyphs, [method], [DEFAULT_DIMENSIONS])[0, 0]

        return "".join(self.characters[label] for batch in map_batches(classify_batch, len(glyphs)) for label in batch)

    def save_npz(self, path: Path) -> None:
        with stage_output(path) as staging_path, staging_path.open("wb") as file:
            np.savez(
                file,
                format=_FORMAT_VERSION,
                characters=self.characters,
                element_means=self.two_stage.means,
                whitening=self.two_stage.whitening,
                gradient_means=self.cascade.means,
                projections=self.cascade.projections,
                trained_on=np.array(self.training_digests, str),
                synthetic=self.synthetic,
            )

    @classmethod
    def load_npz(cls, path: Path) -> Recognisers:
        with path.open("rb") as file:
            try:
                return cls._read_archive(file)
            except (BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, OSError, RuntimeError) as error:
                message = f"{path} is not a recogniser file of this version. Make one with `glyphfill corpus train`."
                raise InputError(message) from error

    @classmethod
    def _read_archive(cls, file: BinaryIO) -> Recognisers:
        with NpzFile(file, allow_pickle=False) as archive:
            members = archive.zip.infolist() if archive.zip else []
            if sum(member.file_size for member in members) > MAX_MODEL_BYTES or archive["format"] != _FORMAT_VERSION:
                raise ValueError("the archive exceeds MAX_MODEL_BYTES, or has another format version")
            class_count = len(characters := str(archive["characters"]))
            two_stage = TwoStageClassifier(
                _validate_matrix(archive["element_means"], class_count, ELEMENT_SIZE),
                _validate_matrix(archive["whitening"], ELEMENT_SIZE, ELEMENT_SIZE),
            )
            cascade = CascadeClassifier(
                _validate_matrix(archive["gradient_means"], class_count, GRADIENT_SIZE),
                _validate_matrix(archive["projections"], len(PROJECTIONS), GRADIENT_SIZE, MAX_DIMENSIONS),
            )
            return cls(
                characters, two_stage, cascade, tuple(map(str, archive["trained_on"])), bool(archive["synthetic"])
            )


def _validate_matrix(array: NDArray, *shape: int) -> NDArray[np.float32]:
    if array.shape != shape or array.dtype != np.float32 or not array.size:
        raise ValueError(f"expected a non-empty float32 array of shape {shape}, got {array.dtype} {array.shape}")
    return array
