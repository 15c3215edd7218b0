"""Search of a corpus for the sample, and so the writer, that matches an image."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np

from glyphfill.errors import InputError
from glyphfill.raster.canvas import Coverage, compute_ink_boxes, to_ink
from glyphfill.raster.image_io import UnusableImageError, read_grey_image
from glyphfill_handwriting.corpus.queries import Corpus, Sample, Writer, load_glyphs
from glyphfill_handwriting.corpus.resizing import centre_image, normalise_contrast, resize_image
from glyphfill_handwriting.corpus.writer_file import SIDE

_PROBE_WRITER_COUNT = 3
_CANDIDATES_PER_WRITER = 4
_BATCH_SIZE = 4096


class Match(NamedTuple):
    sample: Sample
    # Whether the binarised pixels are equal after resizing the image to the sample's size.
    exact: bool
    # The cosine similarity of their gradient features, from 0 to 1.
    similarity: float


def read_image(path: Path) -> Coverage:
    """Read an image of one character, dark on light or light on dark."""
    try:
        grey, opacity = read_grey_image(path)
    except UnusableImageError as error:
        raise InputError(f"{path} is {error}. Save one character as a PNG.") from error
    if opacity is not None:
        grey = ~(~grey * (opacity / np.float32(255))).astype(np.uint8)
    if grey.min() == grey.max():
        raise InputError(f"{path} is blank.")
    # A tight crop of 一 may be mostly ink, but ink never fills all of an image's edge.
    border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
    return ~grey if border.mean() > 0.7 * grey.min() + 0.3 * grey.max() else grey


def who_wrote(
    corpus: Corpus,
    image: Coverage,
    character: str | None = None,
    writers: Sequence[Writer] | None = None,
    limit: int = 5,
) -> list[Match]:
    """Return the exact matches of `image`, or else the `limit` most similar samples, best first."""
    writers = corpus.writers() if writers is None else writers
    candidates = (
        sample for sample in corpus.find_samples_by_fingerprint(image, writers) if character in (None, sample.character)
    )
    if exact_matches := [Match(sample, True, 1.0) for sample in candidates if _is_same_ink(sample.image(), image)]:
        return exact_matches
    background = np.percentile(image, 25).astype(np.uint8)
    ink = normalise_contrast(np.maximum(image, background) - background)
    left, top, right, bottom = compute_ink_boxes(ink[None])[0]
    glyph = centre_image(ink[top:bottom, left:right], SIDE, scale=SIDE)
    if character is None:
        probe_writers = sorted(writers, key=lambda writer: -writer.file.sample_count)[:_PROBE_WRITER_COUNT]
        references = (list(_limit_repeats(corpus.samples(None, [writer]))) for writer in probe_writers)
        candidate_matches = (
            match for samples in references for match in _find_similar_samples(glyph, samples, _CANDIDATES_PER_WRITER)
        )
        character = "".join(match.sample.character for match in candidate_matches)
    return _find_similar_samples(glyph, list(corpus.samples(character, writers)), limit)


def _limit_repeats(samples: Iterable[Sample]) -> Iterator[Sample]:
    """Yield the first `_PROBE_WRITER_COUNT` samples of each character. A concatenated file has hundreds of each."""
    counts: Counter[str] = Counter()
    for sample in samples:
        counts[sample.character] += 1
        if counts[sample.character] <= _PROBE_WRITER_COUNT:
            yield sample


def _is_same_ink(stored_image: Coverage, image: Coverage) -> bool:
    return np.array_equal(to_ink(stored_image), to_ink(resize_image(image, *stored_image.shape[::-1])))


def _find_similar_samples(glyph: Coverage, samples: list[Sample], limit: int) -> list[Match]:
    # Imported lazily: loading OpenCV takes longer than finding an exact match.
    from glyphfill_handwriting.recognisers.features import extract_gradient_features
    from glyphfill_handwriting.recognisers.normalisation import normalise_glyphs

    if not samples:
        return []
    query = extract_gradient_features(normalise_glyphs(glyph[None]))[0]
    batches = batched(samples, _BATCH_SIZE, strict=False)
    similarities = np.concatenate(
        [extract_gradient_features(normalise_glyphs(load_glyphs(batch))) @ query for batch in batches]
    )
    return [
        Match(samples[index], False, round(float(similarities[index]), 4))
        for index in np.argsort(-similarities)[:limit]
    ]
