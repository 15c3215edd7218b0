import subprocess

from grpc import StatusCode

from deploy.triton import find_free_ports
from glyphfill import Client
from glyphfill.errors import UnavailableError
from glyphfill_cli.commands.serve import command
from tests.service.server_process import SERVE_COMMAND, wait_until
from tests.service.toy_styles import publish_toy_style


def test_metrics_count_calls_glyphs_and_stages(server, repository, style_name):
    publish_toy_style(repository, style_name)
    server.generate_glyphs(style_name, "永")
    expected_increments = [
        ("requests_total", {"method": "GenerateGlyphs", "code": "OK"}, 1),
        ("errors_total", {"code": "NOT_FOUND"}, 1),
        ("glyphs_total", {}, 3),
        ("cache_lookups_total", {"result": "hit"}, 1),
        ("drawn_glyphs_total", {"status": "unsupported"}, 1),
        ("batch_size_sum", {}, 2),
    ]
    initial_values = [server.fetch_metric(name, **labels) for name, labels, _ in expected_increments]
    server.generate_glyphs(style_name, "永和😀")
    assert server.start_call("unknown-style", "永").code() == StatusCode.NOT_FOUND
    for (name, labels, expected_increment), initial_value in zip(expected_increments, initial_values, strict=True):
        assert server.fetch_metric(name, **labels) - initial_value == expected_increment, name
    for stage in ("queue", "rasterize", "infer", "inspect", "encode"):
        assert server.fetch_metric("stage_seconds_sum", stage=stage) > 0
    assert "unknown-style" not in server.fetch_metrics_text() and style_name not in server.fetch_metrics_text()


def test_each_call_is_logged_with_its_returned_request_id(embedded_server):
    def wait_for_log_entry(call):
        request_id = dict(call.trailing_metadata())["x-request-id"]
        return wait_until(lambda: [e for e in embedded_server.read_logs() if e.get("request_id") == request_id])[0]

    success_entry = wait_for_log_entry(
        embedded_server.start_call("plain", "永和", metadata=[("x-request-id", "job-7")])
    )
    assert success_entry.items() >= {"request_id": "job-7", "code": "OK", "style": "plain", "glyphs": 2}.items()
    failure_entry = wait_for_log_entry(
        embedded_server.start_call('a\n"b', "永", metadata=[("x-request-id", "not an id")])
    )
    assert (failure_entry["code"], failure_entry["style"], len(failure_entry["request_id"])) == (
        "INVALID_ARGUMENT",
        'a\n"b',
        16,
    )


def test_calls_succeed_when_log_pipe_is_full(repository):
    def is_reachable():
        try:
            return client.styles()
        except UnavailableError:
            return False

    (port,) = find_free_ports(1)
    arguments = ["--repository", str(repository), "--port", str(port), "--metrics-port", "0"]
    with (
        subprocess.Popen([*SERVE_COMMAND, *arguments], stderr=subprocess.PIPE) as process,
        Client(f"127.0.0.1:{port}") as client,
    ):
        try:
            wait_until(is_reachable)
            # The pipe's buffer is full after about 300 log lines.
            assert {client.describe("plain").version for _ in range(600)} == {1}
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_every_flag_has_environment_variable():
    for option in command.params:
        assert option.envvar == "GLYPHFILL_" + option.opts[0].removeprefix("--").replace("-", "_").upper()
