"""Selects a style's sources, and pairs their glyphs with the samples."""

from dataclasses import dataclass

import numpy as np

from glyphfill.errors import InputError
from glyphfill.raster.canvas import Coverage
from glyphfill.samples.sample_set import MIN_SAMPLES, SampleSet
from glyphfill.sources.library import Source, bundled
from glyphfill.sources.registry import OWN_SOURCE_NAME, list_source_names
from glyphfill.styles.manifest import SourceRecord
from glyphfill_training.data.proportions import measure_proportions
from glyphfill_training.grids import apply_proportions
from glyphfill_training.layout_distance import compute_layout_distance
from glyphfill_training.tensors import to_glyph_tensor

_MAX_RANKING_SAMPLES = 200


@dataclass(frozen=True)
class Pairs:
    """`sources[i]` and `samples[i]` show `characters[i]`. `fallbacks[i]` does too, in a bundled source."""

    characters: str
    sources: Coverage
    fallbacks: Coverage
    samples: Coverage

    def __len__(self) -> int:
        return len(self.characters)

    def select_subset(self, indices: np.ndarray) -> Pairs:
        characters = "".join(self.characters[index] for index in indices)
        return Pairs(characters, self.sources[indices], self.fallbacks[indices], self.samples[indices])


@dataclass(frozen=True)
class SourceChain:
    """A style's sources by name, in lookup order."""

    by_name: dict[str, Source]
    # The bundled source nearest to the first. It selects the row of the base's source embedding.
    nearest_bundled_name: str

    @classmethod
    def from_samples(
        cls, samples: SampleSet, allowed_names: tuple[str, ...] = list_source_names(), own_source: bytes | None = None
    ) -> SourceChain:
        """Order `own_source` first, then `allowed_names` by layout distance to it or, without it, to `samples`."""
        by_name = {OWN_SOURCE_NAME: Source(own_source)} if own_source else {}
        reference_glyphs = dict(zip(samples.characters[:_MAX_RANKING_SAMPLES], samples.glyphs, strict=False))
        if own_source:
            reference_glyphs = {
                character: glyph.coverage
                for character in reference_glyphs
                if (glyph := by_name[OWN_SOURCE_NAME].draw(character))
            }
            if len(reference_glyphs) < MIN_SAMPLES:
                raise InputError(f"The source font has only {len(reference_glyphs)} of the sample characters.")
        ranked_names = sorted(allowed_names, key=lambda name: _compute_source_distance(bundled(name), reference_glyphs))
        return cls(by_name | {name: bundled(name) for name in ranked_names}, ranked_names[0])

    def create_records(self) -> tuple[SourceRecord, ...]:
        return tuple(SourceRecord.from_sfnt(name, source.sfnt) for name, source in self.by_name.items())

    def render_glyph(self, character: str, use_fallback: bool = False) -> Coverage | None:
        """Render `character` from the first source that has it. `use_fallback` skips the user's own source."""
        sources = (source for name, source in self.by_name.items() if not (use_fallback and name == OWN_SOURCE_NAME))
        return next((glyph.coverage for source in sources if (glyph := source.draw(character))), None)

    def create_pairs(self, samples: SampleSet, seed: int) -> Pairs:
        """Pair each of `samples` that a source has with its source glyph, shuffled by `seed`."""
        rows = []
        for index in np.random.default_rng(seed).permutation(len(samples.characters)):
            character = samples.characters[index]
            if (source := self.render_glyph(character)) is not None:
                fallback = self.render_glyph(character, use_fallback=True) if OWN_SOURCE_NAME in self.by_name else None
                rows.append((character, source, source if fallback is None else fallback, samples.glyphs[index]))
        if len(rows) < MIN_SAMPLES:
            raise InputError(
                f"The source fonts have only {len(rows)} of the sample characters, and training needs {MIN_SAMPLES}. "
                "Draw more common characters, or pass a font that has them as --source."
            )
        characters, sources, fallbacks, targets = zip(*rows, strict=True)
        return Pairs("".join(characters), np.stack(sources), np.stack(fallbacks), np.stack(targets))


def _compute_source_distance(source: Source, glyphs: dict[str, Coverage]) -> float:
    pairs = [
        (glyph.coverage, reference) for character, reference in glyphs.items() if (glyph := source.draw(character))
    ]
    if not pairs:
        return np.inf
    source_glyphs, reference_glyphs = (np.stack(column) for column in zip(*pairs, strict=True))
    # Match the width, height and slant first, so that they do not affect the ranking.
    proportions = measure_proportions(source_glyphs, reference_glyphs)
    reshaped_glyphs = apply_proportions(to_glyph_tensor(source_glyphs), proportions)
    return float(compute_layout_distance(reshaped_glyphs, to_glyph_tensor(reference_glyphs), scales=(4,)))
