"""Reading the user's glyphs from any supported input."""

from glyphfill.opentype.faces import read_source_sfnt
from glyphfill.samples.glyph_set import InputGlyphSet, SkippedItem
from glyphfill.samples.images.loading import HANDWRITTEN_MARKER, create_glyph_set_from_images
from glyphfill.samples.loading import CONTACT_SHEET_NAME, open_input

__all__ = [
    "CONTACT_SHEET_NAME",
    "HANDWRITTEN_MARKER",
    "InputGlyphSet",
    "SkippedItem",
    "create_glyph_set_from_images",
    "open_input",
    "read_source_sfnt",
]
