"""Parallel processing of sample batches in a thread pool."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits

_BATCH_SIZE = 128
# More threads would only contend for the GIL.
_MAX_THREADS = 8


def map_batches[Result](process_batch: Callable[[slice], Result], row_count: int) -> list[Result]:
    """Return the results of `process_batch` on each slice of `row_count` rows, in order.

    Each batch uses one thread. The products are too small for BLAS threads, which stall on a busy machine.
    """
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool:
        return list(
            pool.map(process_batch, (slice(start, start + _BATCH_SIZE) for start in range(0, row_count, _BATCH_SIZE)))
        )
