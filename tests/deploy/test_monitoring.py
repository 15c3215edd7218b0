import http.client
import json
import re
import shutil
import time
from contextlib import closing
from urllib.parse import urlencode

import yaml

from deploy.loopback import HOST, find_free_ports, run_server
from glyphfill.charsets import get_gb2312
from glyphfill_service.settings import ServerSettings
from tests.deploy.deployment_configs import DEPLOY_DIRECTORY, DeploymentConfig, require_tool, run_tool


def test_alert_rules_pass_promtool_tests():
    assert "SUCCESS" in run_tool("promtool", "test", "rules", DEPLOY_DIRECTORY / "prometheus/alerts.test.yml")


def read_dashboard_queries():
    panels = json.loads((DEPLOY_DIRECTORY / "grafana/dashboards/glyphfill.json").read_text())["panels"]
    return {target["expr"].replace("$__rate_interval", "1m") for panel in panels for target in panel["targets"]}


def read_alert_selectors():
    """The promtool tests use synthetic series, so they cannot show that the service exports these."""
    (group,) = yaml.safe_load((DEPLOY_DIRECTORY / "prometheus/alerts.yml").read_text())["groups"]
    return {
        selector
        for rule in group["rules"]
        for selector in re.findall(r"(?:glyphfill_\w+|up)(?:\{.*?\})?", rule["expr"])
    }


def run_prometheus(metrics_port, directory):
    config_path = shutil.copytree(DEPLOY_DIRECTORY / "prometheus", directory / "prometheus") / "prometheus.yml"
    text = config_path.read_text().replace(f"glyphfill:{ServerSettings.metrics_port}", f"{HOST}:{metrics_port}")
    config_path.write_text(text.replace("15s", "1s"))
    (port,) = find_free_ports(1)
    flags = (
        f"--config.file={config_path}",
        f"--storage.tsdb.path={directory}/data",
        f"--web.listen-address={HOST}:{port}",
    )
    return run_server([require_tool("prometheus"), *flags], port)


def has_data(address, query):
    with closing(http.client.HTTPConnection(address)) as connection:
        connection.request("GET", f"/api/v1/query?{urlencode({'query': query})}")
        response = connection.getresponse()
        results = json.load(response)["data"]["result"] if response.status == 200 else []
    return any(result["value"][1] != "NaN" for result in results)


def test_every_dashboard_and_alert_query_returns_data(deployment_directory):
    pending_queries, characters = read_dashboard_queries() | read_alert_selectors(), iter(get_gb2312())
    with (
        DeploymentConfig.from_compose("compose.yaml").run_service(deployment_directory) as service,
        run_prometheus(service.metrics_port, deployment_directory) as address,
    ):
        deadline = time.monotonic() + 90
        while pending_queries and time.monotonic() < deadline:
            service.client.generate("demo", next(characters))
            time.sleep(0.5)
            pending_queries = {query for query in pending_queries if not has_data(address, query)}
    assert not pending_queries
