import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

from grpc import StatusCode

from deploy.loopback import find_free_ports
from glyphfill.charsets import get_gb2312
from tests.service.server_process import wait_until
from tests.service.toy_styles import collect_bitmaps, compute_expected_bitmaps, publish_toy_style


def test_service_recovers_after_triton_is_killed_under_load(start_server, create_triton, tmp_path):
    publish_toy_style(tmp_path, "one", shift=1)
    codes, stop_event = [], threading.Event()

    def send_calls(offset):
        for start in itertools.cycle(range(offset, 600, 30)):
            text = get_gb2312()[start : start + 10]
            call = server.start_call("one", text)
            codes.append(call.code())
            assert call.code() != StatusCode.OK or collect_bitmaps(call.result()) == compute_expected_bitmaps(text, 1)
            if stop_event.wait(0.01):
                return

    with create_triton(tmp_path) as triton, ThreadPoolExecutor(3) as executor:
        server = start_server(tmp_path, "--triton", triton.address, "--cache-mb", 0)
        results = executor.map(send_calls, (0, 10, 20))
        try:
            wait_until(lambda: len(codes) > 20)
            assert set(codes) == {StatusCode.OK}
            triton.kill_server()
            wait_until(lambda: not server.is_serving() and codes[-1] == StatusCode.UNAVAILABLE)
            assert server.is_serving("liveness")
            assert server.fetch_metric("backend_ready") == 0
            triton.start_server()
            wait_until(lambda: server.is_serving() and set(codes[-10:]) == {StatusCode.OK})
        finally:
            stop_event.set()
        list(results)
    assert set(codes) == {StatusCode.OK, StatusCode.UNAVAILABLE}


def test_service_starts_before_triton_and_bypasses_proxy(start_server, create_triton, tmp_path):
    publish_toy_style(tmp_path, "one", shift=1)
    triton = create_triton(tmp_path)
    proxy_variables = {"http_proxy": f"http://127.0.0.1:{find_free_ports(1)[0]}", "no_proxy": "", "no_grpc_proxy": ""}
    server = start_server(tmp_path, "--triton", triton.address, variables=proxy_variables)
    assert not server.is_serving()
    assert server.start_call("one", "永").code() == StatusCode.UNAVAILABLE
    with triton:
        wait_until(server.is_serving)
        assert collect_bitmaps(server.generate_glyphs("one", "永")) == compute_expected_bitmaps("永", 1)
