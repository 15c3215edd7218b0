"""The standard gRPC health service, which reports the backend's status."""

import asyncio
import logging

from grpc_health.v1 import health
from grpc_health.v1.health_pb2 import HealthCheckResponse

from glyphfill.inference.backend import Backend
from glyphfill_service.handlers import SERVICE
from glyphfill_service.metrics import Metrics

# It stays SERVING without the backend, because restarting the service would not restore Triton.
LIVENESS_SERVICE = "liveness"
_PROBE_INTERVAL_S = 0.5
_log = logging.getLogger(__name__)


class HealthService(health.aio.HealthServicer):
    def __init__(self, backend: Backend, metrics: Metrics) -> None:
        super().__init__()
        self._backend, self._metrics = backend, metrics
        self._is_ready: bool | None = None

    async def initialize_status(self) -> None:
        await self.set(LIVENESS_SERVICE, HealthCheckResponse.SERVING)
        await self._probe_backend()

    async def poll_backend(self) -> None:
        while True:
            await asyncio.sleep(_PROBE_INTERVAL_S)
            await self._probe_backend()

    async def set_readiness(self, is_ready: bool) -> None:
        for service in ("", SERVICE.full_name):
            await self.set(service, HealthCheckResponse.SERVING if is_ready else HealthCheckResponse.NOT_SERVING)

    async def _probe_backend(self) -> None:
        if (is_ready := await asyncio.to_thread(self._backend.is_ready)) == self._is_ready:
            return
        self._is_ready = is_ready
        self._metrics.backend_ready.set(is_ready)
        await self.set_readiness(is_ready)
        if is_ready:
            _log.info("The %s backend is ready.", self._backend.name)
        else:
            _log.warning("The %s backend does not respond.", self._backend.name)
