import numpy as np
import pytest
import torch

from glyphfill.errors import InputError
from glyphfill.sources.library import Source
from glyphfill_training import pretrain
from glyphfill_training.base import load_base
from glyphfill_training.data.pretraining_fonts import PretrainingFont
from glyphfill_training.data.splits import SAMPLE_CHARACTERS, TEST_CHARACTERS
from glyphfill_training.pretrain import Plan, Pretrainer
from tests.resources import require_system_font
from tests.training.sample_fixtures import DEMO_FONT


@pytest.fixture(scope="module")
def pretraining_font():
    return PretrainingFont(require_system_font("truetype/klee/KleeOne-Regular.ttf"))


def test_resumed_run_ends_with_weights_of_uninterrupted_run(tmp_path, pretraining_font, monkeypatch):
    monkeypatch.setattr(pretrain, "_CHECKPOINT_INTERVAL_STEPS", 2)
    plan = Plan(steps=4, batch_size=2, seed=0, base_path=None)
    Pretrainer([pretraining_font], plan, tmp_path / "uninterrupted").train_base()
    interrupted = Pretrainer([pretraining_font], plan, tmp_path / "resumed")

    def interrupt_training():
        if interrupted.step == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted.train_base(interrupt_training)
    with pytest.raises(InputError, match="other fonts or options"):
        Pretrainer([pretraining_font, pretraining_font], plan, tmp_path / "resumed")
    resumed = Pretrainer([pretraining_font], plan, tmp_path / "resumed")
    assert resumed.step == 2
    resumed.train_base()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "uninterrupted"]
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "uninterrupted").read_bytes()
    assert load_base(tmp_path / "resumed", torch.device("cpu")).brush.head.weight.any()


def test_samples_and_pretraining_pairs_exclude_test_characters(pretraining_font, monkeypatch):
    rendered_characters, draw = set(), Source.draw
    monkeypatch.setattr(
        Source, "draw", lambda self, character: rendered_characters.add(character) or draw(self, character)
    )
    rng = np.random.default_rng(0)
    for _ in range(2000):
        pretraining_font.render_random_pair(rng)
    assert len(TEST_CHARACTERS) == 200
    assert len(rendered_characters) > 1500
    assert not set(TEST_CHARACTERS) & (rendered_characters | set(SAMPLE_CHARACTERS))


def test_pretraining_font_with_few_hanzi_is_rejected():
    with pytest.raises(InputError, match="too few"):
        PretrainingFont(DEMO_FONT)
