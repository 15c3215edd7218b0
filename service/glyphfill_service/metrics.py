"""The Prometheus metrics. All label values are constants: none contains a style's name or a caller's input."""

from functools import partial

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    GCCollector,
    Histogram,
    PlatformCollector,
    ProcessCollector,
)

_DURATION_BUCKETS_S = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
_BATCH_SIZE_BUCKETS = (1, 2, 4, 8, 16, 32, 64)
# `queue` is observed once per call, until its first glyph is dequeued. The others are observed once per batch.
_STAGES = ("queue", "rasterize", "infer", "inspect", "encode")


class Metrics:
    """The metrics of one server, registered in `registry`. Each series exists from the start, with the value 0."""

    def __init__(self, registry: CollectorRegistry) -> None:
        self.registry = registry
        create_counter = partial(Counter, registry=registry)
        create_gauge = partial(Gauge, registry=registry)
        create_histogram = partial(Histogram, registry=registry, buckets=_DURATION_BUCKETS_S)

        # `method` is the name of the RPC, and `code` of the gRPC status. `RpcMiddleware` creates these series.
        self.requests = create_counter("glyphfill_requests", "Finished calls.", ["method", "code"])
        self.errors = create_counter("glyphfill_errors", "Calls that finished with a status other than OK.", ["code"])
        self.request_seconds = create_histogram(
            "glyphfill_request_seconds", "Duration of successful calls.", ["method"]
        )
        self.calls_in_progress = create_gauge("glyphfill_calls_in_progress", "Calls in progress.", ["method"])
        terminated_calls = create_counter(
            "glyphfill_terminated_calls", "Calls whose capacity the service reclaimed.", ["reason"]
        )
        self.stalled_calls, self.preempted_calls = map(terminated_calls.labels, ("stalled", "preempted"))

        self.glyphs = create_counter("glyphfill_glyphs", "Glyphs in responses, including cached ones.")
        generated_glyphs = create_counter("glyphfill_drawn_glyphs", "Glyphs generated in a batch.", ["status"])
        self.generated_glyphs = {status: generated_glyphs.labels(status) for status in ("ok", "unsupported", "damaged")}
        self.dropped_glyphs = create_counter(
            "glyphfill_dropped_glyphs", "Queued glyphs discarded because their call ended."
        )
        self.queued_glyphs = create_gauge("glyphfill_queued_glyphs", "Glyphs in the queue.")
        self.queue_limit = create_gauge("glyphfill_queue_limit_glyphs", "Queued glyphs above which calls are rejected.")
        self.batch_size = create_histogram("glyphfill_batch_size", "Glyphs per batch.", buckets=_BATCH_SIZE_BUCKETS)
        stage_seconds = create_histogram("glyphfill_stage_seconds", "Duration of each stage.", ["stage"])
        self.stage_seconds = {stage: stage_seconds.labels(stage) for stage in _STAGES}

        cache_lookups = create_counter("glyphfill_cache_lookups", "Lookups in the glyph cache.", ["result"])
        self.cache_hits, self.cache_misses = map(cache_lookups.labels, ("hit", "miss"))
        self.cache_bytes = create_gauge("glyphfill_cache_bytes", "Memory used by the glyph cache.")

        self.open_styles = create_gauge("glyphfill_open_styles", "Style versions in memory.")
        self.style_load_failures = create_counter("glyphfill_style_load_failures", "Failed loads of a style version.")
        self.backend_ready = create_gauge("glyphfill_backend_ready", "1 while the backend responds.")


def create_process_registry() -> CollectorRegistry:
    """Return a new registry with the standard `process_*` and `python_*` metrics."""
    registry = CollectorRegistry(auto_describe=True)
    for collector_class in (GCCollector, PlatformCollector, ProcessCollector):
        collector_class(registry=registry)
    return registry
