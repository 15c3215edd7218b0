"""Resolution of a call's style name and version, without blocking the event loop."""

import asyncio
import contextlib
import itertools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from glyphfill.errors import BrokenStyleError, StyleNotFoundError
from glyphfill.inference.backend import Backend
from glyphfill.sources.library import bundled
from glyphfill.sources.registry import list_source_names
from glyphfill.styles.loading import FileSignature, StyleLoader, read_signature
from glyphfill.styles.repository import Repository
from glyphfill.styles.style import Style
from glyphfill_service.metrics import Metrics
from glyphfill_service.repository_scanner import RepositoryScanner


class Catalog:
    """Every call scans the repository, so a version is served as soon as it is published."""

    def __init__(self, repository: Repository, backend: Backend, max_styles: int, metrics: Metrics) -> None:
        self._repository, self._metrics = repository, metrics
        self._loader = StyleLoader(repository, backend, max_styles)
        metrics.open_styles.set_function(self._loader.count_cached_styles)
        self._pending_loads: dict[FileSignature, asyncio.Future[Style]] = {}
        self._scanner = RepositoryScanner(repository)
        self._load_executor = ThreadPoolExecutor(1, "glyphfill-loader")
        # Not the event loop's default executor: on a slow mount, listings would block the health probe there.
        self._list_executor = ThreadPoolExecutor(2, "glyphfill-lister")

    async def open_style(self, name: str, version: int = 0) -> Style:
        """Return `version`, or if it is 0 the newest valid version: the newest one may be partially copied."""
        candidates, signature = await self._scanner.scan_style(name, version)
        errors: list[BrokenStyleError | StyleNotFoundError] = []
        for candidate in candidates:
            try:
                if errors:
                    signature = (await self._scanner.scan_style(name, candidate)).signature
                return await self._get_style(name, candidate, signature)
            # A version may also be deleted after the scan.
            except (BrokenStyleError, StyleNotFoundError) as error:
                errors.append(error)
        raise errors[0]

    async def list_styles(self, after_name: str, page_size: int) -> list[Style]:
        """Return the styles whose names sort after `after_name`. Only their manifests are read."""
        styles = self._iterate_newest_styles(after_name, self._loader.get_broken_signatures())
        return await asyncio.wrap_future(self._list_executor.submit(list, itertools.islice(styles, page_size)))

    async def preload_sources(self) -> None:
        """Decompress the bundled sources, so that the first rare character does not stall the workers."""
        for name in list_source_names():
            await asyncio.wrap_future(self._load_executor.submit(bundled, name))

    def close(self) -> None:
        self._scanner.close()
        for executor in (self._load_executor, self._list_executor):
            executor.shutdown(wait=False, cancel_futures=True)

    def _iterate_newest_styles(self, after_name: str, broken_signatures: set[FileSignature]) -> Iterator[Style]:
        for name in (name for name in self._repository.list_names() if name > after_name):
            for version in reversed(self._repository.list_versions(name)):
                with contextlib.suppress(BrokenStyleError, StyleNotFoundError):
                    style = self._repository.open_style(name, version)
                    if read_signature(style.directory) not in broken_signatures:
                        yield style
                        break

    async def _get_style(self, name: str, version: int, signature: FileSignature) -> Style:
        if style := self._loader.get_cached_style(signature):
            return style
        if signature not in self._pending_loads:
            self._pending_loads[signature] = asyncio.wrap_future(
                self._load_executor.submit(self._loader.load_style, name, version, signature)
            )
            self._pending_loads[signature].add_done_callback(lambda _: self._finish_load(signature))
        # Other calls may wait for the same load.
        return await asyncio.shield(self._pending_loads[signature])

    def _finish_load(self, signature: FileSignature) -> None:
        future = self._pending_loads.pop(signature)
        if not future.cancelled() and isinstance(future.exception(), BrokenStyleError):
            self._metrics.style_load_failures.inc()
