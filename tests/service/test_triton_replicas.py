"""Several replicas of the Triton backend connected to one real Triton."""

import time
from contextlib import ExitStack, closing

import numpy as np
import pytest
import tritonclient.grpc

from glyphfill.errors import UnavailableError
from glyphfill.styles.generation import generate_glyphs
from glyphfill_service.backends import open_backend, triton_eviction
from glyphfill_service.backends.triton import TritonBackend
from glyphfill_service.settings import PipelineSettings, TritonSettings
from tests.service.server_process import wait_until
from tests.service.toy_styles import build_toy_model, compute_expected_coverage, publish_model, publish_toy_style


@pytest.fixture(scope="module")
def shared_triton(create_triton, tmp_path_factory):
    """For the tests that do not depend on which models are loaded."""
    with create_triton(tmp_path_factory.mktemp("empty")) as triton:
        yield triton


@pytest.fixture
def triton(create_triton, tmp_path):
    publish_toy_style(tmp_path, "preloaded")
    with create_triton(tmp_path, "--load-model=preloaded") as triton:
        yield triton


@pytest.fixture
def client(triton):
    with tritonclient.grpc.InferenceServerClient(triton.address) as client:
        yield client


@pytest.fixture
def create_replica(triton, monkeypatch):
    monkeypatch.setattr(triton_eviction, "_POLL_INTERVAL_S", 0.05)
    with ExitStack() as stack:
        yield lambda max_styles: stack.enter_context(
            closing(TritonBackend(TritonSettings(triton.address, instances=1), max_styles, "cuda"))
        )


def assert_generates(replica, style, shift=0):
    (glyph,) = generate_glyphs(style, "永", replica)
    assert np.array_equal(glyph.coverage, compute_expected_coverage("永", shift))


def list_loaded_styles(client):
    return {model.name.split("@")[0] for model in client.get_inference_statistics().model_stats}


def test_eviction_keeps_model_that_another_replica_uses(create_replica, client, tmp_path, monkeypatch):
    monkeypatch.setattr(triton_eviction, "_MIN_IDLE_S", 1)
    busy, idle, newest = (publish_toy_style(tmp_path, name) for name in ("busy", "idle", "newest"))
    first_replica, second_replica = create_replica(2), create_replica(2)
    # By its own requests alone, the first replica would evict `busy`.
    assert_generates(first_replica, busy)
    assert_generates(first_replica, idle)
    assert_generates(second_replica, busy)
    assert_generates(first_replica, newest)
    wait_until(lambda: len(list_loaded_styles(client)) < 4)
    assert list_loaded_styles(client) == {"preloaded", "busy", "newest"}
    assert_generates(second_replica, idle)


def test_only_the_replica_that_loaded_last_evicts(create_replica, client, tmp_path, monkeypatch):
    styles = [publish_toy_style(tmp_path, name) for name in ("one", "two", "three")]
    monkeypatch.setattr(triton_eviction, "_MIN_IDLE_S", 3600)
    first_replica = create_replica(1)
    for replica, style in zip((first_replica, first_replica, create_replica(3)), styles, strict=True):
        assert_generates(replica, style)
    monkeypatch.setattr(triton_eviction, "_MIN_IDLE_S", 0)
    time.sleep(0.5)
    assert list_loaded_styles(client) == {"preloaded", "one", "two", "three"}


def test_hard_limit_applies_to_models_that_are_not_idle(create_replica, client, tmp_path, monkeypatch):
    monkeypatch.setattr(triton_eviction, "_MIN_IDLE_S", 3600)
    monkeypatch.setattr(triton_eviction, "_HARD_LIMIT_FACTOR", 2)
    replica = create_replica(1)
    for name in ("one", "two", "three"):
        assert_generates(replica, publish_toy_style(tmp_path, name))
    assert list_loaded_styles(client) == {"preloaded", "two", "three"}


def test_triton_without_gpu_runs_cpu_graph_when_tensorrt_is_requested(shared_triton, tmp_path):
    # The style is outside Triton's repository.
    style = publish_model(tmp_path, "one", build_toy_model(1), build_toy_model(2))
    settings = PipelineSettings(tmp_path, TritonSettings(shared_triton.address, instances=1), gpu_provider="tensorrt")
    with closing(open_backend(settings)) as replica:
        assert_generates(replica, style, shift=1)


@pytest.mark.parametrize("batch_size", [1, 8])
def test_model_has_service_batch_size_and_more_instances_than_workers(shared_triton, tmp_path, style_name, batch_size):
    settings = PipelineSettings(tmp_path, TritonSettings(shared_triton.address), batch_size=batch_size)
    with closing(open_backend(settings)) as replica:
        assert_generates(replica, publish_toy_style(tmp_path, style_name))
    with tritonclient.grpc.InferenceServerClient(shared_triton.address) as client:
        statistics = client.get_inference_statistics().model_stats
        (model_name,) = {model.name for model in statistics if model.name.startswith(f"{style_name}@")}
        config = client.get_model_config(model_name).config
    assert config.max_batch_size == batch_size
    assert config.instance_group[0].count > replica.worker_count


def test_triton_in_poll_mode_raises_error_with_required_flag(create_triton, tmp_path):
    style = publish_toy_style(tmp_path, "one")
    with (
        create_triton(tmp_path, "--model-control-mode=poll") as triton,
        closing(TritonBackend(TritonSettings(triton.address), 1, "cuda")) as replica,
        pytest.raises(UnavailableError, match="--model-control-mode=explicit"),
    ):
        replica.load_model(style)
