"""The lifecycle of a local Triton process."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from deploy.loopback import HOST, find_free_ports, wait_for_port
from deploy.triton import environment


class LocalTriton:
    """Serves `repository` on the given ports, or on free ones where they are 0. A restart reuses the ports.

    It starts with no style loaded: the service requests each with `load_model`. `flags` go to `tritonserver`.
    """

    def __init__(
        self, repository: Path, *flags: str, grpc_port: int = 0, http_port: int = 0, metrics_port: int = 0
    ) -> None:
        self.grpc_port, self.http_port, self.metrics_port = (
            requested_port or free_port
            for requested_port, free_port in zip((grpc_port, http_port, metrics_port), find_free_ports(3), strict=True)
        )
        self.address = f"{HOST}:{self.grpc_port}"
        self.command = [
            *environment.build_server_command(),
            f"--model-repository={repository.resolve()}",
            "--model-control-mode=explicit",
            "--strict-readiness=false",
            *(f"--{endpoint}-address={HOST}" for endpoint in ("grpc", "http", "metrics")),
            f"--grpc-port={self.grpc_port}",
            f"--http-port={self.http_port}",
            f"--metrics-port={self.metrics_port}",
            *flags,
        ]
        self.process: subprocess.Popen[bytes] | None = None

    def start_server(self) -> None:
        """Install the server if necessary, start it, and wait until it listens on `grpc_port`."""
        environment.install_triton()
        with tempfile.TemporaryFile() as log:
            self.process = subprocess.Popen(
                self.command,
                env=environment.build_environment_variables(),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            if not wait_for_port(self.process, self.grpc_port):
                self.kill_server()
                log.seek(0)
                raise ChildProcessError(f"Triton did not start:\n{log.read().decode(errors='replace')}")

    def kill_server(self) -> None:
        """Send SIGKILL to the server and its backend processes, which simulates a crash."""
        if not self.process or self.process.poll() is not None:
            return
        # A killed server leaks its shared memory and its copies of uploaded models.
        upload_directories = _find_upload_directories(self.process.pid)
        shared_memory_paths = re.findall(r"/dev/shm/triton_\S+", Path(f"/proc/{self.process.pid}/maps").read_text())
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        for shared_memory_path in shared_memory_paths:
            Path(shared_memory_path).unlink(missing_ok=True)
        for directory in upload_directories:
            shutil.rmtree(directory, ignore_errors=True)

    def __enter__(self) -> Self:
        self.start_server()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill_server()


def _find_upload_directories(process_group: int) -> set[str]:
    """Each backend process of `process_group` has its model's path as an argument."""
    directories: set[str] = set()
    for process_directory in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getpgid(int(process_directory.name)) == process_group:
                command_line = os.fsdecode((process_directory / "cmdline").read_bytes())
                directories.update(re.findall(r"\0(/tmp/folder\w{6})/\d+/model\.onnx\0", command_line))
    return directories
