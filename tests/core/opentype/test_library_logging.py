"""Only the command line configures the loggers of other libraries."""

import subprocess
import sys

import pytest
from fontTools.ttLib.tables.DefaultTable import DefaultTable

from tests.core.font_fixtures import save_font

PRINT_LOGGER_CHANGES = """
import importlib, logging, pkgutil

def get_configuration():
    loggers = [logging.root, *logging.root.manager.loggerDict.values()]
    return {
        (logger.name, logger.level, logger.disabled, logger.propagate, logging.root.manager.disable)
        for logger in loggers
        if isinstance(logger, logging.Logger) and (logger.level or logger.disabled or not logger.propagate)
    }

initial_configuration = get_configuration()
for package_name in ("glyphfill", "glyphfill_cli"):
    for module in pkgutil.walk_packages(importlib.import_module(package_name).__path__, f"{package_name}."):
        importlib.import_module(module.name)
print(sorted(get_configuration() - initial_configuration))
"""
OPEN_INPUT = "import pathlib, sys; from glyphfill.samples import open_input; open_input(pathlib.Path(sys.argv[1]))"


def run_python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8", check=True)


@pytest.fixture
def anomalous_font_path(truetype_font, tmp_path):
    """A usable font with one malformed name record, which fontTools logs and skips."""
    data = truetype_font.reader["name"]
    truetype_font["name"] = DefaultTable("name")
    # Bytes 16 and 17 are the string offset of the first record.
    truetype_font["name"].data = data[:16] + b"\xff\xff" + data[18:]
    return save_font(truetype_font, tmp_path / "a.ttf")


def test_import_does_not_configure_loggers():
    assert run_python("-c", PRINT_LOGGER_CHANGES).stdout == "[]\n"


def test_fonttools_message_reaches_library_caller(anomalous_font_path):
    assert "malformed name record" in run_python("-c", OPEN_INPUT, anomalous_font_path).stderr


def test_command_line_suppresses_fonttools_message(anomalous_font_path):
    result = run_python("-m", "glyphfill_cli", "suggest", "--drawn", anomalous_font_path)
    assert "malformed name record" not in result.stderr
