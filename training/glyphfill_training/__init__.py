"""Networks, pretraining, fine-tuning, evaluation and export, and `complete_font`, which runs the entire job."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from glyphfill_training.completion import complete_font
    from glyphfill_training.progress import CompletionProgress

__all__ = ["CompletionProgress", "complete_font"]


def __getattr__(name: str) -> Any:
    # `glyphfill --help` imports this package, and must not import NumPy or PyTorch.
    if name == "complete_font":
        from glyphfill_training.completion import complete_font

        return complete_font
    if name == "CompletionProgress":
        from glyphfill_training.progress import CompletionProgress

        return CompletionProgress
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
