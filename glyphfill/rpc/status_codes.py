"""The mapping between exception types and gRPC status codes."""

from grpc import StatusCode

from glyphfill.errors import (
    AccessError,
    BrokenStyleError,
    GlyphfillError,
    InputError,
    OverloadedError,
    StyleNotFoundError,
    UnavailableError,
)

STATUS_BY_ERROR: dict[type[GlyphfillError], StatusCode] = {
    InputError: StatusCode.INVALID_ARGUMENT,
    StyleNotFoundError: StatusCode.NOT_FOUND,
    BrokenStyleError: StatusCode.FAILED_PRECONDITION,
    UnavailableError: StatusCode.UNAVAILABLE,
    OverloadedError: StatusCode.RESOURCE_EXHAUSTED,
    AccessError: StatusCode.UNAUTHENTICATED,
}
ERROR_BY_STATUS = {status: error for error, status in STATUS_BY_ERROR.items()}
