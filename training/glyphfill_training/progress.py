"""The callback objects of `run_training` and `complete_font`. Each method does nothing unless it is overridden."""

from glyphfill.building import Progress
from glyphfill.styles.style import Style


class TrainingProgress:
    def on_message(self, message: str) -> None:
        """`message` is one line for the user, such as a skipped file or the validation scores."""

    def on_training_start(self, sample_count: int, step_count: int) -> None:
        """Training on `sample_count` samples starts, and will call `on_training_step` `step_count` times."""

    def on_training_step(self) -> None:
        """One optimizer step has finished."""

    def on_training_end(self) -> None:
        """The style has been trained, exported and validated."""


class CompletionProgress(TrainingProgress, Progress):
    """The methods of `Progress` report generation, which follows training."""

    def on_style_published(self, style: Style) -> None:
        """`style` is a new version in the `repository` of `complete_font`."""
