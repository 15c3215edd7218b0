"""A process pool that consumes a stream with backpressure, and whose workers exit with their parent."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager
from multiprocessing import Pipe
from multiprocessing.connection import Connection

import loky

from glyphfill.errors import GlyphfillError

_TASKS_PER_WORKER = 3
_MAX_POOL_STARTS = 3
_WORKER_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"),
    # Workers must not import modules from the working directory.
    "PYTHONSAFEPATH": "1",
    # Otherwise glibc returns each batch's arrays to the system, and faulting them in again takes a quarter of the time.
    "MALLOC_TOP_PAD_": str(64 << 20),
}


def map_in_workers[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task], worker_count: int
) -> Generator[Result]:
    """Like `map`, with a bounded prefetch of `tasks`. If a worker is killed, a new pool retries the pending tasks."""
    if worker_count <= 1:
        yield from map(function, tasks)
        return
    unstarted_tasks = iter(tasks)
    pending_tasks: deque[Task] = deque()
    for _ in range(_MAX_POOL_STARTS):
        try:
            with _start_pool(worker_count) as pool:
                futures: deque[Future[Result]] = deque(pool.submit(function, task) for task in pending_tasks)
                for task in unstarted_tasks:
                    pending_tasks.append(task)
                    futures.append(pool.submit(function, task))
                    while futures and (futures[0].done() or len(futures) >= _TASKS_PER_WORKER * worker_count):
                        yield futures.popleft().result()
                        pending_tasks.popleft()
                for future in futures:
                    yield future.result()
                    pending_tasks.popleft()
                return
        except BrokenExecutor:
            continue
    raise GlyphfillError("The tracing processes were killed repeatedly, possibly out of memory. Try --workers 1.")


@contextmanager
def _start_pool(worker_count: int) -> Iterator[loky.ProcessPoolExecutor]:
    # Unlike the standard library's, loky's workers neither fork gRPC's threads nor run the caller's script again.
    parent_pipe, write_end = Pipe(duplex=False)
    with parent_pipe, write_end:
        pool = loky.ProcessPoolExecutor(
            worker_count, initializer=_initialise_worker, initargs=(parent_pipe,), env=_WORKER_ENVIRONMENT
        )
        try:
            yield pool
        finally:
            pool.shutdown()


def _initialise_worker(parent_pipe: Connection) -> None:
    """Ignore SIGINT, which the parent handles. Exit when `parent_pipe` closes, even if the parent was killed."""

    def exit_on_pipe_close() -> None:
        parent_pipe.poll(None)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_on_pipe_close, daemon=True).start()
