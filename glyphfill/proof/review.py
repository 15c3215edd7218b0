"""The generated glyphs that the designer should review."""

from collections.abc import Mapping
from dataclasses import dataclass

from glyphfill.styles.postprocessing import LOW_CONFIDENCE_THRESHOLD

# The list is useful even if no glyph has low confidence, and must stay short enough to redraw by hand.
_MIN_REDRAW_COUNT, _MAX_REDRAW_COUNT = 20, 100


@dataclass(frozen=True)
class Review:
    # For each generated character, from 0 to 1.
    confidence: Mapping[str, float]
    # Omitted, because no source font has them, or because their bitmaps failed inspection.
    unsupported: str
    damaged: str
    # Not regenerated, for either cause, so the font retains the glyph of a previous round.
    retained: str = ""

    @property
    def ranked_characters(self) -> str:
        """The generated characters, in ascending order of confidence."""
        return "".join(sorted(self.confidence, key=self.confidence.__getitem__))

    @property
    def low_confidence_characters(self) -> str:
        return "".join(
            character for character in self.ranked_characters if self.confidence[character] < LOW_CONFIDENCE_THRESHOLD
        )

    @property
    def to_redraw(self) -> str:
        count = min(max(len(self.low_confidence_characters), _MIN_REDRAW_COUNT), _MAX_REDRAW_COUNT)
        return self.damaged + self.ranked_characters[:count]
