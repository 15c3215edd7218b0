"""An LRU cache of serialized glyphs."""

from cachetools import LRUCache

from glyphfill_service.encoding import GlyphCacheKey

# Python's overhead per entry: the key and its slots in the cache's tables.
_ENTRY_OVERHEAD_BYTES = 450


class GlyphCache:
    def __init__(self, max_bytes: int) -> None:
        self._glyphs: LRUCache[GlyphCacheKey, bytes] = LRUCache(max_bytes, _estimate_entry_bytes)
        self.get_glyph = self._glyphs.get

    def get_size_bytes(self) -> float:
        return self._glyphs.currsize

    def put_glyph(self, key: GlyphCacheKey, glyph: bytes) -> None:
        if _estimate_entry_bytes(glyph) <= self._glyphs.maxsize:
            self._glyphs[key] = glyph


def _estimate_entry_bytes(glyph: bytes) -> int:
    return len(glyph) + _ENTRY_OVERHEAD_BYTES
