"""Write the Python stubs in glyphfill/v1 from proto/, or check that they are current."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from grpc_tools import protoc

ROOT = Path(__file__).resolve().parent.parent
PROTO_DIRECTORY = ROOT / "proto"
# A newer compiler writes its own version into stubs that are otherwise the same.
COMPILER_VERSION_PATTERN = re.compile(
    r"Protobuf Python Version: .*|GRPC_GENERATED_VERSION = .*|ValidateProtobufRuntimeVersion\([^)]*\)"
)


def generate_stubs(output_directory: Path) -> None:
    output_flags = [f"--{kind}_out={output_directory}" for kind in ("python", "pyi", "grpc_python")]
    if protoc.main(
        ["protoc", f"-I{PROTO_DIRECTORY}", *output_flags, *map(str, sorted(PROTO_DIRECTORY.rglob("*.proto")))]
    ):
        sys.exit("protoc failed.")


def read_normalised_stub(path: Path) -> str:
    return COMPILER_VERSION_PATTERN.sub("", path.read_text("utf-8")) if path.exists() else ""


def find_stale_stubs() -> list[str]:
    with tempfile.TemporaryDirectory() as temporary_directory:
        generate_stubs(Path(temporary_directory))
        names = [path.relative_to(temporary_directory) for path in Path(temporary_directory).rglob("*.py*")]
        return sorted(
            str(name)
            for name in names
            if read_normalised_stub(temporary_directory / name) != read_normalised_stub(ROOT / name)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a stub is out of date")
    if not parser.parse_args().check:
        generate_stubs(ROOT)
    elif stale_names := find_stale_stubs():
        sys.exit(f"Out of date: {', '.join(stale_names)}. Run: python scripts/generate_stubs.py")


if __name__ == "__main__":
    main()
