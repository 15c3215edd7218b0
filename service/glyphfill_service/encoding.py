"""Serialization of generated glyphs."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image

from glyphfill.raster.canvas import Coverage, Placement, to_ink
from glyphfill.styles.glyph import Glyph, Status
from glyphfill.v1 import glyph_service_pb2 as pb
from glyphfill_service.messages import create_placement_message


class GlyphCacheKey(NamedTuple):
    """One requested glyph. Equal keys give equal serialized bytes."""

    # The style's `cache_key`.
    style_key: str
    codepoint: int
    encoding: pb.Encoding
    threshold: float


def serialize_glyph(glyph: Glyph, key: GlyphCacheKey, style_placement: Placement) -> bytes:
    """Return a response that contains only `glyph`. Protobuf parses concatenated responses as one."""
    if glyph.status is Status.UNSUPPORTED:
        message = pb.Glyph(codepoint=key.codepoint, status=pb.GLYPH_STATUS_UNSUPPORTED)
    else:
        height, width = glyph.coverage.shape
        message = pb.Glyph(
            codepoint=key.codepoint,
            width=width,
            height=height,
            bitmap=_encode_bitmap(glyph.coverage, key),
            status=pb.GLYPH_STATUS_OK if glyph.status is Status.OK else pb.GLYPH_STATUS_DAMAGED,
            confidence=glyph.confidence,
            placement=None if glyph.placement == style_placement else create_placement_message(glyph.placement),
        )
    return pb.GenerateGlyphsResponse(glyphs=[message]).SerializeToString()


def _encode_bitmap(coverage: Coverage, key: GlyphCacheKey) -> bytes:
    if key.encoding == pb.ENCODING_COVERAGE:
        return coverage.tobytes()
    ink = to_ink(coverage, key.threshold)
    if key.encoding == pb.ENCODING_PACKED_BITS:
        return np.packbits(ink).tobytes()
    png = io.BytesIO()
    Image.fromarray(~ink).save(png, "PNG")
    return png.getvalue()
