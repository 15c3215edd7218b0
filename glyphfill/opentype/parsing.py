"""Reporting damaged input as `InputError`, while a bug in Glyphfill keeps its traceback.

Parsers raise any exception type on damaged data, so the type cannot distinguish the two. `wrap_parser_errors`
therefore encloses only the calls into a parser, and `report_input_errors` encloses a whole reader.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import freetype
from fontTools.ttLib import TTFont

from glyphfill.errors import GlyphfillError, InputError

_MAX_CAUSE_LENGTH = 160


class ParseError(Exception):
    """A parser rejected the input, or a parsed value is invalid."""


@contextmanager
def wrap_parser_errors() -> Iterator[None]:
    """Convert exceptions to `ParseError`. Enclose only library calls that decode or re-encode input data."""
    try:
        yield
    except GlyphfillError, ParseError:
        raise
    except Exception as error:
        # An error of the operating system has `strerror`. Decompressors raise `OSError` without it.
        if isinstance(error, OSError) and error.strerror:
            raise
        raise ParseError(str(error).strip() or type(error).__name__) from error


@contextmanager
def report_input_errors(path: Path | str) -> Iterator[None]:
    """Convert `ParseError`, FreeType's errors and `OSError` to an `InputError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error
    except (ParseError, freetype.FT_Exception) as error:
        cause = " ".join(str(error).split())[:_MAX_CAUSE_LENGTH]
        raise InputError(f"{path} is damaged or truncated ({cause}). Export or copy it again.") from error


@contextmanager
def translate_font_errors(path: Path | str) -> Iterator[None]:
    """`wrap_parser_errors` and `report_input_errors` together, for parser calls where `path` is known."""
    with report_input_errors(path), wrap_parser_errors():
        yield


def parse_table(font: TTFont, tag: str) -> Any:
    """Return the decompiled table `tag`. Raises `ParseError` if it is absent or damaged."""
    with wrap_parser_errors():
        return font[tag]


def read_table_data(font: TTFont, tag: str) -> bytes:
    """Return the bytes of the table `tag`, or b"" if it is absent. Raises `ParseError` if it is truncated."""
    with wrap_parser_errors():
        return font.reader[tag] if tag in font.reader else b""  # noqa: SIM401


def parse_font(content: bytes, face_index: int = 0, **options: Any) -> TTFont:
    """Parse the table directory of `content`. `options` are those of `TTFont`."""
    with wrap_parser_errors():
        return TTFont(io.BytesIO(content), fontNumber=face_index, **options)


def compile_font(font: TTFont) -> bytes:
    """Serialize a font that was parsed from the input. fontTools parses some data only at this point."""
    file = io.BytesIO()
    with wrap_parser_errors():
        font.save(file, reorderTables=None)
    return file.getvalue()
