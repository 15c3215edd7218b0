"""System fonts and external files that tests use. A test is skipped if its file is missing."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def require_system_font(relative_path):
    """Return the path of a font from a Debian package that `.ci/run` installs."""
    return _require_path(Path("/usr/share/fonts") / relative_path)


def require_shared_file(relative_path):
    return _require_path(ROOT.parent / "shared" / relative_path)


def passes_sanitizer(path):
    """Return whether browsers accept the font at `path`. The OpenType Sanitizer has no wheel for Linux on Arm."""
    return pytest.importorskip("ots").sanitize(str(path), capture_output=True).returncode == 0


def _require_path(path):
    if not path.exists():
        pytest.skip(f"{path} is absent")
    return path
