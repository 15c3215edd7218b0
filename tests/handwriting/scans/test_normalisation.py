import cv2
import numpy as np
import pytest

from glyphfill.charsets import get_gb2312_level_1
from glyphfill.raster.canvas import compute_ink_boxes, to_ink
from glyphfill_handwriting.references import render_reference
from glyphfill_handwriting.scans.normalisation import SIDE, normalise_samples
from glyphfill_handwriting.scans.rejection import find_rejection_reasons
from glyphfill_handwriting.scans.skeleton import Skeleton, measure_line_width

CHARACTERS = "口国" + get_gb2312_level_1()[::200]


def create_skeleton(character, size=160, matrix=((1, 0), (0, 1)), dilation=1):
    ink = cv2.warpAffine(
        render_reference(character, size), np.column_stack([matrix, (80, 20)]).astype(float), (400, 400)
    )
    return Skeleton.from_ink(to_ink(cv2.dilate(ink, np.ones((dilation, dilation), np.uint8))))


def stack_normalised_samples(skeletons):
    return np.stack(list(normalise_samples(skeletons).values()))


def measure_box_sizes(samples):
    boxes = compute_ink_boxes(samples)
    return boxes[:, 2:] - boxes[:, :2]


def test_size_and_line_width_are_normalised():
    rng = np.random.default_rng(0)
    uniform_samples = stack_normalised_samples({c: create_skeleton(c) for c in CHARACTERS})
    varied_samples = stack_normalised_samples(
        {c: create_skeleton(c, int(rng.integers(120, 210)), dilation=rng.integers(1, 4)) for c in CHARACTERS}
    )
    assert np.abs(compute_ink_boxes(varied_samples) - compute_ink_boxes(uniform_samples)).max() < 0.07 * SIDE
    widths = [measure_line_width(ink) for ink in to_ink(varied_samples)]
    assert max(widths) < 1.2 * min(widths)


def test_small_characters_stay_small_even_if_written_large():
    small_size, large_size = measure_box_sizes(
        stack_normalised_samples({c: create_skeleton(c, 200 if c == "口" else 160) for c in CHARACTERS})
    )[:2]
    assert small_size[1] < 0.8 * large_size[1]


def test_proportions_and_slant_are_kept():
    skeletons = {c: create_skeleton(c, matrix=((0.7, -0.2), (0, 1))) for c in CHARACTERS}
    for sample, original in zip(stack_normalised_samples(skeletons), skeletons.values(), strict=True):
        before, after = np.cov(original.points.T), np.cov(np.argwhere(to_ink(sample))[:, ::-1].T)
        assert after / after.trace() == pytest.approx(before / before.trace(), abs=0.05)


def test_non_hanzi_sizes_follow_reference_glyphs():
    samples = stack_normalised_samples(
        {c: create_skeleton(c, size) for c, size in {"H": 100, "E": 200, "x": 250, "。": 300, "国": 160}.items()}
    )
    capital, other_capital, lowercase, full_stop, hanzi = measure_box_sizes(samples)[:, 1]
    assert capital == pytest.approx(other_capital, abs=4)
    assert full_stop < lowercase < 0.8 * capital < hanzi


def test_random_ink_is_classified_and_rendered():
    rng = np.random.default_rng(0)
    for _ in range(60):
        ink = rng.random(rng.choice([1, 2, 3, 8, 60], 2)) < rng.choice([0.05, 0.5, 0.9, 1])
        ink[0, 0] = True
        cell = rng.choice(list("永一a.—")).item(), Skeleton.from_ink(ink)
        assert len(find_rejection_reasons([cell])) == 1
        assert normalise_samples(dict([cell]))[cell[0]].max() == 255
