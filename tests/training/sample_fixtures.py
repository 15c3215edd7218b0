"""Samples and a pretrained style for training tests."""

import numpy as np

from glyphfill.raster.rasterizer import Rasterizer
from glyphfill.samples.sample_set import SampleSet
from glyphfill.styles.repository import Repository
from glyphfill_training.data.splits import SAMPLE_CHARACTERS
from glyphfill_training.train import TrainedStyle
from tests.resources import ROOT

DEMO_FONT = ROOT / "demo" / "sample.ttf"
KAI_FONT = "truetype/arphic-gkai00mp/gkai00mp.ttf"


def load_shipped_style(recipe, **score_overrides):
    """Return the shipped style as the result of training with `recipe`, for tests that need no new weights."""
    style = Repository(ROOT / "model_repository").open_style("demo")
    manifest = style.manifest.model_copy(update={"validation": style.manifest.validation | score_overrides})
    return TrainedStyle(style.read_model(), style.read_model(gpu=True), manifest, recipe)


def render_samples(path, sample_count=24):
    rasterizer, characters = Rasterizer(path.read_bytes()), SAMPLE_CHARACTERS[:sample_count]
    placement = rasterizer.compute_centred_placement(characters)
    return SampleSet(
        characters, np.stack([rasterizer.render_glyph(character, placement) for character in characters]), placement
    )
