import contextlib
import json
import os
import shutil
import subprocess
import sys

import pytest

from deploy import triton
from glyphfill import Client
from glyphfill.errors import AccessError
from tests.deploy.deployment_configs import DEPLOY_DIRECTORY, DeploymentConfig, read_image_variables, run_tool


@contextlib.contextmanager
def run_triton(config, deployment_directory):
    """Run the local Triton with the container's flags, and yield the settings that connect the service to it."""
    if not config.triton_command:
        yield {}
        return
    if not triton.is_supported():
        pytest.skip(f"Triton needs {triton.REQUIREMENTS}")
    _, repository, *flags = config.triton_command
    assert repository == f"--model-repository={read_image_variables()['GLYPHFILL_REPOSITORY']}"
    # `LocalTriton` sets this flag too, which would mask its absence.
    assert "--model-control-mode=explicit" in flags
    assert config.variables["GLYPHFILL_TRITON"] == "triton:8001"
    with triton.LocalTriton(deployment_directory / "styles", *flags) as server:
        yield {"TRITON": server.address}


@pytest.mark.parametrize(
    ("load_config", "name"),
    [
        (DeploymentConfig.from_compose, "compose.yaml"),
        (DeploymentConfig.from_compose, "compose.gpu.yaml"),
        (DeploymentConfig.from_kubernetes, "cpu"),
        (DeploymentConfig.from_kubernetes, "gpu"),
    ],
)
def test_deployment_starts_empty_and_serves_new_style_only_with_token(load_config, name, deployment_directory):
    config = load_config(name)
    (deployment_directory / "styles/demo").rename(deployment_directory / "unpublished")
    with (
        run_triton(config, deployment_directory) as overrides,
        config.run_service(deployment_directory, **overrides) as service,
    ):
        assert service.client.styles() == []
        subprocess.run([sys.executable, DEPLOY_DIRECTORY / "healthcheck.py"], env=service.environment, check=True)

        (deployment_directory / "unpublished").rename(deployment_directory / "styles/新体")
        assert service.client.generate("新体", "永")[0].coverage.any()
        with Client(service.address, ca=service.ca) as anonymous_client, pytest.raises(AccessError):
            anonymous_client.generate("新体", "永")


def test_image_refuses_to_serve_without_credentials(deployment_directory):
    variables = read_image_variables() | {"GLYPHFILL_REPOSITORY": str(deployment_directory / "styles")}
    command = [sys.executable, "-m", "glyphfill_cli", "serve"]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=60)
    assert result.returncode != 0
    assert "--token-file" in result.stderr


def test_grpcurl_calls_service_through_reflection(deployment_directory):
    with DeploymentConfig.from_compose("compose.yaml").run_service(deployment_directory) as service:
        credential_flags = ("-cacert", service.ca, "-H", f"authorization: Bearer {service.token}")
        assert "glyphfill.v1.GlyphService" in run_tool("grpcurl", *credential_flags, service.address, "list")
        request = json.dumps({"style": "demo", "codepoints": [ord("永")]})
        method = "glyphfill.v1.GlyphService/GenerateGlyphs"
        response = json.loads(run_tool("grpcurl", *credential_flags, "-d", request, service.address, method))
    assert [glyph["status"] for glyph in response["glyphs"]] == ["GLYPH_STATUS_OK"]


def test_secrets_are_private_and_never_replaced(deployment_directory):
    token = (deployment_directory / "secrets/tokens").read_text()
    assert (deployment_directory / "secrets").stat().st_mode & 0o077 == 0
    assert subprocess.call([deployment_directory / "make-secrets.sh"]) != 0
    assert (deployment_directory / "secrets/tokens").read_text() == token

    shutil.rmtree(deployment_directory / "secrets")
    subprocess.run([deployment_directory / "make-secrets.sh", "fonts.example.com"], check=True)
    assert (deployment_directory / "secrets/tokens").read_text() != token
    certificate_text = run_tool("openssl", "x509", "-text", "-in", deployment_directory / "secrets/tls.crt")
    assert "DNS:fonts.example.com" in certificate_text
