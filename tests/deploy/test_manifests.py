from pathlib import Path

import pytest

from glyphfill_service.health import LIVENESS_SERVICE
from glyphfill_service.settings import ServerSettings
from tests.deploy.deployment_configs import (
    get_container,
    get_pod_template,
    read_image_variables,
    render_compose_config,
    render_kubernetes_objects,
)


@pytest.mark.parametrize("file_name", ["compose.yaml", "compose.gpu.yaml"])
def test_compose_publishes_on_loopback_and_binds_existing_paths_read_only(file_name):
    services = render_compose_config(file_name)["services"].values()
    assert {port["host_ip"] for service in services for port in service.get("ports", [])} == {"127.0.0.1"}
    binds = [volume for service in services for volume in service["volumes"] if volume["type"] == "bind"]
    assert {(Path(bind["source"]).exists(), bind["read_only"]) for bind in binds} == {(True, True)}


def test_compose_allows_only_service_to_reach_triton():
    project = render_compose_config("compose.gpu.yaml")
    services = project["services"]
    (network,) = services["triton"]["networks"]
    assert "ports" not in services["triton"]
    assert project["networks"][network]["internal"]
    assert {name for name, service in services.items() if network in service["networks"]} == {"glyphfill", "triton"}


def test_kubernetes_allows_only_service_to_reach_triton():
    labels = get_pod_template("gpu", "triton")["metadata"]["labels"].items()
    policies = [
        resource["spec"]
        for (kind, _), resource in render_kubernetes_objects("gpu").items()
        if kind == "NetworkPolicy" and resource["spec"]["podSelector"].get("matchLabels", {}).items() <= labels
    ]
    ingress_sources = [rule["from"] for policy in policies for rule in policy.get("ingress", [])]
    assert ingress_sources == [
        [{"podSelector": {"matchLabels": get_pod_template("gpu", "glyphfill")["metadata"]["labels"]}}]
    ]


def test_probes_and_ports_match_the_service():
    service, health_port = get_container("cpu", "glyphfill"), int(read_image_variables()["GLYPHFILL_HEALTH_PORT"])
    assert service["readinessProbe"]["grpc"] == {"port": health_port}
    assert service["livenessProbe"]["grpc"] == {"port": health_port, "service": LIVENESS_SERVICE}
    assert {port["name"]: port["containerPort"] for port in service["ports"]} == {
        "grpc": ServerSettings.port,
        "health": health_port,
        "metrics": ServerSettings.metrics_port,
    }


def test_termination_grace_period_exceeds_drain_time():
    pre_stop_s = get_container("cpu", "glyphfill")["lifecycle"]["preStop"]["sleep"]["seconds"]
    grace_period_s = get_pod_template("cpu", "glyphfill")["spec"]["terminationGracePeriodSeconds"]
    assert grace_period_s > pre_stop_s + ServerSettings.drain_s
