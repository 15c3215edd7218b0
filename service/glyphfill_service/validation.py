"""Validation of requests for glyphs."""

from collections.abc import Sequence
from dataclasses import dataclass

from glyphfill.errors import InputError
from glyphfill.rpc.limits import MAX_COVERAGE_GLYPHS, MAX_GLYPHS, MAX_STREAM_GLYPHS
from glyphfill.styles.generation import validate_codepoints
from glyphfill.v1 import glyph_service_pb2 as pb

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True, slots=True)
class GlyphRequest:
    """A validated request, with defaults applied. The repository validates the style's name."""

    style: str
    version: int
    codepoints: Sequence[int]
    encoding: pb.Encoding
    threshold: float


def validate_request(request: pb.GenerateGlyphsRequest | pb.StreamGlyphsRequest) -> GlyphRequest:
    encoding = request.encoding or pb.ENCODING_PACKED_BITS
    if encoding not in pb.Encoding.values():
        raise InputError(f"encoding={encoding} is invalid. Use one of {', '.join(pb.Encoding.keys()[1:])}.")
    threshold = request.threshold if request.HasField("threshold") else DEFAULT_THRESHOLD
    if not 0 <= threshold <= 1:
        raise InputError(f"threshold={threshold:g} is out of range. Pass a number from 0 to 1.")
    _check_codepoint_count(request)
    validate_codepoints(request.codepoints)
    return GlyphRequest(request.style, request.version, request.codepoints, encoding, threshold)


def _check_codepoint_count(request: pb.GenerateGlyphsRequest | pb.StreamGlyphsRequest) -> None:
    if isinstance(request, pb.StreamGlyphsRequest):
        limit, hint = MAX_STREAM_GLYPHS, "Split it."
    else:
        limit = MAX_COVERAGE_GLYPHS if request.encoding == pb.ENCODING_COVERAGE else MAX_GLYPHS
        hint = "Split it, or use StreamGlyphs."
    if not request.codepoints:
        raise InputError("The request has no code points. Pass at least one.")
    if len(request.codepoints) > limit:
        raise InputError(f"The request has {len(request.codepoints):,} code points, and the limit is {limit:,}. {hint}")
