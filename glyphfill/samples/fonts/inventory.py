"""The characters of a font's `cmap` whose glyphs are neither empty nor placeholders."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import uharfbuzz as hb
from fontTools.pens.recordingPen import RecordingPen

from glyphfill.charsets import is_hanzi, select_visible_characters
from glyphfill.raster.canvas import CANVAS_SIZE, Placement
from glyphfill.raster.rasterizer import Extent
from glyphfill.samples.glyph_set import FontOrigin, SkippedItem, sort_hanzi_by_level

# Variants of one hanzi may share a glyph, as 台, 臺, 檯 and 颱 do, and so may a dozen dashes.
# A group of at least these sizes is a placeholder.
_MIN_PLACEHOLDER_HANZI, _MIN_PLACEHOLDER_CHARACTERS = 6, 24
# In ems. Some editors leave a stray point or two in an empty glyph.
_MIN_HANZI_SIZE = 0.03


@dataclass(frozen=True)
class GlyphInventory:
    # The characters with usable glyphs, in code point order.
    extents: dict[str, Extent]
    # Hanzi that have the glyph of a more frequent one. As samples they would have the wrong strokes.
    aliased_characters: set[str]
    skipped_items: list[SkippedItem]


def build_inventory(origin: FontOrigin) -> GlyphInventory:
    font = origin.harfbuzz_font
    mapped_characters = select_visible_characters(
        "".join(chr(code_point) for code_point in sorted(font.face.unicodes) if not 0xD800 <= code_point < 0xE000)
    )
    min_size = _MIN_HANZI_SIZE * origin.rasterizer.units_per_em
    extents = {
        character: extent
        for character in mapped_characters
        if (extent := origin.rasterizer.get_extent(character))
        and (not is_hanzi(character) or max(extent.right - extent.left, extent.top - extent.bottom) >= min_size)
    }
    blank_characters = "".join(c for c in mapped_characters if c not in extents and is_hanzi(c))
    placeholders, aliased_characters = _find_notdef_copies(font, extents), set[str]()
    for group in _group_identical_glyphs(origin, extents):
        hanzi = sort_hanzi_by_level(group)
        if (
            len(set(unicodedata.normalize("NFKC", hanzi))) >= _MIN_PLACEHOLDER_HANZI
            or len(group) >= _MIN_PLACEHOLDER_CHARACTERS
        ):
            # The placeholder may be the font's own □ or ?, which is kept.
            symbols = [c for c in group if unicodedata.category(c)[0] in "SP" and not is_hanzi(c)]
            placeholders |= set(group) - set(symbols if len(symbols) <= 2 else ())
        aliased_characters.update(hanzi[1:])
    characters_by_cause = (("an empty glyph", blank_characters), ("a placeholder", "".join(sorted(placeholders))))
    return GlyphInventory(
        {character: extent for character, extent in extents.items() if character not in placeholders},
        aliased_characters,
        [
            SkippedItem.from_characters(characters, f"{cause}, so counted as missing")
            for cause, characters in characters_by_cause
            if characters
        ],
    )


def _group_identical_glyphs(origin: FontOrigin, extents: dict[str, Extent]) -> Iterator[list[str]]:
    """Groups of characters with the same shape, whether they share a glyph or each has a copy."""
    by_extent = defaultdict(list)
    for character, extent in extents.items():
        by_extent[extent].append(character)
    for extent, characters in by_extent.items():
        if len(characters) == 1:
            continue
        side = max(extent.right - extent.left, extent.top - extent.bottom)
        placement = Placement(
            origin.rasterizer.units_per_em, side / CANVAS_SIZE, extent.left, extent.top, extent.advance
        )
        by_shape = defaultdict(list)
        for character in characters:
            if (coverage := origin.rasterizer.render_glyph(character, placement, 24)) is not None:
                by_shape[coverage.tobytes()].append(character)
        yield from (group for group in by_shape.values() if len(group) > 1)


def _find_notdef_copies(font: hb.Font, extents: dict[str, Extent]) -> set[str]:
    def record_outline(glyph_index: int) -> list[object]:
        pen = RecordingPen()
        font.draw_glyph_with_pen(glyph_index, pen)
        return list(pen.value)

    notdef_extents, notdef_outline = font.get_glyph_extents(0), record_outline(0)
    if not notdef_extents or not notdef_outline:
        return set()
    candidates = (c for c, e in extents.items() if is_hanzi(c) and abs(e.top - e.bottom + notdef_extents.height) <= 1)
    glyph_indices = {character: font.get_nominal_glyph(ord(character)) or 0 for character in candidates}
    return {
        c
        for c, index in glyph_indices.items()
        if font.get_glyph_extents(index) == notdef_extents and record_outline(index) == notdef_outline
    }
