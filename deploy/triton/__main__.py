"""Run Triton in the foreground: python -m deploy.triton [REPOSITORY] [Triton's own flags]"""

import argparse
import os
import sys
from pathlib import Path

from deploy.triton import environment
from deploy.triton.server import LocalTriton


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m deploy.triton", description=__doc__, allow_abbrev=False)
    parser.add_argument("repository", type=Path, nargs="?", default=Path("model_repository"))
    parser.add_argument("--grpc-port", type=int, default=8001)
    parser.add_argument("--http-port", type=int, default=8000)
    parser.add_argument("--metrics-port", type=int, default=8002)
    options, flags = parser.parse_known_args()
    if not environment.is_supported():
        sys.exit(f"Triton's wheel needs {environment.REQUIREMENTS}. Elsewhere, use NVIDIA's container.")
    if not options.repository.is_dir():
        sys.exit(f"repository={options.repository} is not a directory. Pass the --repository of `glyphfill train`.")

    environment.install_triton()
    triton = LocalTriton(
        options.repository,
        "--load-model=*",
        "--exit-on-error=false",
        *flags,
        grpc_port=options.grpc_port,
        http_port=options.http_port,
        metrics_port=options.metrics_port,
    )
    print(f"Next: glyphfill serve --repository {options.repository} --triton {triton.address}", flush=True)
    os.execve(triton.command[0], triton.command, environment.build_environment_variables())


main()
