"""The training samples, independent of the input format."""

from dataclasses import dataclass

from glyphfill.raster.canvas import Coverage, Placement

MIN_SAMPLES = 10


@dataclass(frozen=True)
class SampleSet:
    """The hanzi that a style is trained on. `glyphs[i]` is `characters[i]` rendered at `placement`."""

    characters: str
    glyphs: Coverage
    placement: Placement
    # Written with a pen, so strokes must not be straightened.
    is_handwritten: bool = False
    # The subset of `characters` that replaces generated glyphs. Training never holds these out.
    redrawn_characters: str = ""
