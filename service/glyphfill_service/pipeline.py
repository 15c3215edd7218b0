"""From a validated request to serialized responses: catalog, cache, batcher, `generate_glyphs` and encoding."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Sequence
from itertools import batched

from glyphfill.errors import OverloadedError
from glyphfill.styles.generation import generate_glyphs
from glyphfill.styles.repository import Repository
from glyphfill.styles.style import Style
from glyphfill.v1 import glyph_service_pb2 as pb
from glyphfill_service.admission import CallerUsage
from glyphfill_service.backends import open_backend
from glyphfill_service.batching import Batcher
from glyphfill_service.cache import GlyphCache
from glyphfill_service.catalog import Catalog
from glyphfill_service.encoding import GlyphCacheKey, serialize_glyph
from glyphfill_service.messages import create_style_message, serialize_response_header
from glyphfill_service.metrics import Metrics
from glyphfill_service.settings import PipelineSettings
from glyphfill_service.validation import GlyphRequest

_GLYPHS_PER_MESSAGE = 32


class Pipeline:
    """Use it from one event loop. Responses are serialized, because they are concatenated from cached bytes."""

    def __init__(self, settings: PipelineSettings, metrics: Metrics) -> None:
        repository = Repository(settings.repository)
        repository.require_root_directory()
        self.settings, self._metrics = settings, metrics
        self.backend = open_backend(settings)
        self.catalog = Catalog(repository, self.backend, settings.max_styles, metrics)
        worker_count = settings.workers or self.backend.worker_count
        batch_size = settings.batch_size or self.backend.batch_size
        self._cache = GlyphCache(settings.cache_mb << 20)
        self._batcher = Batcher(self._generate_batch, self._cache, worker_count, batch_size, metrics)
        # Enough for one stream to keep every worker busy.
        self._prefetch_message_count = 2 + worker_count * batch_size // _GLYPHS_PER_MESSAGE
        self._pending_glyphs = CallerUsage()
        metrics.cache_bytes.set_function(self._cache.get_size_bytes)
        metrics.queued_glyphs.set_function(lambda: self._batcher.queued_glyph_count)
        metrics.queue_limit.set(settings.max_queued_glyphs)

    async def describe_style(self, name: str, version: int) -> pb.Style:
        style = await self.catalog.open_style(name, version)
        message = create_style_message(style)
        message.sample_characters = style.manifest.sample_characters
        return message

    async def generate_glyphs(self, request: GlyphRequest, caller: str = "") -> bytes:
        """Return a `GenerateGlyphsResponse`."""
        style = await self.catalog.open_style(request.style, request.version)
        return await self._create_response(style, request, request.codepoints, caller, check_admission=True)

    async def stream_glyphs(self, request: GlyphRequest, caller: str = "") -> AsyncGenerator[bytes]:
        """Yield `StreamGlyphsResponse`s, with bounded prefetching. Admission is checked only before the first."""
        style = await self.catalog.open_style(request.style, request.version)
        self._check_queue_capacity(min(len(request.codepoints), _GLYPHS_PER_MESSAGE), caller)
        prefetch_tasks: deque[asyncio.Task[bytes]] = deque()
        try:
            for codepoints in batched(request.codepoints, _GLYPHS_PER_MESSAGE, strict=False):
                prefetch_tasks.append(
                    asyncio.create_task(
                        self._create_response(style, request, codepoints, caller, check_admission=False)
                    )
                )
                if len(prefetch_tasks) > self._prefetch_message_count:
                    yield await prefetch_tasks.popleft()
            while prefetch_tasks:
                yield await prefetch_tasks.popleft()
        finally:
            for task in prefetch_tasks:
                task.cancel()
            await asyncio.gather(*prefetch_tasks, return_exceptions=True)

    def close(self) -> None:
        self._batcher.close()
        self.catalog.close()
        self.backend.close()

    async def _create_response(
        self,
        style: Style,
        request: GlyphRequest,
        codepoints: Sequence[int],
        caller: str,
        check_admission: bool,
    ) -> bytes:
        keys = [
            GlyphCacheKey(style.cache_key, codepoint, request.encoding, request.threshold) for codepoint in codepoints
        ]
        glyphs = {key: glyph for key in keys if (glyph := self._cache.get_glyph(key))}
        missing_keys = dict.fromkeys(key for key in keys if key not in glyphs)
        if missing_keys and check_admission:
            self._check_queue_capacity(len(missing_keys), caller)
        self._metrics.cache_hits.inc(len(glyphs))
        self._metrics.cache_misses.inc(len(missing_keys))
        if missing_keys:
            self._pending_glyphs.add_amount(caller, len(missing_keys))
            try:
                glyphs |= await self._batcher.generate_glyphs(style, missing_keys)
            finally:
                self._pending_glyphs.add_amount(caller, -len(missing_keys))
        self._metrics.glyphs.inc(len(keys))
        return b"".join([serialize_response_header(style), *map(glyphs.__getitem__, keys)])

    def _generate_batch(self, style: Style, keys: Sequence[GlyphCacheKey]) -> list[bytes]:
        """Return the serialized glyph for each of `keys`. The batcher calls this in its worker threads."""
        stage_seconds = self._metrics.stage_seconds
        characters = [chr(key.codepoint) for key in keys]
        glyphs = generate_glyphs(style, characters, self.backend, lambda stage: stage_seconds[stage].time())
        for glyph in glyphs:
            self._metrics.generated_glyphs[glyph.status].inc()
        with stage_seconds["encode"].time():
            return [
                serialize_glyph(glyph, key, style.manifest.placement) for glyph, key in zip(glyphs, keys, strict=True)
            ]

    def _check_queue_capacity(self, glyph_count: int, caller: str) -> None:
        queued_glyph_count, limit = self._batcher.queued_glyph_count, self.settings.max_queued_glyphs
        # An empty queue admits any request, so that a low limit cannot reject one permanently.
        if not queued_glyph_count or queued_glyph_count + glyph_count <= limit:
            return
        # A queue that other callers have filled still admits this caller up to an equal fraction of `limit`.
        caller_count = len(self._pending_glyphs) + (caller not in self._pending_glyphs)
        if self._pending_glyphs[caller] + glyph_count > limit // caller_count:
            raise OverloadedError(
                f"The service is at capacity, with {queued_glyph_count:,} glyphs queued. Try again later."
            )
