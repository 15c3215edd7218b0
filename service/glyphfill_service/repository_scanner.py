"""Directory listings and file metadata of the repository, read off the event loop."""

import asyncio
import contextlib
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from glyphfill.styles.loading import FileSignature, read_signature
from glyphfill.styles.repository import Repository

_THREAD_COUNT = 4
# The event loop waits this long for a scan before it resumes other work. A local scan takes a fraction of it,
# but several times longer if each of its system calls must reacquire the GIL from a running event loop.
_BLOCKING_WAIT_S = 0.001

# A style's name, and a version or 0.
type _Query = tuple[str, int]


class ScanResult(NamedTuple):
    # As `Repository.list_candidate_versions` returns them.
    versions: list[int]
    # Of the first of `versions`.
    signature: FileSignature


class RepositoryScanner:
    """Use it from one event loop. Concurrent calls share a scan, but never one that started before the call."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._executor = ThreadPoolExecutor(_THREAD_COUNT, "glyphfill-scanner")
        # For each query that a thread is scanning: the calls that wait for its next scan.
        self._next_waiters: dict[_Query, set[asyncio.Future[ScanResult]]] = {}

    async def scan_style(self, name: str, version: int) -> ScanResult:
        query = name, version
        if (waiters := self._next_waiters.get(query)) is None:
            scan = self._executor.submit(self._read_style, *query)
            with contextlib.suppress(TimeoutError):
                return scan.result(_BLOCKING_WAIT_S)
            self._watch_scan(query, waiters := set(), scan)
        waiter: asyncio.Future[ScanResult] = asyncio.get_running_loop().create_future()
        waiters.add(waiter)
        try:
            return await waiter
        finally:
            waiters.discard(waiter)

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)

    def _watch_scan(self, query: _Query, waiters: set[asyncio.Future[ScanResult]], scan: Future[ScanResult]) -> None:
        asyncio.wrap_future(scan).add_done_callback(partial(self._finish_scan, query, waiters))
        self._next_waiters[query] = set()

    def _read_style(self, name: str, version: int) -> ScanResult:
        versions = self._repository.list_candidate_versions(name, version)
        return ScanResult(versions, read_signature(self._repository.get_version_directory(name, versions[0])))

    def _finish_scan(
        self, query: _Query, waiters: set[asyncio.Future[ScanResult]], scan: asyncio.Future[ScanResult]
    ) -> None:
        next_waiters = self._next_waiters.pop(query)
        if scan.cancelled():
            return
        error = scan.exception()
        for waiter in (waiter for waiter in waiters if not waiter.done()):
            if error:
                waiter.set_exception(error)
            else:
                waiter.set_result(scan.result())
        if next_waiters:
            self._watch_scan(query, next_waiters, self._executor.submit(self._read_style, *query))
