"""Advances, side bearings and the font-wide bounds derived from them. The input's line spacing is preserved."""

import copy
import string
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median_low

import uharfbuzz as hb
from fontTools.ttLib import TTFont

from glyphfill.fonts.glyph_compiler import CompiledGlyph

# An input outline that exceeds the Windows metrics by more than this, such as a three-em dash, is an intentional
# outlier: including it would double the line height.
_MAX_OVERSHOOT_EMS = 0.25
# A UFO's info has no field for `xAvgCharWidth`, so a fixed value is stored in its lib.
AVERAGE_WIDTH_KEY = "glyphfill.xAvgCharWidth"
_PANOSE_MONOSPACED = 9


@dataclass(frozen=True)
class VerticalMetrics:
    """The y coordinate of a hanzi's vertical origin, and its vertical advance."""

    origin_y: int
    advance: int

    @classmethod
    def from_sfnt(cls, sfnt: bytes, characters: str) -> VerticalMetrics:
        """Return the median metrics of `characters`, or those of .notdef if `characters` is empty."""
        font = hb.Font(hb.Face(sfnt))
        glyphs = [font.get_nominal_glyph(ord(character)) or 0 for character in characters[:99]] or [0]
        advance = median_low(-font.get_glyph_v_advance(glyph) for glyph in glyphs)
        return cls(median_low(font.get_glyph_v_origin(glyph)[1] for glyph in glyphs), advance or font.face.upem)


def add_metrics(font: TTFont, glyphs: Mapping[str, CompiledGlyph], vertical_metrics: VerticalMetrics) -> None:
    if not glyphs:
        return
    lefts, bottoms, rights, tops = zip(*(glyph.bounds for glyph in glyphs.values()), strict=True)
    head, hhea, os2 = font["head"], font["hhea"], font["OS/2"]
    head.xMin, head.yMin = min(head.xMin, *lefts), min(head.yMin, *bottoms)
    head.xMax, head.yMax = max(head.xMax, *rights), max(head.yMax, *tops)
    os2.usWinAscent = extend_windows_metric(os2.usWinAscent, max(tops), head.yMax, head.unitsPerEm)
    os2.usWinDescent = extend_windows_metric(os2.usWinDescent, -min(bottoms), -head.yMin, head.unitsPerEm)

    keeps_average_width = has_fixed_average_width(font)
    font["hmtx"].metrics.update({name: (glyph.advance, glyph.bounds[0]) for name, glyph in glyphs.items()})
    if not keeps_average_width:
        os2.recalcAvgCharWidth(font)
    hhea.advanceWidthMax = max(advance for advance, _ in font["hmtx"].metrics.values())
    hhea.minLeftSideBearing, hhea.xMaxExtent = min(hhea.minLeftSideBearing, *lefts), max(hhea.xMaxExtent, *rights)
    hhea.minRightSideBearing = min(hhea.minRightSideBearing, *(g.advance - g.bounds[2] for g in glyphs.values()))

    if "vmtx" in font:
        vhea, y_extent = font["vhea"], vertical_metrics.origin_y - min(bottoms)
        font["vmtx"].metrics.update(
            {name: (vertical_metrics.advance, vertical_metrics.origin_y - g.bounds[3]) for name, g in glyphs.items()}
        )
        vhea.advanceHeightMax = max(vhea.advanceHeightMax, vertical_metrics.advance)
        vhea.yMaxExtent = max(vhea.yMaxExtent, y_extent)
        vhea.minTopSideBearing = min(vhea.minTopSideBearing, vertical_metrics.origin_y - max(tops))
        vhea.minBottomSideBearing = min(vhea.minBottomSideBearing, vertical_metrics.advance - y_extent)
    if "VORG" in font:
        for name in glyphs:
            font["VORG"][name] = vertical_metrics.origin_y


def has_fixed_average_width(font: TTFont) -> bool:
    """Return whether `xAvgCharWidth` must not follow the advances: Windows uses it as a monospaced font's cell width.

    Chinese fonts often state half an em without any monospace flag, so a value that is not the average is fixed too.
    """
    os2 = font["OS/2"]
    return is_monospaced(font) or os2.xAvgCharWidth != copy.copy(os2).recalcAvgCharWidth(font)


def is_monospaced(font: TTFont) -> bool:
    """Return whether `font` is flagged as monospaced, or its advances show it. Hanzi may take two cells."""
    metrics, cmap = font["hmtx"].metrics, font.getBestCmap() or {}
    letter_names = (cmap.get(ord(character)) for character in string.ascii_letters)
    letter_advances = [metrics[name][0] for name in letter_names if name in metrics]
    advances = {advance for advance, _ in metrics.values() if advance}
    cell_width = min(advances, default=0)
    return (
        bool(font["post"].isFixedPitch)
        or font["OS/2"].panose.bProportion == _PANOSE_MONOSPACED
        or advances <= {cell_width, 2 * cell_width}
        or (len(letter_advances) > 1 and len(set(letter_advances)) == 1)
    )


def extend_windows_metric(windows_metric: int, added_extent: int, font_extent: int, units_per_em: int) -> int:
    """Return the new `usWinAscent` or `usWinDescent`. Windows clips outlines that exceed them."""
    is_outlier = font_extent - windows_metric > _MAX_OVERSHOOT_EMS * units_per_em
    return max(windows_metric, added_extent if is_outlier else font_extent)
