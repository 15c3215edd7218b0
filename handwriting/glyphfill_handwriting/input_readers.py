"""The `InputReader` entry points for photos of sheets and for corpus files.

`open_input` loads this module for every input, so the handwriting extra's libraries are imported only to read.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from glyphfill.errors import InputError
from glyphfill.opentype.slices import list_font_files
from glyphfill.samples import InputGlyphSet
from glyphfill.samples.readers import InputReader, MessageCallback
from glyphfill.samples.sample_set import MIN_SAMPLES
from glyphfill_handwriting.corpus.formats import is_corpus_file
from glyphfill_handwriting.scans.input_detection import is_sample, is_scan_input

if TYPE_CHECKING:
    from glyphfill_handwriting.scans.pipeline import Scan


class ScanReader:
    supports_keep = True

    def accepts_paths(self, paths: Sequence[Path]) -> bool:
        """Also accept a list of character images, so that `read_glyph_set` can explain the error."""
        return any(not list_font_files(path) and is_scan_input(path) for path in paths) or _is_sample_list(paths)

    def read_glyph_set(self, paths: Sequence[Path], keep: str, on_message: MessageCallback) -> InputGlyphSet:
        if _is_sample_list(paths):
            raise InputError("The inputs are images of single characters. Pass their directory instead.")
        from glyphfill_handwriting.scans.glyph_set import create_scan_glyph_set

        return create_scan_glyph_set(scan_pages(paths, keep, on_message))


class CorpusReader:
    supports_keep = False

    def accepts_paths(self, paths: Sequence[Path]) -> bool:
        """A corpus file among photos belongs to the scan, which reports it as unreadable."""
        return any(map(is_corpus_file, paths)) and not SCAN_READER.accepts_paths(paths)

    def read_glyph_set(self, paths: Sequence[Path], keep: str, on_message: MessageCallback) -> InputGlyphSet:
        if len(paths) > 1:
            raise InputError("A corpus file cannot be combined with other inputs. Pass it alone.")
        from glyphfill_handwriting.corpus.glyph_set import load_corpus_glyph_set

        return load_corpus_glyph_set(paths[0])


SCAN_READER: InputReader = ScanReader()
CORPUS_READER: InputReader = CorpusReader()


def scan_pages(photos: Sequence[Path], keep: str, on_message: MessageCallback) -> Scan:
    """Scan `photos`, and pass the scan's messages to `on_message`. Raise `InputError` if it has no samples."""
    from glyphfill_handwriting.scans.pipeline import scan_photos

    scan = scan_photos(photos, keep)
    for message in scan.generate_messages():
        on_message(message)
    if not scan.characters:
        raise InputError(
            "No page of a sheet could be read. Pass images of single characters as a directory, named like 永.png."
        )
    if not scan.samples:
        raise InputError("No cell of these pages contains usable writing. Fill the sheet in, then photograph it.")
    return scan


def _is_sample_list(paths: Sequence[Path]) -> bool:
    return len(paths) >= MIN_SAMPLES and sum(map(is_sample, paths)) >= MIN_SAMPLES
