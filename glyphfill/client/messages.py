"""Conversion between the protobuf messages and Python values."""

from collections.abc import Iterator

import numpy as np

from glyphfill.client.arguments import validate_style_arguments, validate_threshold
from glyphfill.client.glyphs import Glyph, Status, StyleInfo
from glyphfill.errors import GlyphfillError
from glyphfill.raster.canvas import CANVAS_SIZE, Coverage, Placement
from glyphfill.v1 import glyph_service_pb2 as pb

_STATUSES = {
    pb.GLYPH_STATUS_OK: Status.OK,
    pb.GLYPH_STATUS_UNSUPPORTED: Status.UNSUPPORTED,
    pb.GLYPH_STATUS_DAMAGED: Status.DAMAGED,
}


def create_style_request(style: str, version: int | None) -> pb.GetStyleRequest:
    validate_style_arguments(style, version)
    return pb.GetStyleRequest(style=style, version=version)


def create_stream_request(
    style: str, characters: str, version: int | None, threshold: float | None
) -> pb.StreamGlyphsRequest:
    validate_style_arguments(style, version)
    validate_threshold(threshold)
    return pb.StreamGlyphsRequest(
        style=style,
        codepoints=map(ord, characters),
        version=version,
        threshold=threshold,
        encoding=pb.ENCODING_COVERAGE if threshold is None else pb.ENCODING_PACKED_BITS,
    )


def read_glyphs(response: pb.StreamGlyphsResponse, encoding: pb.Encoding) -> Iterator[Glyph]:
    """Yield the glyphs of `response`. `encoding` is that of its request: coverage or packed bits."""
    default_placement = _read_placement(response.placement)
    for glyph in response.glyphs:
        placement = _read_placement(glyph.placement) if glyph.HasField("placement") else default_placement
        coverage = _decode_coverage(glyph, encoding)
        # A newer server may send an unknown status. Such a glyph must not be used for the character.
        status = _STATUSES.get(glyph.status, Status.DAMAGED)
        yield Glyph(chr(glyph.codepoint), status, coverage, placement, glyph.confidence)


def read_style(style: pb.Style) -> StyleInfo:
    placement = _read_placement(style.placement)
    return StyleInfo(
        style.name, style.version, style.model_sha256, placement, style.squareness, style.sample_characters
    )


def _read_placement(message: pb.Placement) -> Placement:
    return Placement(message.units_per_em, message.units_per_pixel, message.left, message.top, message.advance)


def _decode_coverage(glyph: pb.Glyph, encoding: pb.Encoding) -> Coverage:
    """Return an array of shape (`glyph.height`, `glyph.width`), or a blank canvas if `glyph` has no bitmap."""
    if not glyph.bitmap:
        return np.zeros((CANVAS_SIZE, CANVAS_SIZE), np.uint8)
    pixel_count, is_packed = glyph.width * glyph.height, encoding == pb.ENCODING_PACKED_BITS
    expected_length = (pixel_count + 7) // 8 if is_packed else pixel_count
    values = np.frombuffer(glyph.bitmap, np.uint8)
    if len(values) != expected_length:
        raise GlyphfillError(
            f"The service sent a bitmap of {len(values):,} bytes, expected {expected_length:,} for "
            f"width={glyph.width} and height={glyph.height}."
        )
    if is_packed:
        values = np.unpackbits(values, count=pixel_count) * np.uint8(255)
    return values.reshape(glyph.height, glyph.width)
