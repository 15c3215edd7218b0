"""Adding glyphs to a TTF or OTF. Existing glyph IDs are preserved, so unmodified tables stay valid."""

import io

from fontTools.ttLib import TTFont

from glyphfill.fonts import vertical_forms
from glyphfill.fonts.names import rename_sfnt
from glyphfill.fonts.sfnt import outline_tables
from glyphfill.fonts.sfnt.cmap import map_characters
from glyphfill.fonts.sfnt.metrics import VerticalMetrics, add_metrics
from glyphfill.fonts.sfnt.parsing import drop_unreadable_tables, open_editable_font
from glyphfill.fonts.update import FontUpdate, create_glyph_name
from glyphfill.opentype.outline import CurveType

# Format 2 of `post` indexes custom names from 258, and older readers stop at 32,767.
_MAX_POST_NAMES = 32_767 - 258


def extend_sfnt(sfnt: bytes, update: FontUpdate, curve_type: CurveType) -> tuple[bytes, list[str]]:
    """Return `sfnt` with `update` applied, and notes on the data that was not preserved."""
    font, notes = open_editable_font(sfnt)
    cmap = font.getBestCmap() or {}
    names = {c: cmap[ord(c)] for c in update.replaced_characters if ord(c) in cmap}
    is_truetype = curve_type is CurveType.QUADRATIC
    if is_truetype != ("glyf" in font):
        convert_outlines = outline_tables.convert_to_truetype if is_truetype else outline_tables.convert_to_cff
        convert_outlines(font, sfnt, set(names.values()))
        notes.append(f"Your outlines were converted to {curve_type.value} curves, without hints.")
    names |= _append_glyphs(font, [character for character in update.glyphs if character not in names])
    glyphs = {names[character]: glyph for character, glyph in update.glyphs.items()}
    sample_characters = update.naming.sample_characters

    if is_truetype:
        outline_tables.add_to_glyf(font, glyphs)
    else:
        outline_tables.add_to_cff(
            font, glyphs, reference_name=cmap.get(ord(sample_characters[:1] or " "), font.getGlyphName(0))
        )
    add_metrics(font, glyphs, VerticalMetrics.from_sfnt(sfnt, sample_characters))
    map_characters(font, {ord(character): name for character, name in names.items()})
    if update.vertical_forms:
        notes += drop_unreadable_tables(font, ("GSUB",))
        cmap = font.getBestCmap()
        substitutions = {cmap[ord(mark)]: cmap[ord(form)] for mark, form in update.vertical_forms.items()}
        vertical_forms.add_vert_feature(font, substitutions)
    rename_sfnt(font, update.naming)
    _update_postscript_tables(font)
    file = io.BytesIO()
    font.save(file, reorderTables=None)
    return file.getvalue(), notes


def _append_glyphs(font: TTFont, characters: list[str]) -> dict[str, str]:
    used_names = set(font.getGlyphOrder())
    if outline_tables.is_cid_keyed(font):
        names = outline_tables.allocate_cid_names(font, len(characters))
    else:
        names = [create_glyph_name(character, used_names) for character in characters]
    font.setGlyphOrder(font.getGlyphOrder() + names)
    return dict(zip(characters, names, strict=True))


def _update_postscript_tables(font: TTFont) -> None:
    post, head = font["post"], font["head"]
    if post.formatType != 2 or "CFF " in font or len(font.getGlyphOrder()) > _MAX_POST_NAMES:
        post.formatType = 3.0
    if "CFF " in font:
        top_dict = font["CFF "].cff.topDictIndex[0]
        top_dict.FontBBox = [head.xMin, head.yMin, head.xMax, head.yMax]
        top_dict.isFixedPitch = int(bool(post.isFixedPitch))
