"""Training every recogniser in one pass over the writers, in memory that does not grow with their number."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from glyphfill.errors import InputError
from glyphfill_handwriting.corpus.gnt import UNLABELLED
from glyphfill_handwriting.corpus.queries import Writer
from glyphfill_handwriting.corpus.writer_file import Entries, decode_characters
from glyphfill_handwriting.recognisers.cascade import MAX_DIMENSIONS, CascadeClassifier
from glyphfill_handwriting.recognisers.embedding import solve_embedding
from glyphfill_handwriting.recognisers.features import (
    ELEMENT_SIZE,
    GRADIENT_SIZE,
    Features,
    extract_directional_elements,
    extract_gradient_features,
)
from glyphfill_handwriting.recognisers.model import Recognisers
from glyphfill_handwriting.recognisers.normalisation import normalise_glyphs
from glyphfill_handwriting.recognisers.parallel import map_batches
from glyphfill_handwriting.recognisers.scatter_matrices import Block, ClassScatter, LocalityScatter, MarginScatter
from glyphfill_handwriting.recognisers.two_stage import TwoStageClassifier

# LPP and MFA look for a sample's neighbours among the writers of its block.
MAX_BLOCK_WRITERS = 50
MAX_BLOCK_SAMPLES = 200_000
_SHRINKAGE = 0.3


class _Shard(NamedTuple):
    """The samples of one file that belong to one block: all of them, unless the file concatenates many writers."""

    writer: Writer
    entries: Entries
    is_last: bool = True


# As in `map_batches`, BLAS's own threads would only stall on these small products.
@threadpool_limits.wrap(1, "blas")
def train(
    writers: Sequence[Writer], characters: str | None = None, on_writer: Callable[[], object] = lambda: None
) -> Recognisers:
    """Train on the samples of `characters` by `writers`. None selects all. `on_writer` is called after each file."""
    classes, concatenated_files = _inspect_files(writers, characters)
    element_scatter, gradient_scatter = (
        ClassScatter(len(classes), ELEMENT_SIZE),
        ClassScatter(len(classes), GRADIENT_SIZE),
    )
    locality_scatter, margin_scatter = LocalityScatter(GRADIENT_SIZE), MarginScatter(GRADIENT_SIZE)
    for shards in _plan_blocks(writers, classes, concatenated_files):
        block = _read_block(shards, classes, element_scatter, on_writer)
        for scatter in (gradient_scatter, locality_scatter, margin_scatter):
            scatter.add_block(block)
        del block  # free it before the next block is allocated
    whitening = solve_embedding(element_scatter.build_objective(), ELEMENT_SIZE, _SHRINKAGE)
    projections = [
        solve_embedding(scatter.build_objective(), MAX_DIMENSIONS, _SHRINKAGE)
        for scatter in (gradient_scatter, locality_scatter, margin_scatter)
    ]
    return Recognisers(
        classes,
        TwoStageClassifier(element_scatter.means.astype(np.float32), whitening.astype(np.float32)),
        CascadeClassifier(gradient_scatter.means.astype(np.float32), np.array(projections, np.float32)),
        training_digests=tuple(writer.file.digest for writer in writers),
        synthetic=any(writer.file.synthetic for writer in writers),
    )


def _inspect_files(writers: Sequence[Writer], characters: str | None) -> tuple[str, set[Writer]]:
    """Return the characters to train on, and the files that have too many samples of them for one block."""
    found_characters: set[str] = set()
    concatenated_files = set()
    for writer in writers:
        entries = writer.open_file().select_entries(characters)
        found_characters.update(decode_characters(entries))
        if _count_shards(entries[entries["code"] != ord(UNLABELLED)]) > 1:
            concatenated_files.add(writer)
    if len(classes := sorted(found_characters - {UNLABELLED})) < 2:
        raise InputError("The training writers have fewer than two characters. Select more writers or characters.")
    return "".join(classes), concatenated_files


def _count_shards(entries: Entries) -> int:
    """Return how many blocks `entries` need. The neighbour search is quadratic in a block's samples per class."""
    max_class_size = np.bincount(entries["code"], minlength=1).max()
    return math.ceil(max(len(entries) / MAX_BLOCK_SAMPLES, max_class_size / MAX_BLOCK_WRITERS))


def _plan_blocks(writers: Sequence[Writer], classes: str, concatenated_files: set[Writer]) -> Iterator[list[_Shard]]:
    """Yield the shards of each block. Consecutive writers fill as few blocks of equal size as the limits allow."""
    if single_writers := [writer for writer in writers if writer not in concatenated_files]:
        max_sample_count = max(writer.file.sample_count for writer in single_writers)
        block_size = min(MAX_BLOCK_WRITERS, max(1, MAX_BLOCK_SAMPLES // max_sample_count))
        for indices in np.array_split(np.arange(len(single_writers)), math.ceil(len(single_writers) / block_size)):
            block_writers = (single_writers[index] for index in indices.tolist())
            yield [_Shard(writer, writer.open_file().select_entries(classes)) for writer in block_writers]
    for writer in filter(concatenated_files.__contains__, writers):
        entries = writer.open_file().select_entries(classes)
        # A stride over entries sorted by class spreads each class evenly, whatever the order of the file.
        entries, shard_count = entries[np.argsort(entries["code"], kind="stable")], _count_shards(entries)
        for index in range(shard_count):
            yield [_Shard(writer, np.sort(entries[index::shard_count], order="offset"), index == shard_count - 1)]


def _read_block(
    shards: Sequence[_Shard], classes: str, element_scatter: ClassScatter, on_writer: Callable[[], object]
) -> Block:
    """Return the gradient features of `shards`, and add their directional elements to `element_scatter`."""
    labels = [_encode_labels(shard.entries["code"], classes) for shard in shards]
    order = np.argsort(np.concatenate(labels), kind="stable")
    block = Block(np.empty((len(order), GRADIENT_SIZE), np.float32), np.concatenate(labels)[order])
    shard_rows = np.split(np.argsort(order), np.cumsum([len(shard_labels) for shard_labels in labels])[:-1])
    for shard, rows in zip(shards, shard_rows, strict=True):
        block.features[rows], shard_elements = _extract_features(shard)
        element_scatter.add_block(Block(shard_elements, block.labels[rows]))
        if shard.is_last:
            on_writer()
    return block


def _extract_features(shard: _Shard) -> tuple[Features, Features]:
    """Return the gradient features and the directional elements of `shard`."""
    file, offsets = shard.writer.open_file(), shard.entries["offset"]
    gradients, elements = (np.empty((len(offsets), size), np.float32) for size in (GRADIENT_SIZE, ELEMENT_SIZE))

    def extract_batch(rows: slice) -> None:
        normalised_glyphs = normalise_glyphs(file.read_glyphs(offsets[rows]))
        gradients[rows], elements[rows] = (
            extract_gradient_features(normalised_glyphs),
            extract_directional_elements(normalised_glyphs),
        )

    map_batches(extract_batch, len(offsets))
    return gradients, elements


def _encode_labels(codes: NDArray[np.uint16], classes: str) -> NDArray[np.intp]:
    return np.searchsorted(np.frombuffer(classes.encode("utf-16-le"), "<u2"), codes)
