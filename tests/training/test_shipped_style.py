"""Regression scores of the shipped style, from the source glyphs through inference to outlines.

The demo font has only its 100 samples. Overlap is measured on the 8 that were held out, and the style gap between
other generated characters and all 100. After an intended change in quality, update the expected scores.
"""

from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest

from glyphfill.inference.onnx_runtime import EmbeddedBackend
from glyphfill.raster.canvas import to_ink
from glyphfill.samples import open_input
from glyphfill.styles.generation import generate_glyphs
from glyphfill.styles.postprocessing import count_blobs
from glyphfill.styles.repository import Repository
from glyphfill.styles.vectorization import VectorizationParameters, vectorize_glyphs
from glyphfill.tracing.rendering import render_outline
from glyphfill_training.data.dataset import split_pairs
from glyphfill_training.data.pairs import SourceChain
from glyphfill_training.data.splits import TEST_CHARACTERS
from glyphfill_training.evaluation.ocr import check_ocr_matches
from glyphfill_training.evaluation.style_gap import compute_feature_statistics, compute_style_gap
from glyphfill_training.validation import compute_overlap
from tests.resources import ROOT
from tests.training.sample_fixtures import DEMO_FONT

UNSEEN_CHARACTERS = TEST_CHARACTERS[:56]
# Each tolerance is at least 1.5 times the change from running the int8 graph on float kernels: CPUs round differently.
EXPECTED_BITMAP_SCORES = {
    "held_out_overlap": pytest.approx(0.684, abs=0.003),
    "style_gap": pytest.approx(4.36, abs=0.4),
    "ink_fraction": pytest.approx(0.2683, abs=0.001),
    "blobs_per_glyph": pytest.approx(2.47, abs=0.1),
}
EXPECTED_OUTLINE_SCORES = {
    "held_out_overlap": pytest.approx(0.684, abs=0.003),
    "style_gap": pytest.approx(4.31, abs=0.4),
    "ink_fraction": pytest.approx(0.2682, abs=0.001),
    "blobs_per_glyph": pytest.approx(2.52, abs=0.1),
    "bitmap_overlap": pytest.approx(0.9907, abs=0.001),
    "points_per_glyph": pytest.approx(160.3, abs=4),
}


class ShippedStyleScorer:
    """`glyphs` are the held-out characters, then `UNSEEN_CHARACTERS`."""

    def __init__(self):
        self.style = Repository(ROOT / "model_repository").open_style("demo")
        samples = open_input(DEMO_FONT).samples
        pairs = SourceChain.from_samples(samples).create_pairs(samples, self.style.manifest.recipe["seed"])
        _, self.held_out_pairs = split_pairs(pairs, "")
        self.characters = self.held_out_pairs.characters + UNSEEN_CHARACTERS
        self.sample_statistics = compute_feature_statistics(to_ink(samples.glyphs))
        with closing(EmbeddedBackend(max_styles=1, gpu_provider=None)) as backend:
            self.glyphs = generate_glyphs(self.style, self.characters, backend)
        self.bitmaps = np.stack([glyph.coverage for glyph in self.glyphs])
        self.outlines = list(vectorize_glyphs(VectorizationParameters.from_metadata(self.style.manifest), self.glyphs))

    def score_bitmaps(self, bitmaps):
        ink = to_ink(bitmaps)
        return {
            "held_out_overlap": compute_overlap(ink[: len(self.held_out_pairs)], to_ink(self.held_out_pairs.samples)),
            "style_gap": compute_style_gap(compute_feature_statistics(ink), self.sample_statistics),
            "ink_fraction": float(ink.mean()),
            "blobs_per_glyph": float(np.mean([count_blobs(bitmap) for bitmap in bitmaps])),
        }

    def render_outlines(self, outlines):
        pairs = zip(outlines, self.glyphs, strict=True)
        return np.stack([render_outline(outline, glyph.placement) for outline, glyph in pairs])

    def score_outlines(self, outlines):
        rendered = self.render_outlines(outlines)
        return self.score_bitmaps(rendered) | {
            "bitmap_overlap": compute_overlap(to_ink(rendered), to_ink(self.bitmaps)),
            "points_per_glyph": float(np.mean([len(outline.points) for outline in outlines])),
        }


@pytest.fixture(scope="module")
def scorer():
    return ShippedStyleScorer()


def test_bitmaps_match_stored_scores(scorer):
    assert scorer.score_bitmaps(scorer.bitmaps) == EXPECTED_BITMAP_SCORES
    assert np.mean([glyph.confidence for glyph in scorer.glyphs]) == pytest.approx(0.866, abs=0.005)


def test_outlines_match_stored_scores(scorer):
    assert scorer.score_outlines(scorer.outlines) == EXPECTED_OUTLINE_SCORES


def test_ocr_recognises_every_outline(scorer):
    assert check_ocr_matches(to_ink(scorer.render_outlines(scorer.outlines)), scorer.characters).all()


def blur_bitmaps(bitmaps):
    return np.stack([cv2.GaussianBlur(bitmap, (0, 0), sigmaX=0.7) for bitmap in bitmaps])


def add_noise(bitmaps):
    return np.uint8(np.random.default_rng(0).normal(bitmaps, scale=16).clip(0, 255))


def reduce_coverage(bitmaps):
    """Removes about 2% of the ink."""
    return np.uint8(0.85 * bitmaps)


def shift_one_pixel(bitmaps):
    return np.roll(bitmaps, 1, axis=2)


@pytest.mark.parametrize(
    ("degrade_bitmaps", "score_name"),
    [
        (blur_bitmaps, "style_gap"),
        (add_noise, "style_gap"),
        (reduce_coverage, "ink_fraction"),
        (shift_one_pixel, "held_out_overlap"),
    ],
)
def test_slightly_degraded_bitmaps_fail(scorer, degrade_bitmaps, score_name):
    assert scorer.score_bitmaps(degrade_bitmaps(scorer.bitmaps))[score_name] != EXPECTED_BITMAP_SCORES[score_name]


def test_outlines_rounded_to_four_font_units_fail(scorer):
    outlines = [replace(outline, points=np.int32(np.round(outline.points / 4) * 4)) for outline in scorer.outlines]
    assert scorer.score_outlines(outlines)["bitmap_overlap"] != EXPECTED_OUTLINE_SCORES["bitmap_overlap"]
