"""Authentication of callers. Styles are users' unreleased typefaces."""

import hashlib
import hmac
import ipaddress
import socket
from collections.abc import Iterable

import grpc

from glyphfill.errors import AccessError, InputError
from glyphfill.rpc.credentials import TlsFiles
from glyphfill_service.settings import ServerSettings


class TokenAuthenticator:
    def __init__(self, tokens: Iterable[str]) -> None:
        # Digests have a fixed length, so the comparison does not leak the length of a token.
        self._digests = [_hash_token(token) for token in tokens]

    def authenticate_caller(self, authorization: str) -> str:
        """Return an identifier of the bearer token in the header `authorization`."""
        scheme, _, token = authorization.partition(" ")
        token_digest = _hash_token(token.strip())
        match_count = sum(hmac.compare_digest(token_digest, known_digest) for known_digest in self._digests)
        if scheme.lower() != "bearer" or not match_count:
            raise AccessError("The service requires a valid bearer token. Send one from its --token-file.")
        return token_digest.hex()


def get_peer_host(peer: str) -> str:
    """Return `peer`, such as `ipv4:127.0.0.1:40000`, without the port, which differs for each connection."""
    return peer.rpartition(":")[0]


def create_server_credentials(settings: ServerSettings) -> grpc.ServerCredentials | None:
    if not (settings.tls_cert or settings.tls_key or settings.tls_client_ca):
        return None
    if not (settings.tls_cert and settings.tls_key):
        raise InputError("TLS needs both --tls-cert and --tls-key.")
    return TlsFiles(settings.tls_client_ca, settings.tls_cert, settings.tls_key).create_server_credentials()


def require_authentication(settings: ServerSettings) -> None:
    """TLS alone is insufficient: it encrypts the traffic, but does not authenticate callers."""
    if not (settings.token_file or settings.tls_client_ca or settings.insecure or is_loopback(settings.host)):
        raise InputError(
            f"On {settings.host}, anyone who can reach this machine could download its styles. "
            "Add --token-file or --tls-client-ca, or --insecure if the network restricts access."
        )


def is_loopback(host: str) -> bool:
    try:
        addresses = socket.getaddrinfo(host, None)
    except (socket.gaierror, UnicodeError) as error:
        raise InputError(f"--host {host!r} is not an address. Pass a local one, such as 127.0.0.1.") from error
    return all(ipaddress.ip_address(address[4][0]).is_loopback for address in addresses)


def _hash_token(token: str) -> bytes:
    return hashlib.sha256(token.encode()).digest()
