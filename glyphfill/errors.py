"""Errors that a user can act on. Each message is one line: what is wrong, where, and what to do."""


class GlyphfillError(Exception):
    """The command line prints these without a traceback."""


class InputError(GlyphfillError):
    """A file, name or value supplied by the user is invalid."""


class StyleNotFoundError(GlyphfillError):
    """The repository has no such style or version."""


class BrokenStyleError(GlyphfillError):
    """A style exists but cannot be loaded."""


class UnavailableError(GlyphfillError):
    """The service or its backend is unreachable. A retry may succeed."""


class OverloadedError(GlyphfillError):
    """The service is at capacity. A later retry may succeed."""


class AccessError(GlyphfillError):
    """The service requires a bearer token, and the request's token is missing or invalid."""
