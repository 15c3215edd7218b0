"""The jobs behind `make`, for every platform: python -m scripts.tasks TASK [ARGUMENT...]"""

import argparse
import os
import subprocess
import sys
from dataclasses import dataclass

from scripts.environment import ROOT, SetupError, get_script_directory, prepare_environment


@dataclass(frozen=True)
class Task:
    summary: str
    extras: str
    # Each runs in the environment, and gets the user's arguments.
    commands: tuple[str, ...] = ()
    uses_gpu: bool = False


TASKS = {
    "demo": Task("Train a style on 100 characters, serve it and complete a font in out/", "train", ("python -m demo",)),
    "test": Task("Run the tests", "dev", ("pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder",)),
    "lint": Task(
        "Check style, types, imports, the proto and its stubs",
        "dev",
        (
            "ruff check",
            "ruff format --check",
            "mypy",
            "mypy -p deploy -p demo -p scripts",
            "lint-imports",
            "buf lint",
            "python scripts/generate_stubs.py --check",
        ),
    ),
    "gpu-check": Task("Train and serve on an NVIDIA GPU", "train", ("python -m benchmarks.gpu",), uses_gpu=True),
    "install": Task("Put Glyphfill, its extras and the development tools in .venv", "dev"),
}


def run_task(task: Task, arguments: list[str]) -> int:
    environment = ROOT / (".cache/gpu-venv" if task.uses_gpu else ".venv")
    prepare_environment(environment, task.extras, task.uses_gpu)
    script_directory = get_script_directory(environment)
    # ONNX Runtime reports usage to Microsoft unless told not to.
    variables = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    for command in task.commands:
        program, *options = command.split()
        if status := subprocess.call([script_directory / program, *options, *arguments], cwd=ROOT, env=variables):
            return status
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m scripts.tasks",
        epilog="\n".join(f"  {name:10} {task.summary}" for name, task in TASKS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the task's command")
    options = parser.parse_args()
    try:
        sys.exit(run_task(TASKS[options.task], options.arguments))
    except SetupError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
