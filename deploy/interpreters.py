"""Discovery of Python interpreters by version. Uses the standard library only."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_PROBE_SCRIPT = """
import importlib.util, json, sys, sysconfig
is_usable = bool(importlib.util.find_spec("ensurepip")) and not sysconfig.get_config_var("Py_GIL_DISABLED")
print(json.dumps([sys.executable, sysconfig.get_python_version(), sysconfig.get_config_var("LIBDIR"), is_usable]))
"""


@dataclass(frozen=True)
class Interpreter:
    executable: Path
    # Major and minor, such as "3.14".
    version: str
    library_directory: Path

    @property
    def has_shared_library(self) -> bool:
        return (self.library_directory / f"libpython{self.version}.so.1.0").exists()


def probe_interpreter(*command: str | Path) -> Interpreter | None:
    """Return None if `command` fails, as a version manager's shim may, lacks `ensurepip` or is free-threaded."""
    try:
        output = subprocess.run([*command, "-I", "-c", _PROBE_SCRIPT], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    executable, version, library_directory, is_usable = json.loads(output)
    return Interpreter(Path(executable), version, Path(library_directory or "")) if is_usable else None


def find_interpreters(version: str) -> Iterator[Interpreter]:
    """Yield each interpreter of `version`: the running one, those on `PATH`, then the Windows launcher's."""
    executables = (shutil.which(f"python{version}", path=directory) for directory in os.get_exec_path())
    for command in ([sys.executable], *([path] for path in executables if path), ["py", f"-{version}"]):
        if (interpreter := probe_interpreter(*command)) and interpreter.version == version:
            yield interpreter
