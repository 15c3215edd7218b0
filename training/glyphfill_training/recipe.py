"""The user's training options."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Architecture = Literal["layout-brush", "fcn8s"]
Precision = Literal["int8", "float32"]


@dataclass(frozen=True)
class Recipe:
    architecture: Architecture = "layout-brush"
    # None selects the architecture's default for the sample count.
    steps: int | None = None
    batch_size: int | None = None
    seed: int = 0
    # A static TrueType or OpenType font that takes priority over the bundled sources.
    own_source: bytes | None = None
    # Initial weights. None selects the architecture's default.
    base: Path | None = None
    # Accept samples and styles that fail validation.
    keep_failed: bool = False
