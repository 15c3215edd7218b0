"""Reference glyphs from the bundled sources, for prompts, normalisation and cell rejection."""

import numpy as np

from glyphfill.raster.canvas import CANVAS_SIZE, EM_SQUARE, Coverage
from glyphfill.sources.library import bundled

# Regular script is the most similar to handwriting. The sans is the fallback for characters that it lacks.
_DEFAULT_SOURCES = ("kai", "hei")


def has_reference(character: str) -> bool:
    return bool(render_reference(character).max() > 127)


def render_reference(character: str, size: int = CANVAS_SIZE, sources: tuple[str, ...] = _DEFAULT_SOURCES) -> Coverage:
    """Render `character` from the first of `sources` that has it, or return a blank canvas."""
    glyphs = (bundled(name).rasterizer.render_glyph(character, EM_SQUARE, size) for name in sources)
    return next((glyph for glyph in glyphs if glyph is not None), np.zeros((size, size), np.uint8))
