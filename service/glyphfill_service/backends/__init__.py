"""Selection of the backend: ONNX Runtime in this process, or a Triton server."""

from glyphfill.inference.backend import Backend
from glyphfill_service.settings import PipelineSettings

# A call for at most this many glyphs is probably interactive, so it has priority over bulk work.
SMALL_REQUEST_MAX_GLYPHS = 4


def open_backend(settings: PipelineSettings) -> Backend:
    # Each library takes time and memory to import, so only the selected one is imported.
    if settings.triton:
        from glyphfill_service.backends.triton import TritonBackend

        return TritonBackend(settings.triton, settings.max_styles, settings.gpu_provider, settings.batch_size)
    from glyphfill.inference.onnx_runtime import EmbeddedBackend

    return EmbeddedBackend(settings.max_styles, settings.gpu_provider)
