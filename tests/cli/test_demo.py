"""The demo's check of its output. `demo/sample.ttf` is absent here, so `glyphfill train` fails immediately."""

import os
import shutil
import subprocess
import sys

import pytest
from fontTools.ttLib import TTFont

from glyphfill.building import plan_job
from glyphfill.samples import open_input
from tests.resources import ROOT


@pytest.fixture
def output_font(tmp_path):
    """An unedited `out/demo.ttf`."""
    job = plan_job(tmp_path / "out/demo.ttf", design=open_input(ROOT / "demo/sample.ttf"), proof=False)
    return job.write_outputs().font.path


def run_demo(working_directory):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    command = [sys.executable, "-m", "demo"]
    return subprocess.run(command, cwd=working_directory, env=environment, capture_output=True, text=True)


def copy_released_font(path):
    shutil.copy(ROOT / "tests/released/data/round1.ttf", path)


def edit_font(path):
    font = TTFont(path)
    font["OS/2"].usWeightClass += 100
    font.save(path)


@pytest.mark.parametrize("change_font", [copy_released_font, edit_font])
def test_demo_names_the_font_to_delete_before_training(output_font, tmp_path, change_font):
    change_font(output_font)
    content = output_font.read_bytes()
    result = run_demo(tmp_path)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "Delete out/demo.ttf" in result.stderr
    assert output_font.read_bytes() == content


def test_demo_accepts_its_unedited_output(output_font, tmp_path):
    assert "$ glyphfill train" in run_demo(tmp_path).stdout
