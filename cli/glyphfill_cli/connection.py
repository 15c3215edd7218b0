"""The options for connecting to a server, which `build` and the corpus commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glyphfill_cli.options import group_options

if TYPE_CHECKING:
    from glyphfill import Client

_FILE_TYPE = click.Path(dir_okay=False, path_type=Path)


@dataclass(frozen=True)
class ConnectionOptions:
    tls: bool
    tls_ca: Path | None
    tls_cert: Path | None
    tls_key: Path | None
    token_file: Path | None
    insecure: bool
    retry_s: float
    timeout_s: float | None

    def create_client(self, server: str) -> Client:
        from glyphfill import Client
        from glyphfill.rpc.credentials import read_tokens

        token = read_tokens(self.token_file)[0] if self.token_file else None
        return Client(
            server,
            token=token,
            tls=self.tls,
            ca=self.tls_ca,
            cert=self.tls_cert,
            key=self.tls_key,
            insecure=self.insecure,
            retry_s=self.retry_s,
            timeout_s=self.timeout_s,
        )


connection_options = group_options(
    "connection",
    ConnectionOptions,
    click.option("--tls", is_flag=True, help="Connect with TLS. --tls-ca, --tls-cert and --tls-key imply it."),
    click.option("--tls-ca", type=_FILE_TYPE, help="The PEM CA certificate that verifies the server."),
    click.option("--tls-cert", type=_FILE_TYPE, help="The PEM client certificate."),
    click.option("--tls-key", type=_FILE_TYPE, help="The PEM private key of --tls-cert."),
    click.option("--token-file", type=_FILE_TYPE, help="A file whose first token is sent to the server."),
    click.option("--insecure", is_flag=True, help="Allow sending the token without TLS to a non-loopback address."),
    click.option(
        "--retry-s",
        type=click.FloatRange(0),
        default=300,
        help="Seconds to wait for an overloaded or unavailable service.",
    ),
    click.option(
        "--timeout-s",
        type=click.FloatRange(0, min_open=True),
        show_default="--retry-s plus 60",
        help="Seconds to wait for each response, retries included.",
    ),
)
