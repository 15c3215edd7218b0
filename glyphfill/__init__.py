"""Glyphfill: draw a hundred Chinese characters and generate the complete font."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from glyphfill.client.grpc_client import Client

__all__ = ["Client"]

# ONNX Runtime reads this when it is imported, and otherwise sends telemetry.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


def __getattr__(name: str) -> type[Client]:
    # Importing gRPC and NumPy here would increase every command's startup time.
    if name == "Client":
        from glyphfill.client.grpc_client import Client

        return Client
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
