"""Builds everything that a trainer needs from a `SampleSet`."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from glyphfill.samples.sample_set import SampleSet
from glyphfill_training.data.pairs import Pairs, SourceChain
from glyphfill_training.data.style_statistics import StyleStatistics, measure_style_statistics

MAX_HELD_OUT = 32
_MIN_HELD_OUT = 2
_SAMPLES_PER_HELD_OUT_SAMPLE = 12


@dataclass(frozen=True)
class Dataset:
    sources: SourceChain
    statistics: StyleStatistics
    training_pairs: Pairs
    held_out_pairs: Pairs

    def generate_batches(self, batch_size: int, seed: int) -> Iterator[Pairs]:
        """Yield batches of `training_pairs` indefinitely, reshuffled for each epoch."""
        rng, pending_indices = np.random.default_rng(seed), np.empty(0, int)
        while True:
            while len(pending_indices) < batch_size:
                pending_indices = np.concatenate([pending_indices, rng.permutation(len(self.training_pairs))])
            yield self.training_pairs.select_subset(pending_indices[:batch_size])
            pending_indices = pending_indices[batch_size:]


def create_dataset(samples: SampleSet, sources: SourceChain, seed: int) -> Dataset:
    """Pair `samples` with glyphs of `sources`, measure the style and hold out the validation pairs."""
    pairs = sources.create_pairs(samples, seed)
    statistics = measure_style_statistics(pairs, samples.is_handwritten)
    return Dataset(sources, statistics, *split_pairs(pairs, samples.redrawn_characters))


def split_pairs(pairs: Pairs, redrawn_characters: str) -> tuple[Pairs, Pairs]:
    """Return the training pairs and the held-out pairs. `redrawn_characters` correct the style, so none is held out."""
    held_out_count = np.clip(len(pairs) // _SAMPLES_PER_HELD_OUT_SAMPLE, _MIN_HELD_OUT, MAX_HELD_OUT)
    is_candidate = ~np.isin(list(pairs.characters), list(redrawn_characters))
    is_held_out = is_candidate & (is_candidate.cumsum() <= held_out_count)
    return pairs.select_subset(np.flatnonzero(~is_held_out)), pairs.select_subset(np.flatnonzero(is_held_out))
