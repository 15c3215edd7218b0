import itertools
import os
import signal
from contextlib import closing

import pytest

from glyphfill.building.worker_pool import map_in_workers
from glyphfill.errors import GlyphfillError


def test_killed_worker_causes_no_lost_or_duplicate_result():
    results = map_in_workers(lambda task: (task, os.getpid()), range(40), 2)
    first_task, worker_pid = next(results)
    os.kill(worker_pid, signal.SIGKILL)
    assert [first_task, *(task for task, _ in results)] == list(range(40))


def test_repeated_worker_crashes_raise_error():
    with pytest.raises(GlyphfillError, match="--workers 1"):
        list(map_in_workers(lambda _: os._exit(1), range(4), 2))


def test_task_prefetch_is_bounded():
    tasks = itertools.count()
    with closing(map_in_workers(abs, tasks, 2)) as results:
        assert next(results) == 0
    assert next(tasks) < 10
