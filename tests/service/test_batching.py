import asyncio
import threading
from types import SimpleNamespace

import pytest
from prometheus_client import CollectorRegistry

from glyphfill_service.batching import Batcher
from glyphfill_service.cache import GlyphCache
from glyphfill_service.encoding import GlyphCacheKey
from glyphfill_service.metrics import Metrics

STYLE = SimpleNamespace(cache_key="style")


def create_keys(first_codepoint, count):
    return [
        GlyphCacheKey(STYLE.cache_key, codepoint, 1, 0.5)
        for codepoint in range(first_codepoint, first_codepoint + count)
    ]


@pytest.mark.parametrize("batch_size", [1, 16])
def test_small_call_does_not_wait_for_batches_of_large_call(batch_size):
    unblocked = threading.Event()

    def generate_batch(_, batch):
        assert batch[0].codepoint >= 1000 or unblocked.wait(30)
        return [b"glyph"] * len(batch)

    async def run_calls():
        batcher = Batcher(
            generate_batch, GlyphCache(0), worker_count=2, batch_size=batch_size, metrics=Metrics(CollectorRegistry())
        )
        large_call, medium_call = (
            asyncio.create_task(batcher.generate_glyphs(STYLE, keys))
            for keys in (create_keys(0, 100), create_keys(2000, 5))
        )
        await asyncio.sleep(0)
        for first_codepoint in (1000, 1010):
            assert len(await batcher.generate_glyphs(STYLE, create_keys(first_codepoint, 3))) == 3
        assert not large_call.done() and not medium_call.done()
        unblocked.set()
        assert (len(await large_call), len(await medium_call)) == (100, 5)
        batcher.close()

    asyncio.run(run_calls())
