import re
import shutil
import sys
from pathlib import Path
from queue import SimpleQueue

import numpy as np
import onnxruntime
import pytest
import tritonclient.grpc as client

from deploy import triton
from deploy.loopback import find_free_ports, run_server
from glyphfill.inference.tensor_spec import COVERAGE_OUTPUT, RIGID_INPUT, SOURCE_INPUT
from glyphfill.sources.library import bundled
from glyphfill.styles.repository import Repository
from glyphfill.styles.triton_config import format_repository_config
from tests.resources import ROOT

pytestmark = pytest.mark.skipif(not triton.is_supported(), reason=f"Triton needs {triton.REQUIREMENTS}")


@pytest.fixture
def repository(tmp_path):
    shutil.copytree(ROOT / "model_repository/demo/1", tmp_path / "demo/1")
    (tmp_path / "demo/config.pbtxt").write_text(format_repository_config([Repository(tmp_path).open_style("demo")]))
    return tmp_path


def create_inputs(text):
    sources = np.stack([bundled("hei").draw(character).coverage for character in text])
    return {SOURCE_INPUT: sources, RIGID_INPUT: np.zeros((len(text), 1), np.uint8)}


def test_batched_requests_to_older_version_get_their_own_outputs(repository):
    shutil.copytree(repository / "demo/1", repository / "demo/2")
    session = onnxruntime.InferenceSession(repository / "demo/1/model.onnx")
    requests = [create_inputs(text) for text in ("寒", "来暑往", "秋收")]
    # The batch then waits for all six glyphs, however slowly they are sent.
    delayed_batching = "dynamic_batching { preferred_batch_size: 6 max_queue_delay_microseconds: 30000000"
    config_path = repository / "demo/config.pbtxt"
    config_path.write_text(config_path.read_text().replace("dynamic_batching {", delayed_batching))
    with triton.LocalTriton(repository, "--load-model=demo") as server:
        stub, responses = client.InferenceServerClient(server.address), SimpleQueue()
        for index, inputs in enumerate(requests):
            tensors = [client.InferInput(n, a.shape, "UINT8").set_data_from_numpy(a) for n, a in inputs.items()]
            stub.async_infer("demo", tensors, lambda result, error: responses.put(result), "1", request_id=str(index))
        for response in [responses.get(timeout=60) for _ in requests]:
            (expected,) = session.run([COVERAGE_OUTPUT], requests[int(response.get_response().id)])
            assert np.abs(response.as_numpy(COVERAGE_OUTPUT).astype(int) - expected).mean(axis=(1, 2)).max() < 0.1
        batches = stub.get_inference_statistics("demo", "1").model_stats[0].batch_stats
        assert 6 in {batch.batch_size for batch in batches}

        shared_memory_paths = set(re.findall(r"/dev/shm/\S+", Path(f"/proc/{server.process.pid}/maps").read_text()))
    assert shared_memory_paths
    assert not any(Path(path).exists() for path in shared_memory_paths)


def test_startup_failure_includes_triton_log(tmp_path):
    with pytest.raises(ChildProcessError, match="missing"):
        triton.LocalTriton(tmp_path / "missing").start_server()


def test_command_loads_valid_styles_despite_broken_one(repository):
    (repository / "broken/1").mkdir(parents=True)
    (repository / "broken/config.pbtxt").write_text("not a config")
    ports = dict(zip(("grpc", "http", "metrics"), find_free_ports(3), strict=True))
    command = [sys.executable, "-m", "deploy.triton", repository, *(f"--{name}-port={n}" for name, n in ports.items())]
    with run_server(command, ports["grpc"], cwd=ROOT) as address:
        assert client.InferenceServerClient(address).is_model_ready("demo")
