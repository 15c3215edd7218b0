"""The path of the proof, and which existing files it may replace."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from glyphfill.errors import InputError
from glyphfill.files import check_input_overwrite, read_prefix, require_replaceable_file
from glyphfill.fonts.destination import FONT_SUFFIXES, FontDestination

# The start of proof.html. The `font-file` element is optional, since stored proofs may lack it.
_HEAD_PATTERN = re.compile(
    rb"default-src 'none'; font-src data:;[^>]*>\s*<title>[^<]*: proof</title>\s*"
    rb'(?:<meta name="font-file" content="([^"]*)">)?'
)
_MAX_HEAD_BYTES = 4096


@dataclass(frozen=True)
class ProofDestination:
    font: FontDestination
    # None for a path beside the font.
    requested_path: Path | None

    def choose_path(self) -> Path:
        """For `a.ufo` the default is `a.proof.html`, or `a.ufo.proof.html` if the former is another font's proof."""
        if self.requested_path:
            return self.requested_path
        font_path = self.font.path
        short_path, long_path = font_path.with_suffix(".proof.html"), Path(f"{font_path}.proof.html")
        font_name = encode_font_name(font_path)
        if _read_font_name(long_path) == font_name:
            return long_path
        recorded_name = _read_font_name(short_path)
        if recorded_name == "":
            other_suffixes = set(FONT_SUFFIXES) - {font_path.suffix.lower()}
            is_in_use = any(font_path.with_suffix(suffix).exists() for suffix in other_suffixes)
        else:
            is_in_use = recorded_name not in (None, font_name)
        return long_path if is_in_use else short_path

    def check_path(self, path: Path) -> None:
        """Raise `InputError` if the proof cannot or must not be written to `path`."""
        if path.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{path} cannot be the proof, which is a web page. Use the suffix .html.")
        check_input_overwrite(path, *self.font.inputs)
        if path.resolve().is_relative_to(self.font.path.resolve()):
            raise InputError(f"The proof cannot be inside {self.font.path}. Choose another path for it.")
        require_replaceable_file(
            path,
            lambda target: self.font.force or _read_font_name(target) is not None,
            "is not a proof. Choose another path with --proof, or pass --force to replace it.",
        )


def encode_font_name(font_path: Path) -> str:
    """Return the file name of `font_path` as the proof's `font-file` element stores it."""
    return quote(os.fsencode(font_path.name))


def _read_font_name(proof_path: Path) -> str | None:
    """Return None if `proof_path` is not a readable proof, and "" if it has no `font-file` element."""
    try:
        match = proof_path.is_file() and _HEAD_PATTERN.search(read_prefix(proof_path, _MAX_HEAD_BYTES))
    except OSError:
        return None
    return (match[1] or b"").decode("latin-1") if match else None
