from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Encoding(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ENCODING_UNSPECIFIED: _ClassVar[Encoding]
    ENCODING_PACKED_BITS: _ClassVar[Encoding]
    ENCODING_PNG: _ClassVar[Encoding]
    ENCODING_COVERAGE: _ClassVar[Encoding]

class GlyphStatus(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GLYPH_STATUS_UNSPECIFIED: _ClassVar[GlyphStatus]
    GLYPH_STATUS_OK: _ClassVar[GlyphStatus]
    GLYPH_STATUS_UNSUPPORTED: _ClassVar[GlyphStatus]
    GLYPH_STATUS_DAMAGED: _ClassVar[GlyphStatus]
ENCODING_UNSPECIFIED: Encoding
ENCODING_PACKED_BITS: Encoding
ENCODING_PNG: Encoding
ENCODING_COVERAGE: Encoding
GLYPH_STATUS_UNSPECIFIED: GlyphStatus
GLYPH_STATUS_OK: GlyphStatus
GLYPH_STATUS_UNSUPPORTED: GlyphStatus
GLYPH_STATUS_DAMAGED: GlyphStatus

class GenerateGlyphsRequest(_message.Message):
    __slots__ = ("style", "codepoints", "threshold", "encoding", "version")
    STYLE_FIELD_NUMBER: _ClassVar[int]
    CODEPOINTS_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    style: str
    codepoints: _containers.RepeatedScalarFieldContainer[int]
    threshold: float
    encoding: Encoding
    version: int
    def __init__(self, style: _Optional[str] = ..., codepoints: _Optional[_Iterable[int]] = ..., threshold: _Optional[float] = ..., encoding: _Optional[_Union[Encoding, str]] = ..., version: _Optional[int] = ...) -> None: ...

class GenerateGlyphsResponse(_message.Message):
    __slots__ = ("glyphs", "version", "placement", "model_sha256")
    GLYPHS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    MODEL_SHA256_FIELD_NUMBER: _ClassVar[int]
    glyphs: _containers.RepeatedCompositeFieldContainer[Glyph]
    version: int
    placement: Placement
    model_sha256: str
    def __init__(self, glyphs: _Optional[_Iterable[_Union[Glyph, _Mapping]]] = ..., version: _Optional[int] = ..., placement: _Optional[_Union[Placement, _Mapping]] = ..., model_sha256: _Optional[str] = ...) -> None: ...

class StreamGlyphsRequest(_message.Message):
    __slots__ = ("style", "codepoints", "threshold", "encoding", "version")
    STYLE_FIELD_NUMBER: _ClassVar[int]
    CODEPOINTS_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    ENCODING_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    style: str
    codepoints: _containers.RepeatedScalarFieldContainer[int]
    threshold: float
    encoding: Encoding
    version: int
    def __init__(self, style: _Optional[str] = ..., codepoints: _Optional[_Iterable[int]] = ..., threshold: _Optional[float] = ..., encoding: _Optional[_Union[Encoding, str]] = ..., version: _Optional[int] = ...) -> None: ...

class StreamGlyphsResponse(_message.Message):
    __slots__ = ("glyphs", "version", "placement", "model_sha256")
    GLYPHS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    MODEL_SHA256_FIELD_NUMBER: _ClassVar[int]
    glyphs: _containers.RepeatedCompositeFieldContainer[Glyph]
    version: int
    placement: Placement
    model_sha256: str
    def __init__(self, glyphs: _Optional[_Iterable[_Union[Glyph, _Mapping]]] = ..., version: _Optional[int] = ..., placement: _Optional[_Union[Placement, _Mapping]] = ..., model_sha256: _Optional[str] = ...) -> None: ...

class Glyph(_message.Message):
    __slots__ = ("codepoint", "width", "height", "bitmap", "status", "confidence", "placement")
    CODEPOINT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    BITMAP_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCE_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    codepoint: int
    width: int
    height: int
    bitmap: bytes
    status: GlyphStatus
    confidence: float
    placement: Placement
    def __init__(self, codepoint: _Optional[int] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., bitmap: _Optional[bytes] = ..., status: _Optional[_Union[GlyphStatus, str]] = ..., confidence: _Optional[float] = ..., placement: _Optional[_Union[Placement, _Mapping]] = ...) -> None: ...

class Placement(_message.Message):
    __slots__ = ("units_per_em", "units_per_pixel", "left", "top", "advance")
    UNITS_PER_EM_FIELD_NUMBER: _ClassVar[int]
    UNITS_PER_PIXEL_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    ADVANCE_FIELD_NUMBER: _ClassVar[int]
    units_per_em: int
    units_per_pixel: float
    left: float
    top: float
    advance: float
    def __init__(self, units_per_em: _Optional[int] = ..., units_per_pixel: _Optional[float] = ..., left: _Optional[float] = ..., top: _Optional[float] = ..., advance: _Optional[float] = ...) -> None: ...

class Style(_message.Message):
    __slots__ = ("name", "version", "model_sha256", "placement", "squareness", "sample_characters")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    MODEL_SHA256_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    SQUARENESS_FIELD_NUMBER: _ClassVar[int]
    SAMPLE_CHARACTERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: int
    model_sha256: str
    placement: Placement
    squareness: float
    sample_characters: str
    def __init__(self, name: _Optional[str] = ..., version: _Optional[int] = ..., model_sha256: _Optional[str] = ..., placement: _Optional[_Union[Placement, _Mapping]] = ..., squareness: _Optional[float] = ..., sample_characters: _Optional[str] = ...) -> None: ...

class ListStylesRequest(_message.Message):
    __slots__ = ("page_size", "page_token")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListStylesResponse(_message.Message):
    __slots__ = ("styles", "next_page_token")
    STYLES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    styles: _containers.RepeatedCompositeFieldContainer[Style]
    next_page_token: str
    def __init__(self, styles: _Optional[_Iterable[_Union[Style, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class GetStyleRequest(_message.Message):
    __slots__ = ("style", "version")
    STYLE_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    style: str
    version: int
    def __init__(self, style: _Optional[str] = ..., version: _Optional[int] = ...) -> None: ...

class GetStyleResponse(_message.Message):
    __slots__ = ("style",)
    STYLE_FIELD_NUMBER: _ClassVar[int]
    style: Style
    def __init__(self, style: _Optional[_Union[Style, _Mapping]] = ...) -> None: ...

class GetInfoRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class GetInfoResponse(_message.Message):
    __slots__ = ("server_version", "backend", "glyph_size", "limits")
    SERVER_VERSION_FIELD_NUMBER: _ClassVar[int]
    BACKEND_FIELD_NUMBER: _ClassVar[int]
    GLYPH_SIZE_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    server_version: str
    backend: str
    glyph_size: int
    limits: Limits
    def __init__(self, server_version: _Optional[str] = ..., backend: _Optional[str] = ..., glyph_size: _Optional[int] = ..., limits: _Optional[_Union[Limits, _Mapping]] = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ("max_glyphs", "max_coverage_glyphs", "max_stream_glyphs", "max_queued_glyphs", "max_calls", "max_streams")
    MAX_GLYPHS_FIELD_NUMBER: _ClassVar[int]
    MAX_COVERAGE_GLYPHS_FIELD_NUMBER: _ClassVar[int]
    MAX_STREAM_GLYPHS_FIELD_NUMBER: _ClassVar[int]
    MAX_QUEUED_GLYPHS_FIELD_NUMBER: _ClassVar[int]
    MAX_CALLS_FIELD_NUMBER: _ClassVar[int]
    MAX_STREAMS_FIELD_NUMBER: _ClassVar[int]
    max_glyphs: int
    max_coverage_glyphs: int
    max_stream_glyphs: int
    max_queued_glyphs: int
    max_calls: int
    max_streams: int
    def __init__(self, max_glyphs: _Optional[int] = ..., max_coverage_glyphs: _Optional[int] = ..., max_stream_glyphs: _Optional[int] = ..., max_queued_glyphs: _Optional[int] = ..., max_calls: _Optional[int] = ..., max_streams: _Optional[int] = ...) -> None: ...
