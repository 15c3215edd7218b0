"""Conversion of a scan to the input of training."""

from glyphfill.samples import InputGlyphSet, create_glyph_set_from_images
from glyphfill_handwriting.scans.pipeline import Scan

_GLYPH_SET_NAME = "Handwriting"


def create_scan_glyph_set(scan: Scan) -> InputGlyphSet:
    """Return the accepted samples of `scan` as a glyph set. The caller reports `scan.generate_messages()`."""
    return create_glyph_set_from_images(_GLYPH_SET_NAME, scan.samples, is_handwritten=True, is_positioned=True)
