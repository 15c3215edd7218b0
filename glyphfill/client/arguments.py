"""Validation of the arguments of a `GlyphSource`, so that every implementation raises the same errors."""

import numbers
from collections.abc import Iterable
from typing import cast

from glyphfill.errors import InputError
from glyphfill.rpc.limits import MAX_VERSION

# Far above any valid name. A request over 4 MiB would get RESOURCE_EXHAUSTED, and be retried.
_MAX_STYLE_NAME_LENGTH = 1024


def join_characters(characters: Iterable[str]) -> str:
    try:
        return "".join(characters)
    except TypeError as error:
        raise InputError(f"characters must be a str or an iterable of str ({error}).") from error


def validate_style_arguments(style: object, version: object) -> None:
    """Reject what protobuf cannot encode. The repository validates the rest."""
    if not (isinstance(style, str) and style.isprintable() and len(style) <= _MAX_STYLE_NAME_LENGTH):
        raise InputError(f"style={style!r:.80} is not a style name. Pass a str such as 'demo'.")
    is_integer = isinstance(version, numbers.Integral) and not isinstance(version, bool)
    if version is not None and not (is_integer and 0 <= cast("int", version) <= MAX_VERSION):
        raise InputError(
            f"version={version!r:.80} is invalid. Pass an integer from 1 to {MAX_VERSION}, or None for the newest."
        )


def validate_threshold(threshold: float | None) -> None:
    if threshold is not None and not (is_real_number(threshold) and 0 <= threshold <= 1):
        raise InputError(f"threshold={threshold!r:.80} is invalid. Pass a number from 0 to 1, or None for coverage.")


def is_real_number(value: object) -> bool:
    return isinstance(value, numbers.Real)
