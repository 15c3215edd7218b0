"""`glyphfill.v1` stays compatible with the released contract in `data/proto`."""

import shutil
import subprocess
import sysconfig

import pytest

from tests.resources import ROOT

CONTRACT_PATH = "proto/glyphfill/v1/glyph_service.proto"


def run_buf_breaking(workspace_directory, temporary_directory):
    # Outside the checkout, where buf cannot mistake the released files for part of the workspace.
    released_directory = shutil.copytree(ROOT / "tests/released/data/proto", temporary_directory / "released")
    buf_path = shutil.which("buf", path=sysconfig.get_path("scripts"))
    command = [buf_path, "breaking", workspace_directory, "--against", released_directory]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_contract_is_compatible_with_release(tmp_path):
    result = run_buf_breaking(ROOT, tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("original", "replacement", "expected_name"),
    [("float confidence = 6", "double confidence = 6", "confidence"), ("rpc GetInfo(", "rpc GetLimits(", "GetInfo")],
)
def test_breaking_change_is_detected(tmp_path, original, replacement, expected_name):
    workspace_directory = tmp_path / "workspace"
    shutil.copytree(ROOT / "proto", workspace_directory / "proto")
    shutil.copy(ROOT / "buf.yaml", workspace_directory)
    contract = (ROOT / CONTRACT_PATH).read_text("utf-8")
    (workspace_directory / CONTRACT_PATH).write_text(contract.replace(original, replacement), "utf-8")
    result = run_buf_breaking(workspace_directory, tmp_path)
    assert result.returncode != 0 and expected_name in result.stdout
