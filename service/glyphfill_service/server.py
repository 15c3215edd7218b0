"""Starting, running and draining the server."""

import asyncio
import contextlib
import logging
import signal
import socket
from collections.abc import Iterator

import grpc
import prometheus_client
from grpc_health.v1 import health as health_service
from grpc_health.v1.health_pb2_grpc import add_HealthServicer_to_server
from grpc_reflection.v1alpha import reflection

from glyphfill.errors import InputError
from glyphfill.rpc.credentials import read_tokens
from glyphfill_service.authentication import (
    TokenAuthenticator,
    create_server_credentials,
    is_loopback,
    require_authentication,
)
from glyphfill_service.handlers import SERVICE, GlyphService
from glyphfill_service.health import HealthService
from glyphfill_service.json_logging import enable_json_logging
from glyphfill_service.metrics import Metrics, create_process_registry
from glyphfill_service.pipeline import Pipeline
from glyphfill_service.settings import PipelineSettings, ServerSettings

# At about 15 kB each, these fit within the 1 GiB of a replica.
_MAX_PENDING_CALLS = 40_000
_SERVER_OPTIONS = {
    # By default a second server would silently share the port, and receive some of the calls.
    "grpc.so_reuseport": 0,
    # Pings release the calls of an unreachable client. Clients may ping too.
    "grpc.keepalive_time_ms": 60_000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.http2.min_ping_interval_without_data_ms": 5_000,
    # Clients then resolve the name again and find new replicas. Calls in progress continue.
    "grpc.max_connection_age_ms": 300_000,
    # gRPC queues calls until the event loop accepts them. By default it cancels some beyond 1,000, and any after
    # 30 s, so that no handler can count them or return RESOURCE_EXHAUSTED.
    "grpc.server.max_pending_requests": _MAX_PENDING_CALLS,
    "grpc.server.max_pending_requests_hard_limit": _MAX_PENDING_CALLS,
    "grpc.server_max_unrequested_time_in_server": 3600,
}
# SIGBREAK is Ctrl-Break on Windows, and the only signal that a parent process can send to one child there.
_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGINT", "SIGBREAK")]
_log = logging.getLogger(__name__)


def run_service(settings: ServerSettings, pipeline_settings: PipelineSettings, log_level: str = "info") -> None:
    """Serve until SIGTERM or SIGINT, then let the calls in progress finish. A second signal cancels them."""
    require_authentication(settings)
    metrics = Metrics(create_process_registry())
    with enable_json_logging(log_level), contextlib.closing(Pipeline(pipeline_settings, metrics)) as pipeline:
        asyncio.run(_run_until_signal(settings, pipeline, metrics))


async def _run_until_signal(settings: ServerSettings, pipeline: Pipeline, metrics: Metrics) -> None:
    with _capture_stop_signals() as signals:
        await _run_server(settings, pipeline, metrics, signals)


@contextlib.contextmanager
def _capture_stop_signals() -> Iterator[asyncio.Queue[int]]:
    """Yield a queue of the signals received. `loop.add_signal_handler` is not implemented on Windows."""
    loop, signals = asyncio.get_running_loop(), asyncio.Queue[int]()
    with contextlib.ExitStack() as stack:
        for number in _STOP_SIGNALS:
            previous_handler = signal.signal(
                number, lambda received, _: loop.call_soon_threadsafe(signals.put_nowait, received)
            )
            stack.callback(signal.signal, number, previous_handler)
        yield signals


async def _run_server(
    settings: ServerSettings, pipeline: Pipeline, metrics: Metrics, signals: asyncio.Queue[int]
) -> None:
    authenticator = TokenAuthenticator(read_tokens(settings.token_file)) if settings.token_file else None
    credentials = create_server_credentials(settings)
    health = HealthService(pipeline.backend, metrics)

    server, port = _create_server(settings.host, settings.port, "--port", health, credentials)
    server.add_generic_rpc_handlers([GlyphService(pipeline, settings, metrics).create_rpc_handler(authenticator)])
    reflection.enable_server_reflection(
        [SERVICE.full_name, health_service.SERVICE_NAME, reflection.SERVICE_NAME], server
    )
    servers, ports = [server], {"grpc": port, "metrics": _serve_metrics(settings, metrics.registry)}
    if settings.health_port is not None:
        # Kubernetes' gRPC probes do not support TLS.
        health_server, ports["health"] = _create_server(
            settings.host, settings.health_port, "--health-port", health, None
        )
        servers.append(health_server)

    await health.initialize_status()
    for grpc_server in servers:
        await grpc_server.start()
    _log.info("Serving on %s.", _format_address(settings.host, port), extra={"ports": ports})
    if authenticator and not credentials and not is_loopback(settings.host):
        _log.warning("Tokens and glyphs cross the network unencrypted, unless a proxy adds TLS. See --tls-cert.")
    background_tasks = [
        asyncio.create_task(health.poll_backend()),
        asyncio.create_task(pipeline.catalog.preload_sources()),
    ]

    await signals.get()
    _log.info("Draining, for %g s at most.", settings.drain_s)
    for task in background_tasks:
        task.cancel()
    await health.set_readiness(is_ready=False)
    shutdown_tasks = [asyncio.create_task(server.stop(settings.drain_s)), asyncio.create_task(signals.get())]
    await asyncio.wait(shutdown_tasks, return_when=asyncio.FIRST_COMPLETED)
    for grpc_server in servers:
        await grpc_server.stop(None)
    _log.info("Stopped.")


def _create_server(
    host: str, port: int, flag: str, health: HealthService, credentials: grpc.ServerCredentials | None
) -> tuple[grpc.aio.Server, int]:
    address = _format_address(host, port)
    try:
        # gRPC would log its own lines about a failure, and raise an error without the cause.
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {address}: {error.strerror}. Choose another {flag} or --host.") from error
    server = grpc.aio.server(options=list(_SERVER_OPTIONS.items()))
    add_HealthServicer_to_server(health, server)
    return server, server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)


def _serve_metrics(settings: ServerSettings, registry: prometheus_client.CollectorRegistry) -> int:
    prometheus_client.disable_created_metrics()
    try:
        return prometheus_client.start_http_server(settings.metrics_port, settings.metrics_host, registry)[
            0
        ].server_port
    except OSError as error:
        address = _format_address(settings.metrics_host, settings.metrics_port)
        raise InputError(
            f"Cannot serve metrics on {address} ({error.strerror}). Choose another --metrics-port."
        ) from error


def _format_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
