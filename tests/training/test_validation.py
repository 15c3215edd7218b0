"""The validation thresholds with few held-out samples. No test here trains a network."""

from dataclasses import replace

import numpy as np
import pytest

from glyphfill.samples.sample_set import MIN_SAMPLES
from glyphfill_training.data.dataset import create_dataset
from glyphfill_training.data.pairs import SourceChain
from glyphfill_training.validation import compute_confusion, diagnose_validation_failure
from tests.training.sample_fixtures import DEMO_FONT, render_samples

PASSING_SCORES = {"held_out": 8, "weight": 1, "confusion": 0.5, "confidence": 0.9}


def diagnose_confusion(generated, dataset):
    return diagnose_validation_failure(PASSING_SCORES | {"confusion": compute_confusion(generated, dataset)})


def create_minimal_dataset(samples):
    return create_dataset(samples, SourceChain.from_samples(samples), seed=0)


def test_correct_labels_pass_although_both_held_out_glyphs_are_outliers():
    dataset = create_minimal_dataset(render_samples(DEMO_FONT, MIN_SAMPLES))
    assert diagnose_confusion(dataset.held_out_pairs.samples[::-1].copy(), dataset) is None


def test_mislabelled_samples_fail_with_two_held_out_glyphs():
    samples = render_samples(DEMO_FONT, MIN_SAMPLES)
    dataset = create_minimal_dataset(replace(samples, glyphs=np.roll(samples.glyphs, 1, axis=0)))
    assert "own character" in diagnose_confusion(dataset.held_out_pairs.sources, dataset)


@pytest.mark.parametrize(("held_out_count", "max_ratio"), [(0, 1.35), (2, 1.82), (8, 1.35), (32, 1.35)])
def test_weight_limit_widens_below_eight_held_out_samples(held_out_count, max_ratio):
    def diagnose_weight(weight):
        return diagnose_validation_failure(PASSING_SCORES | {"held_out": held_out_count, "weight": weight})

    for exponent in (1, -1):
        assert diagnose_weight((max_ratio - 0.01) ** exponent) is None
        assert "of the samples' ink" in diagnose_weight((max_ratio + 0.01) ** exponent)
