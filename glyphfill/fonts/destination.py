"""The output path of the completed font, and its overwrite protection."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from glyphfill.errors import InputError
from glyphfill.files import (
    check_input_overwrite,
    is_empty_directory,
    require_replaceable_file,
    require_writable_path,
    stage_output,
)
from glyphfill.provenance.checksums import is_unedited_output

FONT_SUFFIXES = (".ttf", ".otf", ".woff2", ".ufo")
_NOT_REPLACEABLE_MESSAGE = (
    "is not an unedited output of this version of Glyphfill, so it may hold your work. "
    "Choose another output path, or pass --force to replace it."
)


@dataclass(frozen=True)
class FontDestination:
    path: Path
    # Never replaced, even with `force`.
    inputs: tuple[Path, ...]
    # Whether to replace a font that Glyphfill did not write, or that was edited since.
    force: bool

    def check_path(self) -> None:
        """Raise `InputError` if the font cannot or must not be written to `path`."""
        suffix = self.path.suffix.lower()
        if suffix not in FONT_SUFFIXES:
            raise InputError(f"{self.path} names no font format. Use one of the suffixes {', '.join(FONT_SUFFIXES)}.")
        check_input_overwrite(self.path, *self.inputs)
        if suffix == ".ufo":
            self._check_ufo_path()
        else:
            require_replaceable_file(self.path, self._is_replaceable, _NOT_REPLACEABLE_MESSAGE)

    @contextmanager
    def stage_font(self) -> Iterator[Path]:
        """Like `stage_output`. Repeats `check_path` before the rename, since `path` may have changed during the job."""
        with stage_output(self.path, check=self.check_path, replace_directory=True) as staged_path:
            yield staged_path

    def _check_ufo_path(self) -> None:
        require_writable_path(self.path)
        target = self.path.resolve()
        if not target.exists() or is_empty_directory(target):
            return
        if not (target / "metainfo.plist").exists():
            raise InputError(f"{self.path} already exists and is not a UFO. Remove it, or choose another output path.")
        if not self._is_replaceable(target):
            raise InputError(f"{self.path} already exists and {_NOT_REPLACEABLE_MESSAGE}")

    def _is_replaceable(self, target: Path) -> bool:
        return self.force or is_unedited_output(target)
