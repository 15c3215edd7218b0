import json
import runpy

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from glyphfill.raster.canvas import to_ink
from glyphfill.sources.library import bundled
from glyphfill_cli.main import glyphfill
from glyphfill_training import train
from glyphfill_training.data.splits import TEST_CHARACTERS
from glyphfill_training.evaluation.scores import Scorer, Scores
from tests.resources import require_shared_file, require_system_font
from tests.training.sample_fixtures import DEMO_FONT, KAI_FONT, load_shipped_style

CHARACTERS = TEST_CHARACTERS[:24]


def render_ink(source_name):
    return to_ink(np.stack([bundled(source_name).draw(character).coverage for character in CHARACTERS]))


def test_scores_detect_broken_strokes_and_wrong_characters():
    reference, broken = render_ink("hei"), render_ink("hei")
    broken[:, 60:64] = False
    identical_scores = Scorer(reference, CHARACTERS).compute_scores(reference)
    assert (identical_scores.legibility, identical_scores.overlap, identical_scores.extra_pieces) == (1, 1, 0)
    assert identical_scores.style_gap == pytest.approx(0, abs=1e-3)
    assert Scorer(reference, CHARACTERS).compute_scores(broken).extra_pieces > 1
    assert Scorer(reference, CHARACTERS).compute_scores(reference[::-1].copy()).legibility == 0


def test_scores_match_reference_implementation():
    benchmark = runpy.run_path(require_shared_file("benchmark/score.py"))
    generated, reference = render_ink("song"), render_ink("kai")
    scores = Scorer(reference, CHARACTERS).compute_scores(generated)
    for name in ("overlap", "extra_pieces", "style_gap"):
        assert getattr(scores, name) == pytest.approx(benchmark[name](generated, reference), rel=1e-4)
    ocr_accuracies = [benchmark["legibility"](glyphs, CHARACTERS) for glyphs in (generated, reference)]
    assert scores.legibility == pytest.approx(min(1, ocr_accuracies[0] / ocr_accuracies[1]))


def test_evaluate_prints_expected_scores_and_writes_contact_sheet(tmp_path):
    options = ["--steps", "30", "--sheet", str(tmp_path / "sheet.png")]
    arguments = ["evaluate", str(require_system_font(KAI_FONT)), *options]
    result = CliRunner().invoke(glyphfill, arguments, catch_exceptions=False)
    source, bitmaps, outlines = (
        Scores(*(float(cell.strip("%")) for cell in line.split()[:5])) for line in result.stdout.splitlines()[1:4]
    )
    assert (source.overlap, source.style_gap) == pytest.approx((0.283, 17.76), rel=0.01)
    # 30 steps give 99.5%, 0.413, 0.09 and a style gap of about 4.0. The margins allow for other CPUs' rounding.
    for scores in (bitmaps, outlines):
        assert scores.legibility >= 98.5
        assert scores.overlap > 0.395
        assert scores.extra_pieces < 0.2
        assert scores.style_gap < 4.6
    assert Image.open(tmp_path / "sheet.png").size == (20 * 128, 30 * 128)


def test_evaluate_rejects_incomplete_font(tmp_path):
    result = CliRunner().invoke(glyphfill, ["evaluate", str(DEMO_FONT), "--sheet", str(tmp_path / "sheet.png")])
    assert "0 of the 200 test characters" in str(result.exception)


def test_experiments_write_results_and_plots(tmp_path, monkeypatch):
    sample_counts = []

    def record_training(samples, recipe, on_step):
        sample_counts.append(len(samples.characters))
        return load_shipped_style(recipe)

    monkeypatch.setattr(train, "train_style", record_training)
    options = ["-o", str(tmp_path), "--count", "10", "--samples", "10"]
    CliRunner().invoke(glyphfill, ["experiments", str(require_system_font(KAI_FONT)), *options], catch_exceptions=False)
    assert sample_counts == [10]
    results = json.loads((tmp_path / "results.json").read_text("utf-8"))
    assert (list(results["samples"]), list(results["scripts"])) == (["10"], ["letters", "digits", "kana"])
    assert {path.stem for path in tmp_path.glob("*.png")} == {
        name + suffix for name in results for suffix in ("", "-glyphs")
    }
