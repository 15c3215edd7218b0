"""Certificate and bearer token files, for the client and the server."""

import re
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import grpc

from glyphfill.errors import InputError
from glyphfill.files import read_limited

MAX_TOKEN_FILE_BYTES = 1 << 20
MAX_PEM_BYTES = 16 << 20
_TOKEN_PATTERN = re.compile(r"[!-~]+")


@dataclass(frozen=True)
class TlsFiles:
    """PEM files. `ca` verifies the peer's certificate, and `cert` and `key` identify this endpoint."""

    ca: str | Path | None = None
    cert: str | Path | None = None
    key: str | Path | None = None

    def __post_init__(self) -> None:
        # gRPC reports an invalid file only as a failure to bind or connect.
        if bool(self.cert) != bool(self.key):
            raise InputError(f"TLS has cert={self.cert} and key={self.key}. Pass both files or neither.")
        ca, _, _ = map(_read_pem_file, (self.ca, self.cert, self.key))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            if ca is not None:
                context.load_verify_locations(self.ca)
        except ssl.SSLError as error:
            raise InputError(f"{self.ca} contains no PEM certificate.") from error
        try:
            if self.cert:
                context.load_cert_chain(self.cert, self.key, password="")
        except ssl.SSLError as error:
            raise InputError(
                f"{self.cert} and {self.key} are not a PEM certificate and its unencrypted key."
            ) from error

    @classmethod
    def from_options(
        cls, is_enabled: bool, ca: str | Path | None, cert: str | Path | None, key: str | Path | None
    ) -> Self | None:
        """Return None if TLS is disabled. Any of `ca`, `cert` and `key` enables it."""
        return cls(ca, cert, key) if is_enabled or ca or cert or key else None

    def create_channel_credentials(self) -> grpc.ChannelCredentials:
        """Without `ca`, the server's certificate must be issued by a public certificate authority."""
        return grpc.ssl_channel_credentials(
            _read_pem_file(self.ca), _read_pem_file(self.key), _read_pem_file(self.cert)
        )

    def create_server_credentials(self) -> grpc.ServerCredentials:
        """With `ca`, every client must present a certificate that `ca` issued."""
        return grpc.ssl_server_credentials(
            [(_read_pem_file(self.key), _read_pem_file(self.cert))], _read_pem_file(self.ca), bool(self.ca)
        )


def is_token(text: object) -> bool:
    return isinstance(text, str) and bool(_TOKEN_PATTERN.fullmatch(text))


def read_tokens(path: Path) -> list[str]:
    """Return the tokens in `path`, one per line. Blank lines and lines that start with # are skipped."""
    content = read_limited(path, MAX_TOKEN_FILE_BYTES, "a token file")
    lines = enumerate(map(str.strip, content.decode("utf-8-sig", "replace").splitlines()), 1)
    tokens = {line_number: line for line_number, line in lines if line and not line.startswith("#")}
    for line_number, token in tokens.items():
        if not is_token(token):
            raise InputError(f"Line {line_number} of {path} is not a token. Use ASCII without spaces, saved as UTF-8.")
    if not tokens:
        raise InputError(f"{path} contains no token. Write one token per line.")
    return list(tokens.values())


def _read_pem_file(path: str | Path | None) -> bytes | None:
    try:
        return read_limited(Path(path), MAX_PEM_BYTES, "a PEM file") if path else None
    except OSError as error:
        raise InputError(f"The PEM file {path} cannot be read: {error.strerror}.") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"{path!r:.80} is not a path. Pass the path of a PEM file.") from error
