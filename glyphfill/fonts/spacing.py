"""Spacing generated glyphs like the hanzi of the font that they are added to."""

from dataclasses import dataclass, replace
from statistics import mode

import numpy as np

from glyphfill.charsets import is_hanzi
from glyphfill.opentype.outline import Outline
from glyphfill.raster.canvas import CANVAS_SIZE, Placement
from glyphfill.raster.rasterizer import Extent
from glyphfill.samples.glyph_set import FontOrigin, InputGlyphSet, sort_hanzi_by_level

_MAX_MEASURED_HANZI = 1000
# Hanzi are monospaced if this fraction of their advances is within the tolerance of the most frequent one.
_MIN_MONOSPACED_FRACTION = 0.9
_ADVANCE_TOLERANCE_EMS = 0.005
# Side bearings are medians over groups of hanzi with similar ink widths.
_MIN_GROUP_SIZE, _MAX_GROUP_COUNT = 5, 16
# The typical ink width of a font's widest hanzi, as a fraction of their advance.
_WIDE_INK_FRACTION = 0.9


@dataclass(frozen=True, slots=True)
class SideBearings:
    """The side bearings of proportional hanzi at each of the ascending `ink_widths`, in font units."""

    ink_widths: tuple[float, ...]
    left: tuple[float, ...]
    # Left plus right.
    total: tuple[float, ...]

    def respace_outline(self, outline: Outline) -> Outline:
        x_min, ink_width = int(outline.points[:, 0].min()), int(np.ptp(outline.points[:, 0]))
        left, total = (float(np.interp(ink_width, self.ink_widths, values)) for values in (self.left, self.total))
        return _transform_horizontally(outline, 1, left - x_min, max(round(ink_width + total), 0))


@dataclass(frozen=True, slots=True)
class HanziSpacing:
    """The horizontal metrics of a font's own hanzi, in font units."""

    # The advance of full-width glyphs, and of all hanzi unless they are proportional.
    advance: int
    ink_centre: float
    # The width of the box that the hanzi are drawn for. It exceeds `advance` if they are tracked tightly.
    body_width: float
    # None if the hanzi are monospaced.
    side_bearings: SideBearings | None

    def respace_outline(self, character: str, outline: Outline, style_placement: Placement) -> Outline:
        """Respace a non-empty `outline`. `style_placement` is that of the style's hanzi, in this font's units."""
        if self.side_bearings and is_hanzi(character):
            return self.side_bearings.respace_outline(outline)
        is_full_width = outline.advance == round(style_placement.advance)
        if not is_full_width or outline.advance == self.advance:
            return outline
        style_centre = style_placement.left + CANVAS_SIZE / 2 * style_placement.units_per_pixel
        # Ink from a wider style would overlap the adjacent glyphs.
        scale = self.body_width / max(outline.advance, self.body_width)
        return _transform_horizontally(outline, scale, self.ink_centre - scale * style_centre, self.advance)


def measure_hanzi_spacing(glyph_set: InputGlyphSet) -> HanziSpacing | None:
    """Return None if `glyph_set` has no hanzi, in which case the style's spacing applies."""
    extents = _measure_hanzi(glyph_set)
    if not extents:
        return None
    lefts, rights, advances = np.array([(extent.left, extent.right, extent.advance) for extent in extents]).T
    ink_widths = rights - lefts
    advance = mode(np.rint(advances).astype(int).tolist())
    is_regular = np.abs(advances - advance) <= _ADVANCE_TOLERANCE_EMS * glyph_set.placement.units_per_em
    side_bearings = None
    if is_regular.mean() < _MIN_MONOSPACED_FRACTION:
        advance = round(np.median(advances))
        rows = np.stack([ink_widths, lefts, advances - ink_widths], axis=1)[np.argsort(ink_widths)]
        group_count = min(max(len(rows) // _MIN_GROUP_SIZE, 1), _MAX_GROUP_COUNT)
        medians = np.array([np.median(group, axis=0) for group in np.array_split(rows, group_count)])
        side_bearings = SideBearings(*map(tuple, medians.T.tolist()))
    # The 95th percentile ignores oversized outliers.
    body_width = max(float(np.quantile(ink_widths, 0.95)) / _WIDE_INK_FRACTION, advance)
    return HanziSpacing(advance, float(np.median(lefts + rights)) / 2, body_width, side_bearings)


def _measure_hanzi(glyph_set: InputGlyphSet) -> list[Extent]:
    characters = sort_hanzi_by_level(glyph_set.characters)[:_MAX_MEASURED_HANZI]
    if isinstance(glyph_set.origin, FontOrigin):
        extents = map(glyph_set.origin.rasterizer.get_extent, characters)
        return [extent for extent in extents if extent and extent.advance > 0]
    return [glyph_set.origin.images[character].extent for character in characters]


def _transform_horizontally(outline: Outline, scale: float, offset: float, advance: int) -> Outline:
    points = outline.points.copy()
    # Rounding `offset` separately keeps an unscaled shape exact.
    points[:, 0] = np.rint(points[:, 0] * scale) + round(offset)
    return replace(outline, points=points, advance=advance)
