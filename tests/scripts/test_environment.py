"""The set-up behind `make`, with real interpreters, pip and uv. Nothing here reaches a package index."""

import re
import shutil
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from deploy import interpreters
from scripts import environment
from scripts.environment import CONSTRAINTS, PYTHON_VERSION, ROOT, SetupError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The stand-in programs are shell scripts")


@pytest.fixture
def path_directory(tmp_path, monkeypatch):
    """The only directory on PATH, for a user whose running Python is not the project's."""
    directory = tmp_path / "bin"
    directory.mkdir()
    monkeypatch.setenv("PATH", str(directory))
    monkeypatch.setattr(environment, "_CACHE_DIRECTORY", tmp_path / "cache")
    monkeypatch.setattr(interpreters, "sys", type("sys", (), {"executable": "absent-python"}))
    return directory


def write_script(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_interpreter_is_found_behind_a_failing_shim(path_directory, tmp_path, monkeypatch):
    write_script(tmp_path / f"shims/python{PYTHON_VERSION}", "exit 127")
    (path_directory / f"python{PYTHON_VERSION}").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setenv("PATH", f"{tmp_path / 'shims'}:{path_directory}")
    (interpreter,) = interpreters.find_interpreters(PYTHON_VERSION)
    assert interpreter.executable.samefile(sys.executable)


def test_uv_supplies_an_interpreter_that_is_not_on_path(path_directory, tmp_path, monkeypatch):
    (path_directory / "uv").symlink_to(shutil.which("uv", path=Path(sys.executable).parent))
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / f"elsewhere/python{PYTHON_VERSION}").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setenv("UV_PYTHON_SEARCH_PATH", str(tmp_path / "elsewhere"))
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    assert not list(interpreters.find_interpreters(PYTHON_VERSION))
    assert environment.download_interpreter().version == PYTHON_VERSION


def test_missing_interpreter_is_one_line_that_says_what_to_install(path_directory, tmp_path):
    write_script(path_directory / "uv", "exit 2")
    with pytest.raises(SetupError, match=rf"\AInstall Python {PYTHON_VERSION} .*\Z"):
        environment.create_environment(tmp_path / "venv")


def test_package_without_a_wheel_is_one_line_and_no_source_build(path_directory, tmp_path):
    (tmp_path / "example-1.0.tar.gz").touch()
    with pytest.raises(SetupError, match=r"\Apip could not install .*No matching distribution found for example.*\Z"):
        environment.install_packages(Path(sys.executable), "--no-index", "--find-links", str(tmp_path), "example")


@pytest.mark.parametrize(("machine", "release"), [("x86_64", "15.2"), ("arm64", "13.6")])
def test_unsupported_mac_is_refused_before_pip_runs(monkeypatch, machine, release):
    monkeypatch.setattr(environment, "sys", type("sys", (), {"platform": "darwin"}))
    monkeypatch.setattr(environment.platform, "machine", lambda: machine)
    monkeypatch.setattr(environment.platform, "mac_ver", lambda: (release,))
    with pytest.raises(SetupError, match="Apple silicon"):
        environment.require_supported_platform()


def test_constraints_pin_every_requirement_to_its_installed_version_and_name_no_host():
    text = CONSTRAINTS.read_text("utf-8")
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", text, re.MULTILINE))
    assert len(pins) == len(text.splitlines())
    assert "://" not in text
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for lines in (project["dependencies"], *project["optional-dependencies"].values()):
        for requirement in map(Requirement, lines):
            if requirement.name != "glyphfill" and (not requirement.marker or requirement.marker.evaluate()):
                assert pins[requirement.name.lower()] == version(requirement.name).partition("+")[0]
