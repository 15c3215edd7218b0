"""Serializing a GLIF in two steps, so that the costly part, the contours, runs in worker processes."""

import zlib

from fontTools.pens.pointPen import SegmentToPointPen
from fontTools.ufoLib.glifLib import writeGlyphToString
from ufoLib2.objects import Glyph

from glyphfill.opentype.outline import DrawFunction

_START_TAG, _END_TAG = "  <outline>\n", "  </outline>\n"


def compile_contours(draw: DrawFunction) -> bytes:
    """Return the compressed `contour` elements of `draw`."""
    glif = writeGlyphToString("", None, lambda pen: draw(SegmentToPointPen(pen, guessSmooth=True)), validate=False)
    return zlib.compress(glif.partition(_START_TAG)[2].partition(_END_TAG)[0].encode(), 1)


def format_glif(glyph: Glyph, contours_xml: bytes) -> str:
    """Return the GLIF of `glyph`, with the result of `compile_contours` as its outline."""
    glif: str = writeGlyphToString(glyph.name, glyph, lambda _: None, validate=False)
    return glif.replace(_START_TAG, _START_TAG + zlib.decompress(contours_xml).decode(), 1)
