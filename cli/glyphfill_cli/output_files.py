"""Checking a command's output file before the work starts. A file of another type is never replaced."""

import re
from dataclasses import dataclass
from pathlib import Path

from glyphfill.files import check_input_overwrite, read_prefix, require_replaceable_file

_HEADER_BYTE_COUNT = 4096


@dataclass(frozen=True)
class FileType:
    description: str
    # Matches the first bytes of a file of this type.
    header_pattern: bytes

    def matches_file(self, path: Path) -> bool:
        return bool(re.match(self.header_pattern, read_prefix(path, _HEADER_BYTE_COUNT), re.DOTALL))


TEXT_FILE = FileType("a text file", rb"(?!%PDF)[^\0]*\Z")
IMAGE_FILE = FileType("a PNG or JPEG image", rb"\x89PNG|\xff\xd8\xff")
# Matplotlib writes its name in the header of a PNG or SVG file, and a fixed binary comment in that of a PDF.
PLOT_FILE = FileType("a plot", rb".*Matplotlib|%PDF-1\.\d\n%\xac\xdc \xab\xba")
RECOGNISER_FILE = FileType("a recogniser file", rb"PK\x03\x04.{26}format\.npy")
WEIGHTS_FILE = FileType("a safetensors file", rb'.{8}\{"')


def check_output_file(output: Path, file_type: FileType, *inputs: Path | str | None) -> None:
    """Raise `InputError` if `output` is not writable, is one of `inputs`, or exists with another `file_type`."""
    check_input_overwrite(output, *(Path(path) for path in inputs if path))
    require_replaceable_file(
        output, file_type.matches_file, f"is not {file_type.description}. Choose another output path, or remove it."
    )
