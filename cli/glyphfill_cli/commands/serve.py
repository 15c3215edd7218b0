"""glyphfill serve"""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import click

from glyphfill_service.settings import GpuProvider, PipelineSettings, ServerSettings, TritonSettings

FILE_TYPE = click.Path(dir_okay=False, path_type=Path)
PORT_TYPE = click.IntRange(0, 65535)
COUNT_TYPE = click.IntRange(1)
DEFAULTS = {field.name: field.default for settings in (ServerSettings, PipelineSettings) for field in fields(settings)}


def create_option(flag: str, help: str, **attributes: Any) -> Callable[..., Any]:
    """Return the option `flag`, with its environment variable and the default of the settings field of that name."""
    name = flag.removeprefix("--").replace("-", "_")
    attributes = {"default": DEFAULTS.get(name), **attributes}
    return click.option(flag, help=help, envvar=f"GLYPHFILL_{name.upper()}", show_envvar=True, **attributes)


@click.command("serve")
@create_option("--repository", "The directory of styles.", type=click.Path(path_type=Path), default="model_repository")
@create_option("--host", "The address to listen on. If not loopback, see --insecure.")
@create_option("--port", "The gRPC port. 0 selects a free port.", type=PORT_TYPE)
@create_option("--metrics-host", "The address for Prometheus metrics.")
@create_option("--metrics-port", "The port for Prometheus metrics.", type=PORT_TYPE)
@create_option("--health-port", "A second port, with only the health service and no TLS, for probes.", type=PORT_TYPE)
@create_option("--tls-cert", "Serve with TLS, using this PEM certificate chain.", type=FILE_TYPE)
@create_option("--tls-key", "The certificate's PEM key.", type=FILE_TYPE)
@create_option("--tls-client-ca", "Admit only clients with a certificate from this PEM CA.", type=FILE_TYPE)
@create_option("--token-file", "Admit only calls with one of these bearer tokens, one per line.", type=FILE_TYPE)
@create_option("--insecure", "Allow a non-loopback --host without authentication.", is_flag=True)
@create_option("--triton", "Run the styles on this Triton server, in explicit model control mode.", metavar="HOST:PORT")
@create_option("--triton-tls", "Use TLS to Triton. The next three flags imply it.", is_flag=True, default=False)
@create_option("--triton-ca", "The PEM CA that issued Triton's certificate.", type=FILE_TYPE)
@create_option("--triton-cert", "The PEM certificate to present to Triton.", type=FILE_TYPE)
@create_option("--triton-key", "That certificate's PEM key.", type=FILE_TYPE)
@create_option(
    "--triton-instances", "Triton's instances of each model.", type=COUNT_TYPE, default=TritonSettings.instances
)
@create_option("--gpu-provider", "The execution provider on a GPU.", type=click.Choice(get_args(GpuProvider)))
@create_option("--workers", "Maximum concurrent batches.", type=COUNT_TYPE, show_default="one per core; 2 with Triton")
@create_option(
    "--batch-size", "Maximum glyphs per batch.", type=click.IntRange(1, 64), show_default="16; 24 with Triton"
)
@create_option("--cache-mb", "The size of the glyph cache. 0 disables it.", type=click.IntRange(0))
@create_option("--max-styles", "Style versions kept loaded; on Triton, by all replicas together.", type=COUNT_TYPE)
@create_option("--max-queued-glyphs", "Reject calls while this many glyphs are queued.", type=COUNT_TYPE)
@create_option("--max-calls", "Reject unary calls while this many are in progress.", type=COUNT_TYPE)
@create_option("--max-streams", "Reject streams while this many are in progress.", type=COUNT_TYPE)
@create_option(
    "--stall-timeout-s", "Terminate a stream unread for this many seconds.", type=click.FloatRange(0, min_open=True)
)
@create_option("--drain-s", "Seconds to wait for active calls after SIGTERM.", type=click.FloatRange(0))
@create_option(
    "--log-level", "At info, each call logs a line.", type=click.Choice(["info", "warning", "error"]), default="info"
)
def command(log_level: str, triton: str | None, triton_instances: int, **options: Any) -> None:
    """Serve the styles of a repository over gRPC."""
    from glyphfill_service.server import run_service

    triton_tls_options = {name: options.pop(f"triton_{name}") for name in ("tls", "ca", "cert", "key")}
    if any(triton_tls_options.values()) and not triton:
        raise click.UsageError("The --triton-* options need --triton HOST:PORT.")
    server_settings = ServerSettings(**{field.name: options.pop(field.name) for field in fields(ServerSettings)})
    triton_settings = TritonSettings(triton, instances=triton_instances, **triton_tls_options) if triton else None
    pipeline_settings = PipelineSettings(triton=triton_settings, **options)
    run_service(server_settings, pipeline_settings, log_level)
