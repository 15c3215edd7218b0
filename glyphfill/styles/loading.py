"""Loading versions from a repository into a backend, and caching the results."""

import contextlib
import logging
import os
import threading
from pathlib import Path

from cachetools import LRUCache, TTLCache

from glyphfill.errors import BrokenStyleError
from glyphfill.inference.backend import Backend
from glyphfill.styles.generation import generate_glyphs
from glyphfill.styles.repository import Repository
from glyphfill.styles.style import Style

# A version's directory, and the metadata of it and of its files.
type FileSignature = tuple[Path, frozenset[tuple[int, ...]]]

# A failed load is retried when the version's files change, or after this time in case the backend caused the failure.
_LOAD_ERROR_TTL_S = 30
_MAX_CACHED_ERRORS = 4096
_WARM_UP_TEXT = "永"
_log = logging.getLogger(__name__)


class StyleLoader:
    """Results are cached by file signature, because a version's directory can be replaced. It is thread-safe."""

    def __init__(self, repository: Repository, backend: Backend, max_styles: int) -> None:
        self._repository, self._backend = repository, backend
        self._styles: LRUCache[FileSignature, Style] = LRUCache(max_styles)
        self._load_errors: TTLCache[FileSignature, str, float] = TTLCache(_MAX_CACHED_ERRORS, _LOAD_ERROR_TTL_S)
        self._cache_lock = threading.Lock()

    def get_cached_style(self, signature: FileSignature) -> Style | None:
        """Do no I/O. Raise `BrokenStyleError` if a recent load of these files failed."""
        with self._cache_lock:
            style = self._styles.get(signature)
            if style is None and (error_message := self._load_errors.get(signature)):
                raise BrokenStyleError(error_message)
        return style

    def get_broken_signatures(self) -> set[FileSignature]:
        with self._cache_lock:
            return set(self._load_errors)

    def count_cached_styles(self) -> int:
        with self._cache_lock:
            return len(self._styles)

    def load_style(self, name: str, version: int, signature: FileSignature) -> Style:
        """Verify the version's files and load its graph. `signature` must have been read before this call."""
        try:
            style = self._repository.open_style(name, version)
            is_signature_current = read_signature(style.directory) == signature
            style.verify_files()
            self._backend.load_model(style)
            # This checks that the graph runs, and decompresses the source before a batch has to wait for it.
            generate_glyphs(style, _WARM_UP_TEXT, self._backend)
        except BrokenStyleError as error:
            with self._cache_lock:
                self._load_errors[signature] = str(error)
            _log.error("%s", error, extra={"cause": error.__cause__})
            raise
        if is_signature_current:
            with self._cache_lock:
                self._styles[signature] = style
        _log.info("Loaded version %d of the style %r.", version, name)
        return style


def read_signature(version_directory: Path) -> FileSignature:
    """The result changes whenever the version's files do, even if a copy keeps their sizes and modification times."""
    stat_results = []
    with contextlib.suppress(OSError), os.scandir(version_directory) as entries:
        stat_results.append(version_directory.stat())
        for entry in entries:
            with contextlib.suppress(OSError):
                stat_results.append(entry.stat())
    return version_directory, frozenset(
        (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for stat in stat_results
    )
