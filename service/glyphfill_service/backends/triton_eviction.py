"""Unloading models from a Triton that several replicas of the service share."""

import contextlib
import re
import threading
import time
from typing import NamedTuple

from tritonclient.grpc import InferenceServerClient
from tritonclient.utils import InferenceServerException

# No style name contains "@", so models that Triton loaded from its own repository never match.
_MODEL_NAME_PATTERN = re.compile(r".+@\d+@[0-9a-f]{32}")
# A model over the limit stays loaded while it has had an inference this recently...
_MIN_IDLE_S = 10.0
# ...unless the number of models is over this multiple of the limit.
_HARD_LIMIT_FACTOR = 4
_POLL_INTERVAL_S = 1.0
_RPC_TIMEOUT_S = 3


class _Usage(NamedTuple):
    # By Triton's clock. The warm-up of a load counts as an inference.
    last_inference_ms: int
    # By this process's monotonic clock: when it first read that value.
    first_read_s: float


def format_model_name(style_name: str, version: int, sha256: str) -> str:
    return f"{style_name}@{version}@{sha256[:32]}"


class Evictor:
    """Eviction has one owner: the replica that loaded a model last.

    The owner orders models by Triton's own statistics, which count the requests of all replicas.
    """

    def __init__(self, client: InferenceServerClient, max_models: int) -> None:
        self._client, self._max_models = client, max_models
        self._usage: dict[str, _Usage] = {}
        self._is_owner = False
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._poll_usage, name="glyphfill-evictor", daemon=True).start()

    def take_ownership(self) -> None:
        """Call this after loading a model."""
        with self._lock, contextlib.suppress(InferenceServerException):
            self._is_owner = True
            self._usage = self._read_usage()
            self._unload_excess_models()

    def close(self) -> None:
        self._closed.set()

    def _poll_usage(self) -> None:
        while not self._closed.wait(_POLL_INTERVAL_S):
            # gRPC raises ValueError if the client is closed during a poll.
            with self._lock, contextlib.suppress(InferenceServerException, ValueError):
                if not self._is_owner:
                    continue
                previous_usage, self._usage = self._usage, self._read_usage()
                # The replica that loaded a new model is the owner now.
                self._is_owner = self._usage.keys() <= previous_usage.keys()
                if self._is_owner:
                    self._unload_excess_models()

    def _read_usage(self) -> dict[str, _Usage]:
        usage = {}
        for model in self._client.get_inference_statistics(client_timeout=_RPC_TIMEOUT_S).model_stats:
            if _MODEL_NAME_PATTERN.fullmatch(model.name):
                previous = self._usage.get(model.name)
                if previous and previous.last_inference_ms == model.last_inference:
                    usage[model.name] = previous
                else:
                    usage[model.name] = _Usage(model.last_inference, time.monotonic())
        return usage

    def _unload_excess_models(self) -> None:
        for name, usage in sorted(self._usage.items(), key=lambda item: item[1]):
            is_idle = time.monotonic() - usage.first_read_s >= _MIN_IDLE_S
            if len(self._usage) > self._max_models * (1 if is_idle else _HARD_LIMIT_FACTOR):
                self._client.unload_model(name, client_timeout=_RPC_TIMEOUT_S)
                del self._usage[name]
        self._is_owner = len(self._usage) > self._max_models
