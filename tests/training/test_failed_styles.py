"""How `train` and `complete` handle a style that fails validation. test_train.py covers training itself."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from click.testing import CliRunner

from glyphfill.errors import InputError
from glyphfill.styles.repository import Repository
from glyphfill_cli.main import glyphfill
from glyphfill_training import train
from tests.training.sample_fixtures import DEMO_FONT, load_shipped_style, render_samples


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """`styles` in the working directory. Training is mocked to return a style that fails on `weight`."""
    monkeypatch.setattr(train, "train_style", lambda _, recipe, __: load_shipped_style(recipe, weight=2))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "characters.txt").write_text("永", "utf-8")
    return Repository(tmp_path / "styles")


def run_command(command, *flags):
    arguments = [command, str(DEMO_FONT), "--style", "a", "--repository", "styles", "--steps", "1", *flags]
    return CliRunner().invoke(glyphfill, arguments, catch_exceptions=False)


def test_train_publishes_a_draft_only_as_the_first_version_or_with_keep_failed(repository):
    assert "is a draft" in run_command("train").stderr
    with pytest.raises(InputError, match="does not replace the current version"):
        run_command("train")
    assert repository.list_versions("a") == [1]
    run_command("train", "--keep-failed")
    assert repository.list_versions("a") == [1, 2]


def test_complete_writes_a_draft_without_replacing_the_served_version(repository, tmp_path):
    run_command("train")
    result = run_command("complete", "--charset", "characters.txt", "-o", "draft.ttf", "--workers", "1")
    assert "is a draft" in result.stderr
    assert "1 generated" in result.stdout
    assert (tmp_path / "draft.ttf").exists()
    assert repository.list_versions("a") == [1]


def test_hollow_face_is_rejected_before_the_first_step():
    samples = render_samples(DEMO_FONT)
    outlines = [cv2.morphologyEx(glyph, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) for glyph in samples.glyphs]
    with pytest.raises(InputError, match="hollow"):
        train.train_style(replace(samples, glyphs=np.stack(outlines)), on_step=pytest.fail)
