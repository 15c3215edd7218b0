"""ONNX Runtime in this process."""

import threading
from functools import cache
from typing import Literal

import loky
import onnxruntime
from cachetools import LRUCache

from glyphfill.inference.backend import Model, Tensors
from glyphfill.inference.providers import CPU, TENSORRT, create_session, select_providers
from glyphfill.inference.tensor_spec import OUTPUT_SHAPES


class EmbeddedBackend:
    name = "embedded"

    def __init__(self, max_styles: int, gpu_provider: Literal["cuda", "tensorrt"] | None = "cuda") -> None:
        """With `gpu_provider=None`, it uses the CPU even if a GPU is available."""
        _register_shared_arena()
        self._sessions: LRUCache[str, onnxruntime.InferenceSession] = LRUCache(max_styles)
        self._lock = threading.Lock()
        self._providers = select_providers(use_tensorrt=gpu_provider == "tensorrt") if gpu_provider else [CPU]
        self._uses_gpu = self._providers != [CPU]
        if self._uses_gpu:
            self.worker_count, self.batch_size = 2, 64
        else:
            # With one batch per core, threads need no synchronization. loky respects a container's CPU limit.
            self.worker_count, self.batch_size = loky.cpu_count(), 16

    def load_model(self, model: Model) -> None:
        self._get_session(model)

    def run_inference(self, model: Model, inputs: Tensors) -> Tensors:
        session = self._get_session(model)
        try:
            return dict(zip(OUTPUT_SHAPES, session.run(list(OUTPUT_SHAPES), inputs), strict=True))
        except Exception as error:  # ONNX Runtime's errors have no narrower common base class.
            raise model.create_broken_style_error("ONNX Runtime cannot run it") from error

    def is_ready(self) -> bool:
        return True

    def close(self) -> None:
        with self._lock:
            self._sessions.clear()

    def _get_session(self, model: Model) -> onnxruntime.InferenceSession:
        with self._lock:
            session = self._sessions.get(model.cache_key)
        if session is None:
            session = self._open_session(model)
            with self._lock:
                self._sessions[model.cache_key] = session
        return session

    def _open_session(self, model: Model) -> onnxruntime.InferenceSession:
        graph = model.read_model(gpu=self._uses_gpu)
        # TensorRT rejects the only graph of a format 1 style.
        providers = [provider for provider in self._providers if provider != TENSORRT or model.has_gpu_model]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.add_session_config_entry("session.use_env_allocators", "1")
        try:
            return create_session(graph, options, providers)
        except Exception as error:
            raise model.create_broken_style_error("ONNX Runtime cannot load it") from error


@cache
def _register_shared_arena() -> None:
    """With one arena per session, the working memory of all styles would stay allocated."""
    allocator_type, memory_type = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, onnxruntime.OrtMemType.DEFAULT
    onnxruntime.create_and_register_allocator(
        onnxruntime.OrtMemoryInfo("Cpu", allocator_type, 0, memory_type), onnxruntime.OrtArenaCfg({})
    )
