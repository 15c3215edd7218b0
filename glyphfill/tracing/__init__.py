"""Traces coverage bitmaps into outlines."""

from glyphfill.opentype.outline import Outline
from glyphfill.tracing.squareness import measure_squareness
from glyphfill.tracing.tracer import trace, trace_all

__all__ = ["Outline", "measure_squareness", "trace", "trace_all"]
