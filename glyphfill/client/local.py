"""A `GlyphSource` that generates in this process."""

import contextlib
import math
import os
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np

from glyphfill.client.arguments import join_characters, validate_style_arguments, validate_threshold
from glyphfill.client.glyphs import Glyph, StyleInfo
from glyphfill.errors import BrokenStyleError, GlyphfillError, InputError, StyleNotFoundError
from glyphfill.inference.onnx_runtime import EmbeddedBackend
from glyphfill.raster.canvas import to_ink
from glyphfill.styles.generation import generate_glyphs, validate_codepoints
from glyphfill.styles.loading import StyleLoader, read_signature
from glyphfill.styles.repository import Repository
from glyphfill.styles.style import Style

_MAX_LOADED_STYLES = 16
# In addition to one batch for each worker, so that the workers stay busy while the reader processes its glyphs.
_PREFETCH_BATCH_COUNT = 6
_CLOSED_MESSAGE = "This LocalGlyphs is closed. Create a new one."


class LocalGlyphs:
    """Generates on `workers` threads, by default one for each core. Call `close`, or use it as a context manager."""

    def __init__(self, repository: str | os.PathLike[str], *, workers: int | None = None) -> None:
        if not isinstance(repository, str | os.PathLike):
            raise InputError(f"repository={repository!r:.80} is not a path. Pass the directory of the styles.")
        if workers is not None and not (isinstance(workers, int) and workers >= 0):
            raise InputError(f"workers={workers!r:.80} is invalid. Pass a positive integer, or None for the default.")
        self._repository = Repository(Path(repository))
        self._repository.require_root_directory()
        self._backend = EmbeddedBackend(_MAX_LOADED_STYLES)
        self._loader = StyleLoader(self._repository, self._backend, _MAX_LOADED_STYLES)
        self._worker_count = workers or self._backend.worker_count
        self._executor = ThreadPoolExecutor(self._worker_count, "glyphfill-worker")
        self._load_lock, self._close_lock = threading.Lock(), threading.Lock()
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._close_lock:
            self._is_closed = True
        self._executor.shutdown(cancel_futures=True)
        self._backend.close()

    def describe(self, style: str, version: int | None = None) -> StyleInfo:
        loaded_style = self._open_style(style, version)
        manifest = loaded_style.manifest
        return StyleInfo(
            loaded_style.name,
            loaded_style.version,
            loaded_style.content_sha256,
            manifest.placement,
            manifest.squareness,
            manifest.sample_characters,
        )

    def stream(
        self, style: str, characters: Iterable[str], *, version: int | None = None, threshold: float | None = None
    ) -> Iterator[Glyph]:
        if not (text := join_characters(characters)):
            return
        validate_threshold(threshold)
        validate_codepoints(map(ord, text))
        with contextlib.closing(self._submit_batches(self._open_style(style, version), text, threshold)) as futures:
            for future in futures:
                self._require_open()
                try:
                    glyphs = future.result()
                except CancelledError:
                    raise GlyphfillError(_CLOSED_MESSAGE) from None
                yield from glyphs

    def _open_style(self, name: str, version: int | None) -> Style:
        """Return `version`, or else the newest valid version: the newest one may be partially copied."""
        validate_style_arguments(name, version)
        self._require_open()
        errors: list[BrokenStyleError | StyleNotFoundError] = []
        for candidate in self._repository.list_candidate_versions(name, int(version or 0)):
            signature = read_signature(self._repository.get_version_directory(name, candidate))
            try:
                with self._load_lock:
                    cached_style = self._loader.get_cached_style(signature)
                    return cached_style or self._loader.load_style(name, candidate, signature)
            except (BrokenStyleError, StyleNotFoundError) as error:
                errors.append(error)
        raise errors[0]

    def _submit_batches(self, style: Style, text: str, threshold: float | None) -> Generator[Future[list[Glyph]]]:
        """Yield a future for each batch of `text`, submitting ahead of the reader. Closing it cancels the rest."""
        # A short text is divided among all workers.
        batch_size = min(self._backend.batch_size, math.ceil(len(text) / self._worker_count))
        futures: deque[Future[list[Glyph]]] = deque()
        try:
            for start in range(0, len(text), batch_size):
                with self._close_lock:
                    self._require_open()
                    batch = text[start : start + batch_size]
                    futures.append(self._executor.submit(self._generate_batch, style, batch, threshold))
                if len(futures) >= self._worker_count + _PREFETCH_BATCH_COUNT:
                    yield futures.popleft()
            while futures:
                yield futures.popleft()
        finally:
            for future in futures:
                future.cancel()

    def _generate_batch(self, style: Style, characters: str, threshold: float | None) -> list[Glyph]:
        glyphs = generate_glyphs(style, characters, self._backend)
        # gRPC carries `threshold` and `confidence` as float32. Rounding them gives the same values as `Client`.
        if threshold is not None:
            threshold = _round_to_float32(threshold)
            glyphs = [replace(glyph, coverage=to_ink(glyph.coverage, threshold) * np.uint8(255)) for glyph in glyphs]
        return [replace(glyph, confidence=_round_to_float32(glyph.confidence)) for glyph in glyphs]

    def _require_open(self) -> None:
        if self._is_closed:
            raise GlyphfillError(_CLOSED_MESSAGE)


def _round_to_float32(value: float) -> float:
    return float(np.float32(value))
