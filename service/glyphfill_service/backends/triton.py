"""A Triton server in explicit model control mode.

Triton uses modification times to decide whether to reload a repository, so it can keep weights that were replaced.
This backend uploads the verified graphs instead, as a model named after a hash of them and of its configuration.
"""

import contextlib
import hashlib
import threading
from collections.abc import Iterator

import tritonclient.grpc as triton
from google.protobuf import json_format, text_format
from grpc import StatusCode
from tritonclient.grpc.model_config_pb2 import ModelConfig
from tritonclient.utils import InferenceServerException

from glyphfill.errors import UnavailableError
from glyphfill.inference.backend import Model, Tensors
from glyphfill.inference.tensor_spec import GPU_MODEL_FILE, MODEL_FILE, OUTPUT_SHAPES, SOURCE_INPUT
from glyphfill.rpc.channels import get_channel_options
from glyphfill.rpc.credentials import TlsFiles
from glyphfill.styles.triton_config import HIGH_PRIORITY, LOW_PRIORITY, format_version_config
from glyphfill_service.backends import SMALL_REQUEST_MAX_GLYPHS
from glyphfill_service.backends.triton_eviction import Evictor, format_model_name
from glyphfill_service.settings import GpuProvider, TritonSettings

_PROBE_TIMEOUT_S = 3
_INFER_TIMEOUT_S = 30
# TensorRT builds an engine on a style's first load.
_LOAD_TIMEOUT_S = 600
_LOAD_ERROR_CODES = (StatusCode.INTERNAL, StatusCode.INVALID_ARGUMENT, StatusCode.NOT_FOUND, StatusCode.UNKNOWN)
# In Triton's error for a load request in the model control modes `none` and `poll`.
_LOAD_DISABLED_MESSAGE = "explicit model load / unload is not allowed"


class TritonBackend:
    name = "triton"
    # One batch runs while the other is rasterized, sent or inspected.
    worker_count = 2
    batch_size = 24

    def __init__(
        self, settings: TritonSettings, max_styles: int, gpu_provider: GpuProvider, batch_size: int | None = None
    ) -> None:
        self.batch_size = batch_size or self.batch_size
        tls = TlsFiles.from_options(settings.tls, settings.ca, settings.cert, settings.key)
        self._client = triton.InferenceServerClient(
            settings.address,
            creds=tls.create_channel_credentials() if tls else None,
            channel_args=get_channel_options(settings.address),
        )
        self._instance_count, self._use_tensorrt = settings.instances, gpu_provider == "tensorrt"
        self._evictor = Evictor(self._client, max_styles)
        self._load_lock = threading.Lock()

    def load_model(self, model: Model) -> None:
        model_name, config = self._describe_model(model)
        with self._load_lock, self._translate_errors(model, _LOAD_ERROR_CODES, "Triton cannot load it"):
            if self._client.is_model_ready(model_name, str(model.version), client_timeout=_PROBE_TIMEOUT_S):
                return
            graphs = {MODEL_FILE: model.read_model()}
            if model.has_gpu_model:
                graphs[GPU_MODEL_FILE] = model.read_model(gpu=True)
            self._client.load_model(
                model_name,
                config=json_format.MessageToJson(
                    text_format.Parse(config, ModelConfig()), preserving_proto_field_name=True
                ),
                files={f"file:{model.version}/{name}": graph for name, graph in graphs.items()},
                client_timeout=_LOAD_TIMEOUT_S,
            )
            self._evictor.take_ownership()

    def run_inference(self, model: Model, inputs: Tensors) -> Tensors:
        with self._translate_errors(model, (StatusCode.INVALID_ARGUMENT,), "Triton rejects the inputs of its graph"):
            try:
                return self._request_inference(model, inputs)
            except InferenceServerException as error:
                if not _has_status(error, StatusCode.NOT_FOUND, StatusCode.UNAVAILABLE):
                    raise
            # Triton has restarted, or the model was evicted.
            self.load_model(model)
            return self._request_inference(model, inputs)

    def is_ready(self) -> bool:
        # Triton's own readiness check fails while any model is damaged or loading.
        try:
            return self._client.is_server_live(client_timeout=_PROBE_TIMEOUT_S)
        except InferenceServerException:
            return False

    def close(self) -> None:
        self._evictor.close()
        self._client.close()

    def _describe_model(self, model: Model) -> tuple[str, str]:
        """Return the model's name and configuration. Replicas with equal settings share one model."""
        # With a larger `max_batch_size`, Triton's batcher would sometimes append a small call to a full batch.
        config = format_version_config(
            model, max_batch_size=self.batch_size, instance_count=self._instance_count, use_tensorrt=self._use_tensorrt
        )
        sha256 = hashlib.sha256(f"{model.content_sha256}\n{config}".encode()).hexdigest()
        return format_model_name(model.name, model.version, sha256), config

    def _request_inference(self, model: Model, inputs: Tensors) -> Tensors:
        tensors = [
            triton.InferInput(name, list(array.shape), "UINT8").set_data_from_numpy(array)
            for name, array in inputs.items()
        ]
        result = self._client.infer(
            self._describe_model(model)[0],
            tensors,
            model_version=str(model.version),
            priority=HIGH_PRIORITY if len(inputs[SOURCE_INPUT]) <= SMALL_REQUEST_MAX_GLYPHS else LOW_PRIORITY,
            client_timeout=_INFER_TIMEOUT_S,
        )
        return {name: result.as_numpy(name) for name in OUTPUT_SHAPES}

    @contextlib.contextmanager
    def _translate_errors(self, model: Model, style_error_codes: tuple[StatusCode, ...], cause: str) -> Iterator[None]:
        """Attribute `style_error_codes` to the style if Triton is live. Its messages have paths, so are only logged."""
        try:
            yield
        except InferenceServerException as error:
            if _LOAD_DISABLED_MESSAGE in error.message():
                raise UnavailableError(
                    "Triton refuses to load models for the service. Start it with --model-control-mode=explicit."
                ) from error
            if _has_status(error, *style_error_codes) and self.is_ready():
                raise model.create_broken_style_error(cause) from error
            raise UnavailableError("The service cannot reach Triton, or Triton is not ready. Try again.") from error


def _has_status(error: InferenceServerException, *codes: StatusCode) -> bool:
    return error.status() in map(str, codes)
