"""The interface of a glyph generator, and the types that it returns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from glyphfill.raster.canvas import Placement
from glyphfill.styles.glyph import Glyph, Status

__all__ = ["Glyph", "GlyphSource", "Status", "StyleInfo"]


@dataclass(frozen=True, slots=True)
class StyleInfo:
    name: str
    version: int
    model_sha256: str
    placement: Placement
    squareness: float
    sample_characters: str


class GlyphSource(Protocol):
    """`glyphfill.Client` calls a server, and `glyphfill_service.local.LocalGlyphs` generates in this process."""

    def describe(self, style: str, version: int | None = None) -> StyleInfo:
        """Return the metadata of `style` at `version`, by default the newest."""

    def stream(
        self, style: str, characters: Iterable[str], *, version: int | None = None, threshold: float | None = None
    ) -> Iterator[Glyph]:
        """Yield one glyph for each of `characters`, in order, all from one version of `style`.

        With a `threshold` from 0 to 1, coverage is 0 or 255, and is transferred as one bit per pixel.
        """
