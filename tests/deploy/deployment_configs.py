"""The Compose and Kubernetes configurations: rendered by their own tools, and run without containers."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import pytest
import yaml

from deploy.loopback import HOST, find_free_ports, run_server
from glyphfill import Client
from tests.resources import ROOT

DEPLOY_DIRECTORY = ROOT / "deploy"


def require_tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def run_tool(name, *arguments):
    result = subprocess.run([require_tool(name), *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@cache
def render_compose_config(file_name):
    return json.loads(run_tool("docker-compose", "--file", DEPLOY_DIRECTORY / file_name, "config", "--format", "json"))


@cache
def render_kubernetes_objects(overlay):
    """Return the objects of `overlay`, keyed by (kind, name)."""
    objects = yaml.safe_load_all(run_tool("kubectl", "kustomize", DEPLOY_DIRECTORY / "kubernetes" / overlay))
    return {(resource["kind"], resource["metadata"]["name"]): resource for resource in objects}


def get_pod_template(overlay, name):
    return render_kubernetes_objects(overlay)["Deployment", name]["spec"]["template"]


def get_container(overlay, name):
    return get_pod_template(overlay, name)["spec"]["containers"][0]


def read_image_variables():
    return dict(re.findall(r"(GLYPHFILL_\w+)=(\S+)", (ROOT / "Dockerfile").read_text()))


@dataclass
class DeploymentConfig:
    variables: dict[str, str]
    # Maps each mount path in the service's container to a path relative to the test's directory.
    mounts: dict[str, str]
    triton_command: list[str] | None

    @classmethod
    def from_compose(cls, file_name):
        services = render_compose_config(file_name)["services"]
        service = services["glyphfill"]
        mounts = {secret["target"]: f"secrets/{secret['source']}" for secret in service["secrets"]}
        mounts[service["volumes"][0]["target"]] = "styles"
        return cls(service["environment"], mounts, services.get("triton", {}).get("command"))

    @classmethod
    def from_kubernetes(cls, overlay):
        service = get_container(overlay, "glyphfill")
        variables = {
            variable["name"]: variable.get("value", service["resources"]["limits"]["cpu"])
            for variable in service["env"]
        }
        mounts = {mount["mountPath"]: mount["name"] for mount in service["volumeMounts"]}
        return cls(variables, mounts, get_container(overlay, "triton")["args"] if overlay == "gpu" else None)

    def to_host_path(self, path, directory):
        """Map the container's `path`, which must be under one of `mounts`, into `directory`."""
        (mount,) = filter(path.startswith, self.mounts)
        return path.replace(mount, str(directory / self.mounts[mount]), 1)

    @contextlib.contextmanager
    def run_service(self, directory, **overrides):
        """Run the service with this configuration, changing only its paths and addresses."""
        variables = read_image_variables() | self.variables
        variables = {name: self.to_host_path(v, directory) if v.startswith("/") else v for name, v in variables.items()}
        port, health_port, metrics_port = find_free_ports(3)
        local_settings = {
            "HOST": HOST,
            "METRICS_HOST": HOST,
            "PORT": port,
            "HEALTH_PORT": health_port,
            "METRICS_PORT": metrics_port,
            **overrides,
        }
        environment = (
            os.environ | variables | {f"GLYPHFILL_{name}": str(value) for name, value in local_settings.items()}
        )
        token, ca = (directory / "secrets/tokens").read_text().strip(), directory / "secrets/tls.crt"
        with (
            run_server([sys.executable, "-m", "glyphfill_cli", "serve"], port, env=environment) as address,
            Client(address, token=token, ca=ca) as client,
        ):
            yield SimpleNamespace(
                address=address, client=client, token=token, ca=ca, metrics_port=metrics_port, environment=environment
            )
