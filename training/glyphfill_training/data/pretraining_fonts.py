"""The fonts that the base is pretrained on."""

from pathlib import Path

import numpy as np

from glyphfill import charsets
from glyphfill.errors import InputError
from glyphfill.raster.canvas import Coverage
from glyphfill.samples import read_source_sfnt
from glyphfill.sources.library import Source, bundled
from glyphfill.sources.registry import get_registered_source, list_source_names
from glyphfill_training.data.splits import TEST_CHARACTERS

# The probabilities of GB 2312 level 1, of GBK (mostly denser hanzi), and of other scripts.
_CHARSET_PROBABILITIES = (0.62, 0.28, 0.1)
_MIN_HANZI = 100


class PretrainingFont:
    def __init__(self, path: Path, face: str | None = None) -> None:
        self.name = path.name
        self._font = Source(read_source_sfnt(path, face, face_option="FONT#FACE"))
        self._charsets = (charsets.get_gb2312_level_1(), charsets.get_gbk(), charsets.OTHER_SCRIPTS)
        if sum(map(bool, map(self._font.rasterizer.get_extent, self._charsets[0]))) < _MIN_HANZI + len(TEST_CHARACTERS):
            raise InputError(f"{path} has too few common hanzi to pretrain on.")

    def render_random_pair(
        self, rng: np.random.Generator, source_names: tuple[str, ...] = list_source_names()
    ) -> tuple[int, Coverage, Coverage]:
        """Return a random source's embedding row, and a random character's glyph in that source and in this font."""
        while True:
            charset = self._charsets[rng.choice(len(_CHARSET_PROBABILITIES), p=_CHARSET_PROBABILITIES)]
            # Most fonts lack much of a charset. Retrying within it keeps its frequency near its probability.
            for index in rng.integers(len(charset), size=8):
                character, name = charset[index], source_names[rng.integers(len(source_names))]
                target = None if character in TEST_CHARACTERS else self._font.draw(character)
                if target and (source := bundled(name).draw(character)):
                    return get_registered_source(name).embedding_row, source.coverage, target.coverage
