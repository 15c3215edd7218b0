"""Selection of ONNX Runtime's execution providers. A GPU build lists CUDA even without a device or libraries."""

import contextlib
import io
import logging
from functools import cache

import numpy as np
import onnxruntime

from glyphfill.errors import InputError

type Provider = tuple[str, dict[str, str]]

CPU: Provider = ("CPUExecutionProvider", {})
# The default search times every convolution algorithm again for each new batch size.
CUDA: Provider = ("CUDAExecutionProvider", {"cudnn_conv_algo_search": "HEURISTIC"})
TENSORRT: Provider = ("TensorrtExecutionProvider", {})

# y = Conv(x, w), all shaped (1, 1, 1, 1): it needs cuDNN as well as a device. The plain install has no `onnx` package.
_PROBE_GRAPH = bytes.fromhex(
    "08093a6f0a0f0a01780a01771201792204436f6e76120570726f62655a1b0a017812160a14080112100a0208010a0208010a0208010a020801"
    "5a1b0a017712160a14080112100a0208010a0208010a0208010a020801621b0a017912160a14080112100a0208010a0208010a0208010a0208"
    "0142040a001012"
)
_FATAL_SEVERITY = 4
_log = logging.getLogger(__name__)


def select_providers(use_tensorrt: bool) -> list[Provider]:
    """Return the usable providers by priority. Raise `InputError` if `use_tensorrt` is set but TensorRT fails."""
    if use_tensorrt:
        if cause := diagnose_provider(TENSORRT) or diagnose_provider(CUDA):
            raise InputError(f"TensorRT cannot run here ({cause}). Install it, or omit --gpu-provider tensorrt.")
        return [TENSORRT, CUDA, CPU]
    if CUDA[0] not in onnxruntime.get_available_providers():
        return [CPU]
    if cause := diagnose_provider(CUDA):
        _log.warning("CUDA cannot run here, so the CPU is used: %s", cause)
        return [CPU]
    return [CUDA, CPU]


def create_session(
    graph: bytes, options: onnxruntime.SessionOptions, providers: list[Provider]
) -> onnxruntime.InferenceSession:
    """Raise instead of falling back to the CPU, which would run a GPU graph at a fraction of the speed."""
    session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)
    if (name := providers[0][0]) not in session.get_providers():
        raise RuntimeError(f"{name} could not load its libraries")
    return session


def diagnose_provider(provider: Provider) -> str | None:
    """Return why `provider` cannot run a convolution, or None if it can."""
    if provider[0] not in onnxruntime.get_available_providers():
        return f"this build of ONNX Runtime has no {provider[0]}"
    _preload_cuda_libraries()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _FATAL_SEVERITY
    try:
        create_session(_PROBE_GRAPH, options, [provider]).run(None, dict.fromkeys("xw", np.ones((1,) * 4, np.float32)))
    except Exception as error:  # ONNX Runtime's errors have no narrower common base class.
        return " ".join(str(error).split())
    return None


@cache
def _preload_cuda_libraries() -> None:
    """NVIDIA's wheels install them outside the loader's search path. The probe reports a missing one."""
    with contextlib.redirect_stdout(io.StringIO()):
        onnxruntime.preload_dlls()
