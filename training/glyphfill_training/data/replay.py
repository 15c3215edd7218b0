"""Random source glyphs without a sample, replayed in training for the preservation loss."""

import torch

from glyphfill import charsets
from glyphfill.raster.canvas import Coverage
from glyphfill_training.data.pairs import SourceChain
from glyphfill_training.data.splits import TEST_CHARACTERS

_FALLBACK_FRACTION = 0.25


def render_random_non_hanzi(sources: SourceChain) -> Coverage:
    return _render_random_glyph(charsets.OTHER_SCRIPTS, sources)


def render_random_hanzi(sources: SourceChain) -> Coverage:
    """Sample from GBK, most of which is denser than typical sample characters."""
    return _render_random_glyph(charsets.get_gbk(), sources)


def _render_random_glyph(characters: str, sources: SourceChain) -> Coverage:
    use_fallback = bool(torch.rand(()) < _FALLBACK_FRACTION)
    while True:
        character = characters[int(torch.randint(len(characters), ()))]
        if character not in TEST_CHARACTERS and (glyph := sources.render_glyph(character, use_fallback)) is not None:
            return glyph
