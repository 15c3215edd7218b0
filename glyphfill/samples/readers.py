"""The extension point through which other packages add input formats to `open_input`."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Protocol

from glyphfill.samples.glyph_set import InputGlyphSet

ENTRY_POINT_GROUP = "glyphfill.input_readers"

# Receives one line for the user.
type MessageCallback = Callable[[str], object]


class InputReader(Protocol):
    """The object of an entry point in `ENTRY_POINT_GROUP`. No two readers may accept the same paths.

    Every reader is loaded for every input, so only `read_glyph_set` may import optional dependencies.
    """

    # Whether the format has rejected characters, which `keep` can restore.
    supports_keep: bool

    def accepts_paths(self, paths: Sequence[Path]) -> bool:
        """Whether `paths`, which all exist, are in this reader's format."""

    def read_glyph_set(self, paths: Sequence[Path], keep: str, on_message: MessageCallback) -> InputGlyphSet:
        """Pass to `on_message` only what the result's `skipped_items` and `notes` do not contain."""


def find_reader(paths: Sequence[Path]) -> InputReader | None:
    """Return the registered reader that accepts `paths`, or None if there is none."""
    return next((reader for reader in _load_readers() if reader.accepts_paths(paths)), None)


@cache
def _load_readers() -> tuple[InputReader, ...]:
    return tuple(entry_point.load() for entry_point in entry_points(group=ENTRY_POINT_GROUP))
