import signal
import sys

from tests.service import server_process

# Simulates Windows, where no event loop implements `add_signal_handler`.
SERVE_WITHOUT_LOOP_SIGNALS = """
import asyncio
asyncio.SelectorEventLoop.add_signal_handler = asyncio.AbstractEventLoop.add_signal_handler
from glyphfill_cli.main import main
main()
"""


def test_server_drains_without_add_signal_handler(start_server, repository, monkeypatch):
    monkeypatch.setattr(server_process, "SERVE_COMMAND", [sys.executable, "-c", SERVE_WITHOUT_LOOP_SIGNALS, "serve"])
    server = start_server(repository)
    stream = server.stream_glyphs("plain", "永" * 3200, encoding="ENCODING_COVERAGE")
    glyph_count = len(next(stream).glyphs)
    server.process.send_signal(signal.SIGINT)
    server_process.wait_until(lambda: any("Draining" in entry["message"] for entry in server.read_logs()))
    assert glyph_count + sum(len(response.glyphs) for response in stream) == 3200
    assert server.process.wait(60) == 0
