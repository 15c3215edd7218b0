"""Scores a style's exported graph on the held-out samples."""

import math
from collections.abc import Mapping
from contextlib import closing

import numpy as np
import torch

from glyphfill.inference.onnx_runtime import EmbeddedBackend
from glyphfill.raster.canvas import Coverage, Ink, to_ink
from glyphfill.styles.generation import generate_glyphs
from glyphfill.styles.style import AbstractStyle
from glyphfill_training.data.dataset import MAX_HELD_OUT, Dataset
from glyphfill_training.grids import apply_proportions
from glyphfill_training.layout_distance import compute_layout_distance_matrix
from glyphfill_training.tensors import to_glyph_tensor

_MAX_CONFUSION_TRAINING_PAIRS = 32
_MAX_CONFUSION = 0.9
# With fewer than `_WEIGHT_RATIO_SAMPLE_COUNT` held-out samples, the limit grows with the standard error.
_MAX_WEIGHT_RATIO, _WEIGHT_RATIO_SAMPLE_COUNT = 1.35, 8
_MIN_CONFIDENCE = 0.35


def compute_overlap(generated: Ink, reference: Ink) -> float:
    """Return the mean intersection over union of the masks `generated` and `reference`."""
    return float(((generated & reference).sum((1, 2)) / np.maximum((generated | reference).sum((1, 2)), 1)).mean())


def compute_validation_scores(style: AbstractStyle, dataset: Dataset) -> dict[str, float]:
    """Score the CPU graph of `style`. If `dataset` has no held-out pairs, the first training pairs are scored."""
    training_pairs, held_out_pairs = dataset.training_pairs, dataset.held_out_pairs
    scored_pairs = (
        held_out_pairs
        if len(held_out_pairs)
        else training_pairs.select_subset(np.arange(len(training_pairs) // 2)[:MAX_HELD_OUT])
    )
    with closing(EmbeddedBackend(max_styles=1, gpu_provider=None)) as backend:
        generated_glyphs = generate_glyphs(style, scored_pairs.characters, backend)
    generated, reference = np.stack([glyph.coverage for glyph in generated_glyphs]), scored_pairs.samples
    scores = {
        "held_out": len(held_out_pairs),
        "overlap": compute_overlap(to_ink(generated), to_ink(reference)),
        "source_overlap": compute_overlap(to_ink(scored_pairs.sources), to_ink(reference)),
        "weight": to_ink(generated).sum() / max(int(to_ink(reference).sum()), 1),
        "confusion": compute_confusion(generated[: len(held_out_pairs)], dataset),
        "confidence": np.mean([glyph.confidence for glyph in generated_glyphs]),
    }
    return {name: round(float(value), 3) for name, value in scores.items()}


def diagnose_validation_failure(scores: Mapping[str, float]) -> str | None:
    """Return the likely cause of a failure and its fix, or None if `scores` pass."""
    sample_count = min(scores["held_out"] or _WEIGHT_RATIO_SAMPLE_COUNT, _WEIGHT_RATIO_SAMPLE_COUNT)
    max_weight_ratio = _MAX_WEIGHT_RATIO ** math.sqrt(_WEIGHT_RATIO_SAMPLE_COUNT / sample_count)
    if not 1 / max_weight_ratio < scores["weight"] < max_weight_ratio:
        return (
            f"the generated glyphs have {scores['weight']:.0%} of the samples' ink. "
            "Train for more steps, and check that all samples have one weight"
        )
    if scores["confusion"] > _MAX_CONFUSION:
        return "the generated glyphs do not match the samples' shapes. Check that each sample shows its own character"
    if scores["confidence"] < _MIN_CONFIDENCE:
        return "strokes are missing, broken or merged. Add samples, or remove those in a different style"
    return None


def compute_confusion(generated: Coverage, dataset: Dataset) -> float:
    """Return the mean layout distance to a glyph's own sample, divided by that to the other characters' samples.

    It is about 1 if the samples are mislabelled. `generated` has one glyph for each held-out pair, which may be too
    few, so the source glyphs of training pairs are added. The network may have memorised those, so they bypass it.
    """
    pairs, count = dataset.training_pairs, _MAX_CONFUSION_TRAINING_PAIRS
    reshaped_sources = apply_proportions(to_glyph_tensor(pairs.sources[:count]), dataset.statistics.proportions)
    distances = compute_layout_distance_matrix(
        torch.cat([to_glyph_tensor(generated), reshaped_sources]),
        to_glyph_tensor(np.concatenate([dataset.held_out_pairs.samples, pairs.samples[:count]])),
    )
    is_own_sample = torch.eye(len(distances), dtype=torch.bool)
    return float(distances[is_own_sample].mean() / distances[~is_own_sample].mean().clamp(min=1e-6))
