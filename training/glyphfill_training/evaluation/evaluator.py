"""The benchmark: train on some characters of a font, generate others, and compare them with the font's glyphs."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, chain

import numpy as np
from PIL import Image

from glyphfill.errors import InputError
from glyphfill.inference.onnx_runtime import EmbeddedBackend
from glyphfill.raster.canvas import Coverage, Placement, to_ink
from glyphfill.raster.contact_sheet import render_contact_sheet
from glyphfill.samples.glyph_set import FontOrigin, InputGlyphSet
from glyphfill.samples.sample_set import SampleSet
from glyphfill.styles.generation import generate_glyphs
from glyphfill.styles.glyph import Glyph
from glyphfill.styles.style import AbstractStyle, InMemoryStyle
from glyphfill.styles.vectorization import VectorizationParameters, vectorize_glyphs
from glyphfill.tracing.rendering import render_outline
from glyphfill_training.data.splits import SAMPLE_CHARACTERS, TEST_CHARACTERS
from glyphfill_training.evaluation.ocr import load_ocr_model
from glyphfill_training.evaluation.scores import Scorer, Scores
from glyphfill_training.evaluation.style_gap import load_resnet
from glyphfill_training.train import TrainedStyle

_MIN_TEST_CHARACTERS = 20
_SHEET_COLUMNS = 20


@dataclass(frozen=True)
class Comparison:
    """Each array has one entry for each of `characters`."""

    characters: str
    source: Coverage
    generated: Coverage
    # `generated` after vectorization and rasterization, as a completed font renders it.
    traced: Coverage
    reference: Coverage
    confidence: np.ndarray

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(to_ink(self.reference), self.characters)

    def compute_scores(self) -> Scores:
        return self._scorer.compute_scores(to_ink(self.generated))

    def compute_traced_scores(self) -> Scores:
        return self._scorer.compute_scores(to_ink(self.traced))

    def compute_source_scores(self) -> Scores:
        return self._scorer.compute_scores(to_ink(self.source))

    def render_contact_sheet(self) -> Image.Image:
        """Return groups of three rows: `source` in grey, `traced` and `reference`."""
        rows = np.stack([self.source // 3, self.traced, self.reference])
        rows = np.pad(rows, ((0, 0), (0, -len(self.characters) % _SHEET_COLUMNS), (0, 0), (0, 0)))
        row_groups = rows.reshape(3, -1, _SHEET_COLUMNS, *rows.shape[2:]).swapaxes(0, 1)
        return render_contact_sheet(row_groups.reshape(-1, *rows.shape[2:]), _SHEET_COLUMNS)


@dataclass(frozen=True)
class EvaluationRun:
    """A `style` that was trained on a subset of `font`."""

    font: FontOrigin
    style: TrainedStyle

    def compare_glyphs(self, characters: str = TEST_CHARACTERS) -> Comparison:
        """Generate those of `characters` that both `font` and a source have."""
        trained = self.style
        style = InMemoryStyle(
            trained.cpu_graph, trained.manifest, trained.recipe.own_source, gpu_model=trained.gpu_graph
        )
        sources = {
            character: source.coverage
            for character in characters
            if self.font.rasterizer.get_extent(character) and (source := style.render_source_glyph(character))
        }
        generated = _generate_in_parallel(style, "".join(sources))
        outlines = vectorize_glyphs(VectorizationParameters.from_metadata(style.manifest), generated)
        traced = [render_outline(outline, glyph.placement) for outline, glyph in zip(outlines, generated, strict=True)]
        return Comparison(
            characters="".join(sources),
            source=np.stack(list(sources.values())),
            generated=np.stack([glyph.coverage for glyph in generated]),
            traced=np.stack(traced),
            reference=np.stack([_render_glyph(self.font, glyph.character, glyph.placement) for glyph in generated]),
            confidence=np.array([glyph.confidence for glyph in generated]),
        )


@dataclass(frozen=True)
class Evaluator:
    """`train_style` supplies the recipe and any progress reporting."""

    train_style: Callable[[SampleSet], TrainedStyle]

    def create_run(
        self, glyph_set: InputGlyphSet, sample_count: int, candidate_characters: str = SAMPLE_CHARACTERS
    ) -> EvaluationRun:
        """Train on the first `sample_count` of `candidate_characters` that `glyph_set` has."""
        font, available_characters = glyph_set.origin, set(glyph_set.characters)
        if not isinstance(font, FontOrigin):
            raise InputError(f"{glyph_set.name} is not a font. Evaluation requires a complete font or UFO.")
        if (test_character_count := len(available_characters.intersection(TEST_CHARACTERS))) < _MIN_TEST_CHARACTERS:
            raise InputError(
                f"{glyph_set.name} has only {test_character_count} of the {len(TEST_CHARACTERS)} test characters. "
                "Evaluate a complete font."
            )
        characters = "".join(filter(available_characters.__contains__, candidate_characters))[:sample_count]
        if len(characters) < sample_count:
            raise InputError(
                f"{glyph_set.name} has only {len(characters):,} characters to train on, "
                f"and {sample_count:,} samples were requested."
            )
        # Load the scoring models first, so that a missing one fails before training.
        load_ocr_model()
        load_resnet()
        placement = font.rasterizer.compute_centred_placement(characters)
        glyphs = np.stack([_render_glyph(font, character, placement) for character in characters])
        return EvaluationRun(font, self.train_style(SampleSet(characters, glyphs, placement)))


def _generate_in_parallel(style: AbstractStyle, characters: str) -> list[Glyph]:
    with closing(EmbeddedBackend(max_styles=1)) as backend, ThreadPoolExecutor(backend.worker_count) as executor:
        backend.load_model(style)
        batches = batched(characters, backend.batch_size, strict=False)
        return list(chain.from_iterable(executor.map(lambda batch: generate_glyphs(style, batch, backend), batches)))


def _render_glyph(font: FontOrigin, character: str, placement: Placement) -> Coverage:
    coverage = font.render_glyph(character, placement)
    if coverage is None:
        raise InputError(f"The font's glyph for {character} cannot be rendered.")
    return coverage
