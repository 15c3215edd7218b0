from pathlib import Path

import pytest
from fontTools.ttLib import TTFont

from glyphfill.building import plan_job
from glyphfill.charsets import is_hanzi
from glyphfill.samples import open_input
from tests.resources import ROOT

HANZI = "永卜日鼹"


@pytest.fixture
def build_spaced_font(glyph_source, tmp_path):
    """Build into the sample font, with each hanzi's outline scaled by `x_scale` and spaced by `compute_advance`."""

    def run_job(compute_advance, x_scale=1):
        font = TTFont(ROOT / "demo/sample.ttf")
        for index, name in enumerate(
            name for code_point, name in font.getBestCmap().items() if is_hanzi(chr(code_point))
        ):
            glyph = font["glyf"][name]
            glyph.coordinates.scale((x_scale, 1))
            glyph.recalcBounds(font["glyf"])
            ink_width = glyph.xMax - glyph.xMin
            advance = compute_advance(index, ink_width)
            left = (advance - ink_width) // 2
            glyph.coordinates.translate((left - glyph.xMin, 0))
            font["hmtx"][name] = advance, left
        font.save(tmp_path / "in.ttf")
        (tmp_path / "list.txt").write_text(HANZI + "。A", "utf-8")
        job = plan_job(tmp_path / "out.ttf", tmp_path / "list.txt", open_input(tmp_path / "in.ttf"), proof=False)
        return read_metrics(job.run(glyph_source, "plain").font.path)

    return run_job


def read_metrics(path: Path):
    """Each character's left bearing, ink width, right bearing and advance."""
    font, metrics = TTFont(path), {}
    for character in HANZI + "。A":
        name = font.getBestCmap()[ord(character)]
        glyph, advance = font["glyf"][name], font["hmtx"][name][0]
        metrics[character] = glyph.xMin, glyph.xMax - glyph.xMin, advance - glyph.xMax, advance
    return metrics


def test_full_width_glyphs_take_the_advance_of_the_font(build_spaced_font):
    reference_metrics, wide_metrics = build_spaced_font(lambda *_: 1000), build_spaced_font(lambda *_: 1200)
    for character in HANZI + "。":
        left, ink_width, right, _ = reference_metrics[character]
        assert wide_metrics[character] == pytest.approx((left + 100, ink_width, right + 100, 1200), abs=1)
    assert wide_metrics["A"] == reference_metrics["A"]


def test_glyphs_of_a_wider_style_fit_a_condensed_font(build_spaced_font):
    metrics = build_spaced_font(lambda *_: 700, x_scale=0.7)
    for character in HANZI:
        left, _, right, advance = metrics[character]
        assert advance == 700
        assert min(left, right) > -10


def test_proportional_hanzi_get_the_side_bearings_of_the_font(build_spaced_font):
    metrics = build_spaced_font(lambda _, ink_width: ink_width + 120)
    for character in HANZI:
        left, _, right, _ = metrics[character]
        assert (left, right) == (60, 60)
    assert metrics["日"][3] < metrics["永"][3] - 150


def test_a_few_irregular_advances_do_not_make_a_font_proportional(build_spaced_font):
    metrics = build_spaced_font(lambda index, _: 700 if index % 20 == 0 else 1000 + (index % 7 == 0))
    assert {metrics[character][3] for character in HANZI} == {1000}
