"""The queue between calls and workers. It runs entirely on the event loop, so it needs no locks."""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from glyphfill.styles.style import Style
from glyphfill_service.backends import SMALL_REQUEST_MAX_GLYPHS
from glyphfill_service.cache import GlyphCache
from glyphfill_service.encoding import GlyphCacheKey
from glyphfill_service.metrics import Metrics


class _Job:
    """The distinct glyphs that one call still needs."""

    def __init__(self, style: Style, keys: Iterable[GlyphCacheKey]) -> None:
        self.style, self.queued_keys = style, deque(keys)
        self.glyph_count, self.enqueue_time = len(self.queued_keys), time.perf_counter()
        self.glyphs: dict[GlyphCacheKey, bytes] = {}
        self.completion: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def add_glyph(self, key: GlyphCacheKey, glyph: bytes) -> None:
        self.glyphs[key] = glyph
        if len(self.glyphs) == self.glyph_count and not self.completion.done():
            self.completion.set_result(None)

    def set_error(self, error: BaseException) -> None:
        if not self.completion.done():
            self.completion.set_exception(error)


class Batcher:
    """An idle worker dequeues immediately, so batches grow only while all workers are busy.

    Scheduling is shortest remaining job first, so small calls have low latency and large ones complete in sequence.
    The oldest job is never skipped twice in a row, which prevents starvation.

    While every worker runs a full batch, a reserved worker runs jobs of up to `SMALL_REQUEST_MAX_GLYPHS` glyphs.
    """

    def __init__(
        self,
        generate_batch: Callable[[Style, Sequence[GlyphCacheKey]], list[bytes]],
        cache: GlyphCache,
        worker_count: int,
        batch_size: int,
        metrics: Metrics,
    ) -> None:
        self._metrics = metrics
        self._generate_batch, self._cache, self._batch_size = generate_batch, cache, batch_size
        self._executor, self._worker_count = ThreadPoolExecutor(worker_count + 1, "glyphfill-worker"), worker_count
        # Excluding the batch of the reserved worker.
        self._running_batch_sizes: list[int] = []
        self._is_reserved_worker_busy = False
        self._was_oldest_job_skipped = False
        # Oldest first.
        self._jobs: list[_Job] = []
        # Deduplication: a later job for a glyph in a running batch waits for that batch.
        self._jobs_by_running_key: dict[GlyphCacheKey, list[_Job]] = {}
        self.queued_glyph_count = 0

    async def generate_glyphs(self, style: Style, keys: Iterable[GlyphCacheKey]) -> dict[GlyphCacheKey, bytes]:
        """`keys` must be distinct and non-empty. Cancellation drops the keys that are not in a batch yet."""
        job = _Job(style, keys)
        self._jobs.append(job)
        self.queued_glyph_count += job.glyph_count
        self._dispatch_batches()
        try:
            await job.completion
        finally:
            if job.queued_keys:
                self._jobs.remove(job)
                self.queued_glyph_count -= len(job.queued_keys)
                self._metrics.dropped_glyphs.inc(len(job.queued_keys))
        return job.glyphs

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)

    def _dispatch_batches(self) -> None:
        while (idle_worker_count := self._worker_count - len(self._running_batch_sizes)) and (
            pending_jobs := self._list_pending_jobs()
        ):
            # A short queue is divided among the idle workers.
            self._start_batch(
                self._select_next_jobs(pending_jobs),
                min(self._batch_size, -(-self.queued_glyph_count // idle_worker_count)),
                use_reserved_worker=False,
            )
        is_saturated = self._running_batch_sizes.count(self._batch_size) == self._worker_count
        if self._is_reserved_worker_busy or not is_saturated:
            return
        if small_jobs := [job for job in self._list_pending_jobs() if job.glyph_count <= SMALL_REQUEST_MAX_GLYPHS]:
            jobs = [job for job in small_jobs if job.style.cache_key == small_jobs[0].style.cache_key]
            self._start_batch(jobs, min(SMALL_REQUEST_MAX_GLYPHS, self._batch_size), use_reserved_worker=True)

    def _list_pending_jobs(self) -> list[_Job]:
        return [job for job in self._jobs if not job.completion.done()]

    def _start_batch(self, jobs: list[_Job], batch_size: int, use_reserved_worker: bool) -> None:
        if not (batch := self._fill_batch(jobs, batch_size)):
            return
        if use_reserved_worker:
            self._is_reserved_worker_busy = True
        else:
            self._running_batch_sizes.append(len(batch))
        self._metrics.batch_size.observe(len(batch))
        future = asyncio.wrap_future(self._executor.submit(self._generate_batch, jobs[0].style, batch))
        future.add_done_callback(partial(self._finish_batch, batch, use_reserved_worker))

    def _select_next_jobs(self, pending_jobs: list[_Job]) -> list[_Job]:
        """Return jobs of one style version, in the order in which they fill a batch."""
        jobs = (
            pending_jobs if self._was_oldest_job_skipped else sorted(pending_jobs, key=lambda job: len(job.queued_keys))
        )
        jobs = [job for job in jobs if job.style.cache_key == jobs[0].style.cache_key]
        self._was_oldest_job_skipped = jobs[0] is not pending_jobs[0]
        if not self._was_oldest_job_skipped:
            return jobs
        # Filling the rest of the batch from a large job would add its latency to the small jobs.
        cumulative_counts = itertools.accumulate(len(job.queued_keys) for job in jobs)
        return jobs[: max(1, sum(total <= self._batch_size for total in cumulative_counts))]

    def _fill_batch(self, jobs: Iterable[_Job], batch_size: int) -> list[GlyphCacheKey]:
        batch: list[GlyphCacheKey] = []
        for job in jobs:
            while job.queued_keys and len(batch) < batch_size:
                if len(job.queued_keys) == job.glyph_count:
                    self._metrics.stage_seconds["queue"].observe(time.perf_counter() - job.enqueue_time)
                key = job.queued_keys.popleft()
                self.queued_glyph_count -= 1
                if glyph := self._cache.get_glyph(key):
                    job.add_glyph(key, glyph)
                elif key in self._jobs_by_running_key:
                    self._jobs_by_running_key[key].append(job)
                else:
                    self._jobs_by_running_key[key] = [job]
                    batch.append(key)
            if job.queued_keys:
                break
            self._jobs.remove(job)
        return batch

    def _finish_batch(
        self, batch: list[GlyphCacheKey], use_reserved_worker: bool, future: asyncio.Future[list[bytes]]
    ) -> None:
        if use_reserved_worker:
            self._is_reserved_worker_busy = False
        else:
            self._running_batch_sizes.remove(len(batch))
        jobs_per_key = [self._jobs_by_running_key.pop(key) for key in batch]
        if future.cancelled():
            return
        if error := future.exception():
            for job in itertools.chain(*jobs_per_key):
                job.set_error(error)
        else:
            for key, glyph, jobs in zip(batch, future.result(), jobs_per_key, strict=True):
                self._cache.put_glyph(key, glyph)
                for job in jobs:
                    job.add_glyph(key, glyph)
        self._dispatch_batches()
