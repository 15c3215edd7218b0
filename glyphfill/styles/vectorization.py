"""The outline stage: converts a style's generated bitmaps to outlines, in any process."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol, Self

from glyphfill.opentype.outline import Outline
from glyphfill.raster.canvas import Coverage, Placement
from glyphfill.tracing import trace_all


class GlyphBitmap(Protocol):
    """A generated glyph, such as `glyphfill.Glyph`."""

    @property
    def character(self) -> str: ...
    @property
    def coverage(self) -> Coverage: ...
    @property
    def placement(self) -> Placement: ...


class StyleMetadata(Protocol):
    """The fields that a local style's `Manifest` and a client's `StyleInfo` have in common."""

    @property
    def squareness(self) -> float: ...


@dataclass(frozen=True, slots=True)
class VectorizationParameters:
    """All that `vectorize_glyphs` needs from a style. It is pickled with each task of a worker process."""

    squareness: float

    @classmethod
    def from_metadata(cls, metadata: StyleMetadata) -> Self:
        return cls(metadata.squareness)


def vectorize_glyphs(parameters: VectorizationParameters, glyphs: Iterable[GlyphBitmap]) -> Iterator[Outline]:
    """Yield one outline for each of `glyphs`, in order, in the font units of its `placement`.

    `glyphs` is consumed lazily, in batches. A blank bitmap gives an outline with no points.
    """
    return trace_all(((glyph.coverage, glyph.placement) for glyph in glyphs), parameters.squareness)
