"""Wall time and memory of subprocesses."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil

GLYPHFILL_COMMAND = [sys.executable, "-m", "glyphfill_cli"]
_POLL_INTERVAL_S = 0.05


def measure_resident_mb() -> float:
    """Return the total resident memory of all descendants of this process."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 1e6


def measure_command(command: list, expected_status: int = 0, **options) -> tuple[float, float]:
    """Run `command`, and return its wall time in seconds and the peak of `measure_resident_mb`."""
    start_time, peak_mb = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, command)), **options) as process:
        while process.poll() is None:
            peak_mb = max(peak_mb, measure_resident_mb())
            with suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_INTERVAL_S)
    if process.returncode != expected_status:
        raise SystemExit(
            f"{' '.join(process.args)} exited with status {process.returncode}, expected {expected_status}"
        )
    return time.perf_counter() - start_time, peak_mb
