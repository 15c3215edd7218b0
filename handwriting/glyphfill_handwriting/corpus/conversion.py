"""Conversion of sample sets and styles to `Handwriting`, for .hcl export and recognition."""

from collections.abc import Callable

import numpy as np

from glyphfill.client.glyphs import GlyphSource, Status
from glyphfill.raster.canvas import EM_PIXELS, Coverage, compute_ink_boxes, to_ink
from glyphfill.samples.sample_set import SampleSet
from glyphfill_handwriting.corpus.resizing import centre_image, normalise_contrast
from glyphfill_handwriting.corpus.writer_file import SIDE, Handwriting


def from_samples(samples: SampleSet) -> Handwriting:
    return _build_handwriting(dict(zip(samples.characters, map(_downscale_glyph, samples.glyphs), strict=True)))


def from_style(
    source: GlyphSource,
    style: str,
    characters: str,
    version: int | None = None,
    on_glyph: Callable[[], object] = lambda: None,
) -> Handwriting:
    """Generate `characters` in `style`, omitting glyphs whose status is not OK."""
    generated = {}
    for glyph in source.stream(style, characters, version=version):
        if glyph.status == Status.OK:
            generated[glyph.character] = _downscale_glyph(glyph.coverage)
        on_glyph()
    return _build_handwriting(generated)


def _build_handwriting(glyphs: dict[str, Coverage]) -> Handwriting:
    return Handwriting("".join(glyphs), np.array(list(glyphs.values()), np.uint8).reshape(-1, SIDE, SIDE))


def _downscale_glyph(glyph: Coverage) -> Coverage:
    """Scale the em square to the corpus size, and centre and binarise the ink as in HCL2000."""
    left, top, right, bottom = compute_ink_boxes(glyph[None])[0]
    centred = centre_image(glyph[top:bottom, left:right], SIDE, SIDE / EM_PIXELS)
    return to_ink(normalise_contrast(centred)) * np.uint8(255)
