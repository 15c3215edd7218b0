"""Properties of a style that are measured directly from the samples, without training."""

from dataclasses import dataclass

import numpy as np

from glyphfill.styles.manifest import Proportions
from glyphfill.styles.postprocessing import count_blobs
from glyphfill.tracing import measure_squareness
from glyphfill_training.data.pairs import Pairs
from glyphfill_training.data.proportions import measure_proportions, measure_stem_slant

_MAX_MEASURED_SAMPLES = 200
# The `squareness` above which a style counts as rectilinear.
_RECTILINEAR_THRESHOLD = 0.6


@dataclass(frozen=True)
class StyleStatistics:
    proportions: Proportions
    squareness: float
    # Whether the samples' stems are exactly vertical, and their bars exactly horizontal.
    has_vertical_stems: bool
    has_horizontal_bars: bool
    blob_ratio: float


def measure_style_statistics(pairs: Pairs, is_handwritten: bool) -> StyleStatistics:
    sources, samples = pairs.sources[:_MAX_MEASURED_SAMPLES], pairs.samples[:_MAX_MEASURED_SAMPLES]
    squareness = 0 if is_handwritten else measure_squareness(samples)
    blob_ratios = [
        count_blobs(sample) / max(count_blobs(source), 1) for source, sample in zip(sources, samples, strict=True)
    ]
    return StyleStatistics(
        measure_proportions(sources, samples),
        squareness,
        has_vertical_stems=squareness > _RECTILINEAR_THRESHOLD and not measure_stem_slant(samples),
        has_horizontal_bars=squareness > _RECTILINEAR_THRESHOLD and not measure_stem_slant(samples.swapaxes(1, 2)),
        blob_ratio=max(float(np.quantile(blob_ratios, 0.75)), 1),
    )
