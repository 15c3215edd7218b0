"""The protobuf messages that describe a style."""

from cachetools import LRUCache, cached

from glyphfill.raster.canvas import Placement
from glyphfill.styles.style import Style
from glyphfill.v1 import glyph_service_pb2 as pb


@cached(LRUCache(1024), key=lambda style: style.cache_key)
def serialize_response_header(style: Style) -> bytes:
    """Return a response with every field except its glyphs. Call it only from the event loop."""
    message = create_style_message(style)
    header = pb.GenerateGlyphsResponse(
        version=message.version, placement=message.placement, model_sha256=message.model_sha256
    )
    return header.SerializeToString()


def create_style_message(style: Style) -> pb.Style:
    """Omit `sample_characters`, which may have thousands of characters."""
    return pb.Style(
        name=style.name,
        version=style.version,
        model_sha256=style.content_sha256,
        placement=create_placement_message(style.manifest.placement),
        squareness=style.manifest.squareness,
    )


def create_placement_message(placement: Placement) -> pb.Placement:
    return pb.Placement(
        units_per_em=placement.units_per_em,
        units_per_pixel=placement.units_per_pixel,
        left=placement.left,
        top=placement.top,
        advance=placement.advance,
    )
