"""Each test runs in a subprocess, because `enable_json_logging` configures the root logger."""

import json
import subprocess
import sys

SERVE_WITH_UNUSABLE_CUDA = """
import sys
from pathlib import Path
from glyphfill.inference import providers
from glyphfill_service import server, settings

async def return_immediately(*_):
    pass

providers.onnxruntime.get_available_providers = lambda: [providers.CUDA[0]]
providers.diagnose_provider = lambda provider: "no device"
server._run_until_signal = return_immediately
server.run_service(settings.ServerSettings(), settings.PipelineSettings(Path(sys.argv[1])))
"""
LOG_RECORDS = """
import logging, sys, warnings
from glyphfill_service.json_logging import enable_json_logging

with enable_json_logging("info"):
    warnings.warn("deprecated")
    for index in range(int(sys.argv[1])):
        logging.getLogger("glyphfill").info("Record %d.", index, extra={"cause": ValueError("100%")})
"""


def collect_log_entries(program, argument):
    result = subprocess.run([sys.executable, "-c", program, str(argument)], capture_output=True, check=True, timeout=60)
    return [json.loads(line) for line in result.stderr.splitlines()]


def test_warning_during_backend_startup_is_json(tmp_path):
    (entry,) = collect_log_entries(SERVE_WITH_UNUSABLE_CUDA, tmp_path)
    assert entry["level"] == "warning" and entry["message"].startswith("CUDA cannot run here")


def test_warnings_and_all_queued_records_are_written_in_order_before_exit():
    warning, *entries = collect_log_entries(LOG_RECORDS, 1500)
    assert warning["level"] == "warning" and "deprecated" in warning["message"]
    assert [entry["message"] for entry in entries] == [f"Record {index}." for index in range(1500)]
    assert {entry["cause"] for entry in entries} == {"100%"}


def test_full_queue_and_unread_stderr_do_not_block_exit():
    with subprocess.Popen([sys.executable, "-c", LOG_RECORDS, "15000"], stderr=subprocess.PIPE) as process:
        try:
            assert process.wait(60) == 0
        finally:
            process.kill()
