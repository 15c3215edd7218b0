"""The documented import path of `LocalGlyphs`, which generates glyphs without a server."""

from glyphfill.client.local import LocalGlyphs

__all__ = ["LocalGlyphs"]
