"""Servers as child processes that listen on loopback."""

import contextlib
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from typing import Any

HOST = "127.0.0.1"
_START_TIMEOUT_S = 120


def find_free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def wait_for_port(process: subprocess.Popen[bytes], port: int) -> bool:
    """Return False if `process` exits, or `_START_TIMEOUT_S` expires, before `port` accepts connections."""
    deadline = time.monotonic() + _START_TIMEOUT_S
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection((HOST, port)):
            return True
        time.sleep(0.05)
    return False


@contextlib.contextmanager
def run_server(command: Sequence[object], port: int, **options: Any) -> Iterator[str]:
    """Yield the server's address once it listens, and stop it afterwards. `options` go to `subprocess.Popen`."""
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            if not wait_for_port(process, port):
                raise ChildProcessError(f"{command[0]} did not start listening on port {port}.")
            yield f"{HOST}:{port}"
        finally:
            process.terminate()
