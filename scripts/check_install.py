"""Install Glyphfill in a clean environment and run it outside the checkout.

Usage: python -m scripts.check_install wheel|git. `git` installs the last commit, not the working tree.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import click
from fontTools.ttLib import TTFont

from deploy.loopback import find_free_ports, run_server
from scripts.environment import ROOT, install_cpu_torch, install_packages

SAMPLE_FONT = ROOT / "demo/sample.ttf"
# Older pips refuse a git URL that has no host.
GIT_URL = ROOT.as_uri().replace("file://", "git+file://localhost")
CHARACTERS = "永和九年"


class Installation:
    """A new virtual environment in `directory`, and an empty working directory beside it."""

    def __init__(self, directory: Path, url: str) -> None:
        self.url, self.venv, self.working_directory = url, directory / "venv", directory / "work"
        self.executable = self.venv / "bin/glyphfill"
        self.working_directory.mkdir()
        (self.working_directory / "characters.txt").write_text(CHARACTERS, "utf-8")
        subprocess.run([sys.executable, "-m", "venv", self.venv], check=True)

    def install_requirement(self, requirement: str) -> None:
        install_packages(self.venv / "bin/python", "--no-compile", f"{requirement} @ {self.url}")

    def find_installed_paths(self, pattern: str) -> list[Path]:
        return list(self.venv.glob(f"lib/*/site-packages/{pattern}"))

    def get_package_mtimes(self) -> dict[Path, int]:
        files = (path for path in self.find_installed_paths("glyphfill*/**/*") if path.is_file())
        return {path: path.stat().st_mtime_ns for path in files if path.suffix != ".pyc"}

    def run_command(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = list(map(str, (self.executable, *arguments)))
        return subprocess.run(command, cwd=self.working_directory, capture_output=True, text=True)

    def build_font(self, *arguments: object) -> None:
        font = self.working_directory / f"{arguments[0]}.ttf"
        result = self.run_command(*arguments, "--charset", "characters.txt", "-o", font.name)
        check_condition(result.returncode == 0, f"`{arguments[0]}` succeeds", result.stderr)
        check_condition(set(map(ord, CHARACTERS)) <= TTFont(font).getBestCmap().keys(), "its font has the characters")


def run_pip(python: Path | str, *arguments: str) -> None:
    subprocess.run([python, "-m", "pip", "--disable-pip-version-check", "--quiet", *arguments], check=True)


def check_condition(condition: bool, description: str, details: str = "") -> None:
    if not condition:
        sys.exit(f"FAILED: {description}\n{details}")
    print(f"ok: {description}", flush=True)


def build_wheel(directory: Path) -> str:
    run_pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", str(directory), str(ROOT))
    return next(directory.glob("*.whl")).as_uri()


def check_plain_install(installation: Installation) -> None:
    installation.install_requirement("glyphfill")
    initial_mtimes = installation.get_package_mtimes()
    check_condition(not installation.find_installed_paths("torch"), "the plain install has no PyTorch")
    help_result = installation.run_command("--help")
    check_condition(help_result.returncode == 0, "`--help` loads every command", help_result.stderr)
    error_output = installation.run_command("complete", SAMPLE_FONT, "-o", "refused.ttf").stderr
    check_condition(
        "[train]" in error_output and "Traceback" not in error_output,
        "`complete` names the extra that it needs",
        error_output,
    )

    port, metrics_port = find_free_ports(2)
    command = [installation.executable, "serve", "--repository", ROOT / "model_repository"]
    options = ["--port", port, "--metrics-port", metrics_port, "--log-level", "warning"]
    with run_server([*command, *options], port, cwd=installation.working_directory) as address:
        installation.build_font("build", "--style", "demo", "--server", address)
    check_condition(installation.get_package_mtimes() == initial_mtimes, "nothing was written into the package")


def check_training_install(installation: Installation) -> None:
    install_cpu_torch(installation.venv / "bin/python")
    installation.install_requirement("glyphfill[train]")
    initial_mtimes = installation.get_package_mtimes()
    installation.build_font("complete", SAMPLE_FONT, "--steps", 10)
    check_condition(installation.get_package_mtimes() == initial_mtimes, "nothing was written into the package")


@click.command(help=__doc__)
@click.argument("origin", type=click.Choice(["wheel", "git"]))
def main(origin: str) -> None:
    # Through PYTHONPATH, the checkout could supply a file that the package lacks.
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        installation = Installation(directory, build_wheel(directory) if origin == "wheel" else GIT_URL)
        check_plain_install(installation)
        check_training_install(installation)


if __name__ == "__main__":
    main()
