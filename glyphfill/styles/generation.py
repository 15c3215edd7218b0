"""From characters to bitmaps. The service, `LocalGlyphs` and validation all generate through `generate_glyphs`."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from glyphfill.errors import InputError
from glyphfill.inference.backend import Backend
from glyphfill.inference.tensor_spec import AGREEMENT_OUTPUT, COVERAGE_OUTPUT, RIGID_INPUT, SOURCE_INPUT
from glyphfill.raster.canvas import CANVAS_SIZE, Coverage
from glyphfill.sources.library import SourceGlyph
from glyphfill.styles.glyph import Glyph, Status
from glyphfill.styles.postprocessing import inspect_glyph
from glyphfill.styles.style import AbstractStyle

# Takes "rasterize", "infer" or "inspect", and returns a context manager that encloses that stage.
type StageTimer = Callable[[str], AbstractContextManager[object]]


def generate_glyphs(
    style: AbstractStyle, characters: Sequence[str], backend: Backend, time_stage: StageTimer = nullcontext
) -> list[Glyph]:
    """Return one glyph for each of `characters`, in order, from a single batch on `backend`. It is thread-safe."""
    with time_stage("rasterize"):
        sources = {character: source for character in characters if (source := style.render_source_glyph(character))}
    glyphs = {}
    if sources:
        with time_stage("infer"):
            coverages, agreements = _run_inference(style, list(sources.values()), backend)
        with time_stage("inspect"):
            glyphs = {
                character: _create_glyph(style, character, source, coverage, agreement)
                for (character, source), coverage, agreement in zip(sources.items(), coverages, agreements, strict=True)
            }
    return [glyphs.get(character) or _create_unsupported_glyph(style, character) for character in characters]


def validate_codepoints(codepoints: Iterable[int]) -> None:
    """Raise `InputError` unless all of `codepoints` are Unicode scalar values."""
    for codepoint in codepoints:
        if codepoint > sys.maxunicode or 0xD800 <= codepoint <= 0xDFFF:
            raise InputError(
                f"U+{codepoint:04X} is not a character. Pass code points up to U+10FFFF, not UTF-16 code units."
            )


def _run_inference(
    style: AbstractStyle, sources: Sequence[SourceGlyph], backend: Backend
) -> tuple[Coverage, list[int]]:
    """Return the coverage and the agreement for each of `sources`."""
    inputs = {
        SOURCE_INPUT: np.array([source.coverage for source in sources]),
        RIGID_INPUT: np.array([[source.rigid] for source in sources], np.uint8),
    }
    outputs = backend.run_inference(style, {name: inputs[name] for name in style.input_names})
    coverages, agreements = outputs[COVERAGE_OUTPUT], outputs[AGREEMENT_OUTPUT]
    if (coverages.shape, coverages.dtype, agreements.size) != (inputs[SOURCE_INPUT].shape, np.uint8, len(sources)):
        raise style.create_broken_style_error("its graph returns tensors of the wrong shape or type")
    return coverages, agreements.ravel().tolist()


def _create_glyph(
    style: AbstractStyle, character: str, source: SourceGlyph, coverage: Coverage, agreement: int
) -> Glyph:
    result = inspect_glyph(source.coverage, coverage, agreement, style.manifest.blob_ratio)
    status = Status.DAMAGED if result.is_damaged else Status.OK
    return Glyph(character, status, result.coverage, style.compute_placement(source), result.confidence)


def _create_unsupported_glyph(style: AbstractStyle, character: str) -> Glyph:
    coverage = np.zeros((CANVAS_SIZE, CANVAS_SIZE), np.uint8)
    return Glyph(character, Status.UNSUPPORTED, coverage, style.manifest.placement, 0.0)
