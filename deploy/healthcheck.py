"""The image's health check: exits with 0 while the service in this container is serving."""

import os
import sys

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from glyphfill.rpc.channels import get_channel_options

address = f"127.0.0.1:{os.environ['GLYPHFILL_HEALTH_PORT']}"
with grpc.insecure_channel(address, get_channel_options(address)) as channel:
    status = HealthStub(channel).Check(HealthCheckRequest(), timeout=3).status
sys.exit(status != HealthCheckResponse.SERVING)
