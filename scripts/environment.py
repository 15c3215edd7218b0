"""Creating `.venv` with the interpreter that `.python-version` names, and installing the tested versions in it.

This runs on whichever Python the user has, so it uses the standard library only.
"""

import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
from pathlib import Path

from deploy.interpreters import Interpreter, find_interpreters, probe_interpreter

ROOT = Path(__file__).resolve().parent.parent
CONSTRAINTS = ROOT / "constraints.txt"
PYTHON_VERSION = (ROOT / ".python-version").read_text("utf-8").strip()
_CACHE_DIRECTORY = ROOT / ".cache"
_CPU_TORCH_INDEX = "https://download.pytorch.org/whl/cpu"
_INDEX_TIMEOUT_S = 2
_SUPPORTED_PLATFORMS = "Linux with glibc 2.28 or newer, Windows on x86-64, or macOS 15 or newer on Apple silicon"


class SetupError(Exception):
    """Its message is one line that says what to install."""


def get_script_directory(environment: Path) -> Path:
    return Path(sysconfig.get_path("scripts", "venv", {"base": str(environment)}))


def prepare_environment(environment: Path, extras: str, uses_gpu: bool = False) -> None:
    """Install the checkout with `extras`, unless that is done and no requirement has changed since."""
    require_supported_platform()
    if uses_gpu and not shutil.which("nvidia-smi"):
        raise SetupError("This needs an NVIDIA GPU and its driver: nvidia-smi is not on PATH.")
    python = get_script_directory(environment) / "python"
    interpreter = probe_interpreter(python)
    if not interpreter or interpreter.version != PYTHON_VERSION:
        create_environment(environment)
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes()).hexdigest()
    stamp_path = environment / f"{extras}.installed"
    if stamp_path.exists() and stamp_path.read_text() == digest:
        return
    print(f"Installing glyphfill[{extras}] in {environment}", file=sys.stderr, flush=True)
    install_cpu_torch(python)
    install_packages(python, "--editable", f"{ROOT}[{extras}]")
    if uses_gpu:
        _install_gpu_onnxruntime(python)
    stamp_path.write_text(digest)


def require_supported_platform() -> None:
    """Elsewhere ONNX Runtime, OpenCV or PyTorch has no wheel, and pip would end in a resolver's error."""
    if sys.platform == "darwin":
        is_supported = platform.machine() == "arm64" and _parse_version(platform.mac_ver()[0]) >= (15,)
    elif sys.platform == "linux":
        is_supported = _parse_version(platform.libc_ver()[1]) >= (2, 28)
    else:
        is_supported = sysconfig.get_platform() == "win-amd64"
    if not is_supported:
        raise SetupError(f"Glyphfill needs {_SUPPORTED_PLATFORMS}, and this is {platform.platform()}.")


def create_environment(environment: Path) -> None:
    interpreter = next(find_interpreters(PYTHON_VERSION), None) or download_interpreter()
    subprocess.run([interpreter.executable, "-m", "venv", "--clear", environment], check=True)


def download_interpreter() -> Interpreter:
    """Get it through uv. A new one, and uv itself if it is missing, stay in `.cache`."""
    print(f"Python {PYTHON_VERSION} is not on PATH: getting it through uv", file=sys.stderr, flush=True)
    try:
        uv = shutil.which("uv") or _install_uv()
        find_command = [uv, "python", "find", "--system", "--no-project", PYTHON_VERSION]
        find_result = subprocess.run(find_command, capture_output=True)
        if find_result.returncode:
            variables = os.environ | {"UV_PYTHON_INSTALL_DIR": str(_CACHE_DIRECTORY / "python")}
            install_command = [uv, "python", "install", "--no-bin", "--no-registry", PYTHON_VERSION]
            subprocess.run(install_command, env=variables, capture_output=True, check=True)
            find_result = subprocess.run(find_command, env=variables, capture_output=True, check=True)
        if interpreter := probe_interpreter(os.fsdecode(find_result.stdout.strip())):
            return interpreter
    except (OSError, SetupError, subprocess.CalledProcessError):
        pass
    raise SetupError(
        f"Install Python {PYTHON_VERSION} with its venv module (https://www.python.org/downloads/), "
        "then run this again: uv could not get it."
    )


def install_cpu_torch(python: Path) -> None:
    """On Linux the ordinary wheel brings gigabytes of CUDA libraries. The CPU build is only a saving, and may fail."""
    if sys.platform != "linux" or shutil.which("nvidia-smi"):
        return
    try:
        urllib.request.urlopen(f"{_CPU_TORCH_INDEX}/torch/", timeout=_INDEX_TIMEOUT_S).close()
        install_packages(python, "--no-deps", "--index-url", _CPU_TORCH_INDEX, "torch")
    except (OSError, SetupError):
        print("PyTorch's CPU build is not available: installing the ordinary wheel", file=sys.stderr, flush=True)


def install_packages(python: Path, *arguments: str) -> None:
    """Wheels only, at the tested versions."""
    options = ("--disable-pip-version-check", "--only-binary=:all:", "--constraint", str(CONSTRAINTS))
    _CACHE_DIRECTORY.mkdir(exist_ok=True)
    log_path = _CACHE_DIRECTORY / "pip.log"
    result = subprocess.run(
        [python, "-m", "pip", "install", *options, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if result.returncode:
        log_path.write_bytes(result.stdout)
        lines = result.stdout.decode(errors="replace").splitlines()
        cause = next((line for line in reversed(lines) if line.startswith("ERROR: ")), "ERROR: no reason given")
        raise SetupError(
            f"pip could not install the wheels ({cause.removeprefix('ERROR: ')}). "
            f"Check the network and the disk space; the log is {log_path}."
        )


def _install_gpu_onnxruntime(python: Path) -> None:
    """The two builds own the same files, so one replaces the other."""
    (requirement,) = re.findall(r"^onnxruntime==\S+", CONSTRAINTS.read_text("utf-8"), re.MULTILINE)
    builds = ("onnxruntime", "onnxruntime-gpu")
    subprocess.run([python, "-m", "pip", "uninstall", "--yes", *builds], capture_output=True, check=True)
    install_packages(python, requirement.replace("onnxruntime", "onnxruntime-gpu[cuda,cudnn]"))


def _install_uv() -> Path:
    environment = _CACHE_DIRECTORY / "uv"
    subprocess.run([sys.executable, "-m", "venv", environment], capture_output=True, check=True)
    install_packages(get_script_directory(environment) / "python", "uv")
    return get_script_directory(environment) / "uv"


def _parse_version(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part.isdigit())
