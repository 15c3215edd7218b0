"""A generated glyph."""

from dataclasses import dataclass
from enum import StrEnum

from glyphfill.raster.canvas import Coverage, Placement


class Status(StrEnum):
    OK = "ok"
    # No source of the style has a non-empty glyph for the character.
    UNSUPPORTED = "unsupported"
    # The glyph failed inspection, or has a status unknown to this client. It must not be used for the character.
    DAMAGED = "damaged"


@dataclass(frozen=True, slots=True, eq=False)
class Glyph:
    character: str
    status: Status
    # All zeros if the character is unsupported. Copy it before modifying it.
    coverage: Coverage
    # The style's placement for hanzi, and the glyph's own for Latin, kana and punctuation.
    placement: Placement
    # From 0 to 1: see `glyphfill.styles.postprocessing`.
    confidence: float
