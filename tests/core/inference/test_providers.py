"""A GPU build of ONNX Runtime lists CUDA on any machine. These tests make the CPU build list it too."""

import loky
import onnxruntime
import pytest

from glyphfill.errors import InputError
from glyphfill.inference.onnx_runtime import EmbeddedBackend
from glyphfill.inference.providers import CPU, CUDA, TENSORRT, diagnose_provider


@pytest.fixture
def listed_gpu_providers(monkeypatch):
    if diagnose_provider(CUDA) is None:
        pytest.skip("CUDA works here")
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [TENSORRT[0], CUDA[0], CPU[0]])
    monkeypatch.setattr(loky, "cpu_count", lambda: 24)


def test_probe_runs_on_a_working_provider():
    assert diagnose_provider(CPU) is None


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_listed_but_unusable_cuda_gives_a_worker_for_each_core(listed_gpu_providers, caplog):
    assert EmbeddedBackend(max_styles=1).worker_count == 24
    assert "CUDA cannot run here" in caplog.text


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_requested_but_unusable_tensorrt_is_an_error(listed_gpu_providers):
    with pytest.raises(InputError, match="--gpu-provider tensorrt"):
        EmbeddedBackend(max_styles=1, gpu_provider="tensorrt")


def test_backend_without_gpu_provider_does_not_probe_cuda(listed_gpu_providers, caplog):
    assert EmbeddedBackend(max_styles=1, gpu_provider=None).worker_count == 24
    assert not caplog.records
