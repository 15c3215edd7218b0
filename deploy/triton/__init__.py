"""A real Triton server on loopback, without Docker or a GPU."""

from deploy.loopback import find_free_ports
from deploy.triton.environment import REQUIREMENTS, install_triton, is_supported
from deploy.triton.server import LocalTriton

__all__ = ["REQUIREMENTS", "LocalTriton", "find_free_ports", "install_triton", "is_supported"]
