"""`GlyphService`: each method validates its request, acquires capacity and calls the pipeline."""

import contextlib
from importlib.metadata import version

import grpc

from glyphfill.errors import InputError
from glyphfill.raster.canvas import CANVAS_SIZE
from glyphfill.rpc.limits import MAX_COVERAGE_GLYPHS, MAX_GLYPHS, MAX_STREAM_GLYPHS
from glyphfill.v1 import glyph_service_pb2 as pb
from glyphfill_service.active_call import ActiveCall
from glyphfill_service.admission import CapacityLimiter, UnreadResponseLimiter
from glyphfill_service.authentication import TokenAuthenticator
from glyphfill_service.messages import create_style_message
from glyphfill_service.metrics import Metrics
from glyphfill_service.middleware import RpcMiddleware
from glyphfill_service.pipeline import Pipeline
from glyphfill_service.settings import ServerSettings
from glyphfill_service.validation import validate_request

SERVICE = pb.DESCRIPTOR.services_by_name["GlyphService"]
MAX_PAGE_SIZE = 1000
# Cached glyphs skip the queue, so this alone bounds the unary responses that are waiting to be sent.
_MAX_RESPONSE_BYTES = 72 << 20


class GlyphService:
    def __init__(self, pipeline: Pipeline, settings: ServerSettings, metrics: Metrics) -> None:
        self._pipeline, self._settings, self._metrics = pipeline, settings, metrics
        self._call_limiter = CapacityLimiter(settings.max_calls, "calls")
        self._stream_limiter = CapacityLimiter(settings.max_streams, "streams")
        self._response_bytes_limiter = CapacityLimiter(_MAX_RESPONSE_BYTES, "responses to send")

    def create_rpc_handler(self, authenticator: TokenAuthenticator | None) -> grpc.GenericRpcHandler:
        """Replaces the generated servicer, which would parse and serialize every response again."""
        handlers, unread_limiter = {}, UnreadResponseLimiter()
        for method in SERVICE.methods:
            create_method_handler = (
                grpc.unary_stream_rpc_method_handler if method.server_streaming else grpc.unary_unary_rpc_method_handler
            )
            handler = getattr(self, method.name)
            middleware = RpcMiddleware(
                method, handler, authenticator, unread_limiter, self._settings.stall_timeout_s, self._metrics
            )
            handlers[method.name] = create_method_handler(middleware.handle_call)
        return grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)

    async def GenerateGlyphs(self, message: pb.GenerateGlyphsRequest, call: ActiveCall) -> bytes:
        request = validate_request(message)
        bitmap_bytes = (
            CANVAS_SIZE * CANVAS_SIZE if request.encoding == pb.ENCODING_COVERAGE else CANVAS_SIZE * CANVAS_SIZE // 8
        )
        self._call_limiter.acquire_capacity(call)
        self._response_bytes_limiter.acquire_capacity(call, len(request.codepoints) * bitmap_bytes)
        return await self._pipeline.generate_glyphs(request, call.caller)

    async def StreamGlyphs(self, message: pb.StreamGlyphsRequest, call: ActiveCall) -> None:
        request = validate_request(message)
        self._stream_limiter.acquire_capacity(call)
        async with contextlib.aclosing(self._pipeline.stream_glyphs(request, call.caller)) as responses:
            async for response in responses:
                await call.write_response(response)

    async def ListStyles(self, request: pb.ListStylesRequest, call: ActiveCall) -> bytes:
        if request.page_size < 0:
            raise InputError(f"page_size={request.page_size} is negative. Pass 0 for the default, or a positive size.")
        self._call_limiter.acquire_capacity(call)
        page_size = min(request.page_size or MAX_PAGE_SIZE, MAX_PAGE_SIZE)
        styles = await self._pipeline.catalog.list_styles(request.page_token, page_size + 1)
        return pb.ListStylesResponse(
            styles=map(create_style_message, styles[:page_size]),
            next_page_token=styles[page_size - 1].name if len(styles) > page_size else "",
        ).SerializeToString()

    async def GetStyle(self, request: pb.GetStyleRequest, call: ActiveCall) -> bytes:
        self._call_limiter.acquire_capacity(call)
        style = await self._pipeline.describe_style(request.style, request.version)
        return pb.GetStyleResponse(style=style).SerializeToString()

    async def GetInfo(self, request: pb.GetInfoRequest, call: ActiveCall) -> bytes:
        limits = pb.Limits(
            max_glyphs=MAX_GLYPHS,
            max_coverage_glyphs=MAX_COVERAGE_GLYPHS,
            max_stream_glyphs=MAX_STREAM_GLYPHS,
            max_queued_glyphs=self._pipeline.settings.max_queued_glyphs,
            max_calls=self._settings.max_calls,
            max_streams=self._settings.max_streams,
        )
        return pb.GetInfoResponse(
            server_version=version("glyphfill"),
            backend=self._pipeline.backend.name,
            glyph_size=CANVAS_SIZE,
            limits=limits,
        ).SerializeToString()
