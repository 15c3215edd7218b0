"""Evaluation of every recogniser on test writers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from glyphfill.errors import InputError
from glyphfill.raster.canvas import Coverage
from glyphfill_handwriting.corpus.queries import Writer
from glyphfill_handwriting.corpus.writer_file import build_code_mask, decode_characters
from glyphfill_handwriting.recognisers.cascade import DEFAULT_DIMENSIONS, MAX_DIMENSIONS, PROJECTIONS
from glyphfill_handwriting.recognisers.model import Recognisers
from glyphfill_handwriting.recognisers.normalisation import normalise_glyphs
from glyphfill_handwriting.recognisers.parallel import map_batches

CURVE_DIMENSIONS = (8, 16, 24, 32, 48, 64, 96, 128, DEFAULT_DIMENSIONS, 192, MAX_DIMENSIONS)
_BATCH_SIZE = 4096


@dataclass(frozen=True)
class ErrorCounts:
    sample_count: int
    two_stage_errors: int
    # Shaped (PROJECTIONS, CURVE_DIMENSIONS).
    cascade_errors: NDArray[np.int64]

    def __add__(self, other: ErrorCounts) -> ErrorCounts:
        return ErrorCounts(
            self.sample_count + other.sample_count,
            self.two_stage_errors + other.two_stage_errors,
            self.cascade_errors + other.cascade_errors,
        )

    def get_error_count(self, method: str) -> int:
        if method not in PROJECTIONS:
            return self.two_stage_errors
        return int(self.cascade_errors[PROJECTIONS.index(method), CURVE_DIMENSIONS.index(DEFAULT_DIMENSIONS)])


ZERO_COUNTS = ErrorCounts(0, 0, np.zeros((len(PROJECTIONS), len(CURVE_DIMENSIONS)), np.int64))


@dataclass(frozen=True)
class Evaluation:
    # The test writers that wrote any of the recognisers' characters.
    counts_by_writer: dict[Writer, ErrorCounts]
    # The number of test samples skipped because their characters are not among the recognisers' classes.
    unknown_sample_count: int
    synthetic: bool

    @property
    def total(self) -> ErrorCounts:
        return sum(self.counts_by_writer.values(), ZERO_COUNTS)


def check_split(training_digests: Sequence[str], test_writers: Sequence[Writer]) -> None:
    """Raise `InputError` if `test_writers` is empty, or if any has a digest in `training_digests`."""
    if not test_writers:
        raise InputError("No writer is left to test on. Train on fewer, or name the test writers.")
    if overlapping_ids := [writer.id for writer in test_writers if writer.file.digest in training_digests]:
        raise InputError(
            f"{len(overlapping_ids)} of the test writers, such as {overlapping_ids[0]}, "
            "have the same samples as a training writer. Choose writers that do not overlap."
        )


def evaluate(
    recognisers: Recognisers,
    writers: Sequence[Writer],
    characters: str | None = None,
    on_writer: Callable[[], object] = lambda: None,
) -> Evaluation:
    """Count the errors on the samples of `characters` by `writers`. None selects all characters."""
    check_split(recognisers.training_digests, writers)
    counts_by_writer: dict[Writer, ErrorCounts] = {}
    known_code_mask, unknown_sample_count = build_code_mask(recognisers.characters), 0
    for writer in writers:
        file = writer.open_file()
        requested_entries = file.select_entries(characters)
        # As one nested subscript, NumPy's overloads take mypy several minutes.
        codes = requested_entries["code"]
        is_known = known_code_mask[codes]
        entries = requested_entries[is_known]
        unknown_sample_count += len(requested_entries) - len(entries)
        for start in range(0, len(entries), _BATCH_SIZE):
            batch = entries[start : start + _BATCH_SIZE]
            batch_counts = count_errors(recognisers, decode_characters(batch), file.read_glyphs(batch["offset"]))
            counts_by_writer[writer] = counts_by_writer.get(writer, ZERO_COUNTS) + batch_counts
        on_writer()
    if not counts_by_writer:
        raise InputError("The test writers wrote none of the characters that the recognisers were trained on.")
    return Evaluation(
        counts_by_writer, unknown_sample_count, recognisers.synthetic or any(w.file.synthetic for w in writers)
    )


def count_errors(recognisers: Recognisers, characters: str, glyphs: Coverage) -> ErrorCounts:
    """Count the `glyphs` that are not classified as their `characters`, which must all be known classes."""
    label_by_character = {character: label for label, character in enumerate(recognisers.characters)}
    labels = np.array([label_by_character[character] for character in characters])

    def count_batch_errors(rows: slice) -> ErrorCounts:
        normalised_glyphs = normalise_glyphs(glyphs[rows])
        cascade_labels = recognisers.cascade.predict_labels(normalised_glyphs, PROJECTIONS, CURVE_DIMENSIONS)
        return ErrorCounts(
            len(normalised_glyphs),
            int((recognisers.two_stage.predict_labels(normalised_glyphs) != labels[rows]).sum()),
            (cascade_labels != labels[rows]).sum(-1),
        )

    return sum(map_batches(count_batch_errors, len(labels)), ZERO_COUNTS)
