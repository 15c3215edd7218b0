import shutil
import subprocess

import pytest

from tests.deploy.deployment_configs import DEPLOY_DIRECTORY, require_tool
from tests.resources import ROOT


@pytest.fixture
def deployment_directory(tmp_path):
    """Contains `styles`, and `secrets` as `make-secrets.sh` writes it."""
    require_tool("openssl")
    subprocess.run([shutil.copy(DEPLOY_DIRECTORY / "make-secrets.sh", tmp_path)], check=True)
    shutil.copytree(ROOT / "model_repository/demo", tmp_path / "styles/demo")
    return tmp_path
