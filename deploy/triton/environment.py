"""NVIDIA's Triton server from its `nvidia-pytriton` wheel, in a separate interpreter and virtual environment."""

import os
import platform
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from deploy.interpreters import Interpreter, find_interpreters

_INSTALL_DIRECTORY = Path(__file__).parents[2] / ".triton"
_VENV_DIRECTORY = _INSTALL_DIRECTORY / "venv"
_SERVER_DIRECTORY = _INSTALL_DIRECTORY / "server"

# NumPy 2 inside this server corrupts tensors without any error, and NumPy 1 has no wheel after Python 3.12.
_PYTHON_VERSIONS = ("3.12", "3.11")
# Only the wheel's client needs its dependencies.
_PIP_INSTALL_ARGUMENTS = (("numpy<2", "onnxruntime==1.32.0"), ("--no-deps", "nvidia-pytriton==0.7.0"))

REQUIREMENTS = (
    "x86-64 Linux with glibc 2.35 or newer, and python3.11 or python3.12 on PATH with venv and a shared library "
    "(on Debian 12: apt install python3-venv libpython3.11)"
)


def is_supported() -> bool:
    libc, version = platform.libc_ver()
    return (
        (libc, platform.machine()) == ("glibc", "x86_64")
        and tuple(map(int, version.split("."))) >= (2, 35)
        and _find_interpreter() is not None
    )


def install_triton() -> None:
    """Install Triton into `.triton/`, unless it is up to date. Several processes may call this concurrently."""
    # Windows has no fcntl, and imports this module to call `is_supported`.
    import fcntl

    interpreter = _require_interpreter()
    _INSTALL_DIRECTORY.mkdir(exist_ok=True)
    stamp_path, expected_stamp = _VENV_DIRECTORY / "installed.txt", repr((interpreter, _PIP_INSTALL_ARGUMENTS))
    with (_INSTALL_DIRECTORY / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp_path.exists() and stamp_path.read_text() == expected_stamp:
            return
        print(f"Installing Triton in {_INSTALL_DIRECTORY}, on Python {interpreter.version}", file=sys.stderr)
        subprocess.run([interpreter.executable, "-m", "venv", "--clear", _VENV_DIRECTORY], check=True)
        for arguments in _PIP_INSTALL_ARGUMENTS:
            options = ("--quiet", "--no-compile", "--only-binary=:all:")
            subprocess.run([_VENV_DIRECTORY / "bin/pip", "install", *options, *arguments], check=True)
        _SERVER_DIRECTORY.unlink(missing_ok=True)
        _SERVER_DIRECTORY.symlink_to(
            _VENV_DIRECTORY / f"lib/python{interpreter.version}/site-packages/pytriton/tritonserver"
        )
        stub_directory = _SERVER_DIRECTORY / "python_backend_stubs" / interpreter.version
        shutil.copytree(stub_directory, _SERVER_DIRECTORY / "backends/python", dirs_exist_ok=True)
        (_SERVER_DIRECTORY / "backends/onnxruntime").mkdir()
        (_SERVER_DIRECTORY / "backends/onnxruntime/model.py").symlink_to(
            Path(__file__).with_name("onnxruntime_backend.py")
        )
        stamp_path.write_text(expected_stamp)


def build_server_command() -> list[str]:
    return [str(_SERVER_DIRECTORY / "bin/tritonserver"), f"--backend-directory={_SERVER_DIRECTORY / 'backends'}"]


def build_environment_variables() -> dict[str, str]:
    """Triton's Python backend locates its interpreter only through PATH."""
    return os.environ | {
        "PATH": f"{_VENV_DIRECTORY / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "LD_LIBRARY_PATH": str(_require_interpreter().library_directory),
        "ORT_DISABLE_TELEMETRY": "1",
    }


@cache
def _find_interpreter() -> Interpreter | None:
    interpreters = (interpreter for version in _PYTHON_VERSIONS for interpreter in find_interpreters(version))
    return next((interpreter for interpreter in interpreters if interpreter.has_shared_library), None)


def _require_interpreter() -> Interpreter:
    if not (interpreter := _find_interpreter()):
        raise FileNotFoundError(f"Triton's wheel needs {REQUIREMENTS}.")
    return interpreter
