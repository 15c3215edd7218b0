"""The service's settings. This module has no slow imports, because `glyphfill --help` reads its defaults."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

GpuProvider = Literal["cuda", "tensorrt"]


@dataclass(frozen=True)
class TritonSettings:
    address: str
    # Any of the three files also enables TLS.
    tls: bool = False
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None
    # Per model and GPU. With more instances than the service has workers, one is idle for small calls.
    instances: int = 3


@dataclass(frozen=True)
class PipelineSettings:
    repository: Path
    triton: TritonSettings | None = None
    # ONNX Runtime's execution provider on a GPU, for either backend. A CPU ignores it.
    gpu_provider: GpuProvider = "cuda"
    # The number of concurrent batches, and the maximum glyphs per batch. The backend has defaults for both.
    workers: int | None = None
    batch_size: int | None = None
    cache_mb: int = 80
    max_styles: int = 16
    max_queued_glyphs: int = 8192


@dataclass(frozen=True)
class ServerSettings:
    host: str = "127.0.0.1"
    port: int = 50051
    health_port: int | None = None
    metrics_host: str = "127.0.0.1"
    metrics_port: int = 9464
    tls_cert: Path | None = None
    tls_key: Path | None = None
    tls_client_ca: Path | None = None
    token_file: Path | None = None
    insecure: bool = False
    max_calls: int = 512
    max_streams: int = 64
    stall_timeout_s: float = 60
    drain_s: float = 60
