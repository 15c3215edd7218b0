"""Opening a corpus file of either format."""

from pathlib import Path

from glyphfill_handwriting.corpus.gnt import GntFile
from glyphfill_handwriting.corpus.hcl import HclFile
from glyphfill_handwriting.corpus.writer_file import CorpusFileError, WriterFile

FORMATS: dict[str, type[WriterFile]] = {".hcl": HclFile, ".gnt": GntFile}


def is_corpus_file(path: Path) -> bool:
    return path.suffix.lower() in FORMATS


def open_file(path: str | Path) -> WriterFile:
    """Open a corpus file. Neither format has a signature, so the suffix of `path` selects it."""
    path = Path(path)
    if not is_corpus_file(path):
        raise CorpusFileError(path, f"is not a corpus file: its name must end in {' or '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()](path)
