"""gRPC targets, and the options of every channel that Glyphfill opens."""

import ipaddress
import re

# By default gRPC waits up to two minutes between reconnection attempts.
_RECONNECT_OPTIONS = {"grpc.initial_reconnect_backoff_ms": 100, "grpc.max_reconnect_backoff_ms": 1000}
_ENDPOINT_PATTERN = re.compile(r"(?:\[(?P<ipv6_host>[^]]+)]|(?P<host>[^:]+))(?::[0-9]+)?")


def get_channel_options(address: str) -> list[tuple[str, int | str]]:
    """Return the options for a channel to `address`. A proxy cannot reach this machine's loopback interface."""
    proxy_options = {"grpc.enable_http_proxy": 0} if is_loopback_target(address) else {}
    return list((_RECONNECT_OPTIONS | proxy_options).items())


def is_loopback_target(address: str) -> bool:
    """Return whether the gRPC target `address` is `localhost`, loopback IP addresses or a Unix socket.

    No name is resolved: gRPC resolves it again on each connection, and may get a different address.
    """
    scheme, _, path = address.partition(":")
    match scheme:
        case "unix" | "unix-abstract":
            return True
        case "ipv4" | "ipv6":
            return all(map(_is_loopback_endpoint, path.lstrip("/").split(",")))
        case "dns":
            return _is_loopback_endpoint(path.removeprefix("///"))
        case _:
            return _is_loopback_endpoint(address)


def _is_loopback_endpoint(endpoint: str) -> bool:
    parts = _ENDPOINT_PATTERN.fullmatch(endpoint)
    host = (parts["ipv6_host"] or parts["host"]) if parts else endpoint
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
