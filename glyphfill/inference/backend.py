"""The interface of an inference backend, and of the models that it runs."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from glyphfill.errors import BrokenStyleError

# With the names and shapes of `glyphfill.inference.tensor_spec`.
type Tensors = dict[str, NDArray[np.uint8]]


class Model(Protocol):
    """The graphs of one version of a style."""

    name: str
    version: int
    content_sha256: str
    # Differs whenever the graphs do, even if a version's directory is replaced under the same number.
    cache_key: str
    input_names: tuple[str, ...]
    has_gpu_model: bool

    def read_model(self, *, gpu: bool = False) -> bytes:
        """Return the serialized ONNX graph for a CPU or a GPU, with its hash verified."""

    def create_broken_style_error(self, cause: str) -> BrokenStyleError: ...


class Backend(Protocol):
    """The methods are blocking and thread-safe. They raise `BrokenStyleError` or `UnavailableError`."""

    name: str
    # The recommended number of concurrent batches, and of glyphs in each.
    worker_count: int
    batch_size: int

    def load_model(self, model: Model) -> None:
        """Load `model` ahead of its first batch. If it is evicted later, `run_inference` loads it again."""

    def run_inference(self, model: Model, inputs: Tensors) -> Tensors: ...

    def is_ready(self) -> bool: ...

    def close(self) -> None:
        """Release all resources, and interrupt any wait for another process."""
