from dataclasses import replace

import cv2
import numpy as np
import pytest
from fontTools.pens.recordingPen import RecordingPen

from glyphfill.charsets import get_gb2312
from glyphfill.raster.canvas import CANVAS_SIZE, EM_SQUARE, to_ink
from glyphfill.sources.library import bundled
from glyphfill.tracing import measure_squareness, trace, trace_all
from glyphfill.tracing.rendering import render_outline
from tests.core.tracing.metrics import compute_iou, is_overlap_free, load_reference_glyphs
from tests.resources import require_system_font

CHARACTERS = "永国我鹰酬家道海港德警口"
FONTS = {
    "kai": "truetype/arphic-gkai00mp/gkai00mp.ttf",
    "hei": "truetype/wqy/wqy-microhei.ttc",
    "song": "truetype/arphic-gbsn00lp/gbsn00lp.ttf",
    "round": "truetype/motoya-l-maruberi/MTLmr3m.ttf",
    "hand": "truetype/seto/setofont.ttf",
}
ROWS, COLUMNS = (np.mgrid[: CANVAS_SIZE * 16, : CANVAS_SIZE * 16].astype(np.float32) + 0.5) / 16


def downsample_mask(mask):
    return cv2.resize(mask * np.uint8(255), (CANVAS_SIZE, CANVAS_SIZE), interpolation=cv2.INTER_AREA)


def create_box_mask(left, top, right, bottom):
    return (left < COLUMNS) & (right > COLUMNS) & (top < ROWS) & (bottom > ROWS)


def blur_coverage(coverage):
    """Blur `coverage` to about the softness of network output."""
    return cv2.GaussianBlur(coverage, (0, 0), 0.55)


def to_canvas_points(outline):
    return (outline.points - (EM_SQUARE.left, EM_SQUARE.top)) * (1, -1) / EM_SQUARE.units_per_pixel


def count_blobs(coverage):
    return cv2.connectedComponents(to_ink(coverage).view(np.uint8))[0] - 1


@pytest.mark.parametrize("name", FONTS)
def test_traced_rasters_match_the_reference_font(name):
    reference = load_reference_glyphs(require_system_font(FONTS[name]), CHARACTERS)
    squareness = measure_squareness(reference.coverage)
    outlines = [trace(glyph, reference.placement, squareness) for glyph in reference.coverage]
    rendered = [render_outline(outline, reference.placement, 512) for outline in outlines]
    assert np.mean(list(map(compute_iou, rendered, reference.high_resolution, strict=True))) > 0.98
    assert sum(len(outline.points) for outline in outlines) <= 1.5 * reference.point_count
    assert all(map(is_overlap_free, outlines))


@pytest.mark.parametrize("source", ["song", "hei", "kai"])
def test_blurred_glyphs_keep_ink_area_and_connectivity(source):
    glyphs = np.stack([bundled(source).draw(character).coverage for character in CHARACTERS])
    squareness, blurred = measure_squareness(glyphs), np.stack([blur_coverage(glyph) for glyph in glyphs])
    outlines = [trace(glyph, EM_SQUARE, squareness) for glyph in blurred]
    rendered = np.stack([render_outline(outline, EM_SQUARE) for outline in outlines])
    assert rendered.sum() / glyphs.sum() == pytest.approx(1, abs=0.02)
    assert sum(map(count_blobs, rendered)) <= sum(map(count_blobs, glyphs))
    assert all(map(is_overlap_free, outlines))


@pytest.mark.parametrize("preprocess", [lambda coverage: coverage, blur_coverage])
@pytest.mark.parametrize("phase", [0, 0.25, 0.5, 0.75])
def test_rectangle_is_traced_as_four_corners(phase, preprocess):
    left, top, right, bottom = 20 + phase, 30.5, 101 - phase, 37 + phase
    outline = trace(preprocess(downsample_mask(create_box_mask(left, top, right, bottom))), EM_SQUARE, 0.9)
    assert outline.on_curve.tolist() == [True] * 4
    corners = [(left, top), (left, bottom), (right, top), (right, bottom)]
    assert np.allclose(sorted(to_canvas_points(outline).tolist()), corners, atol=0.15)


def test_annulus_has_only_curves_and_opposite_contour_directions():
    radius = np.hypot(COLUMNS - 64.3, ROWS - 60)
    coverage = downsample_mask((radius < 40) & (radius > 25))
    outline, pen = trace(coverage, EM_SQUARE, 0.9), RecordingPen()
    outline.draw(pen)
    assert {operator for operator, _ in pen.value} == {"moveTo", "qCurveTo", "closePath"}
    assert len(outline.points) <= 32
    assert is_overlap_free(outline)
    assert compute_iou(render_outline(outline, EM_SQUARE), coverage) > 0.99


def test_round_stroke_ends_are_preserved_at_high_squareness():
    capsule_mask = np.hypot(np.maximum(np.abs(COLUMNS - 64) - 40, 0), ROWS - 60.3) < 3
    outline = trace(blur_coverage(downsample_mask(capsule_mask)), EM_SQUARE, 0.9)
    end_slice = np.s_[220:260, 80:100]
    assert (
        compute_iou(
            render_outline(outline, EM_SQUARE, 512)[end_slice], capsule_mask[2::4, 2::4][end_slice] * np.uint8(255)
        )
        > 0.93
    )


def test_wavy_stem_is_straightened_only_at_high_squareness():
    stem = blur_coverage(
        downsample_mask(
            (np.abs(COLUMNS - 60 - 0.25 * np.sin(ROWS / 6) - ROWS / 300) < 4) & create_box_mask(0, 15, CANVAS_SIZE, 110)
        )
    )
    snapped_outline, unsnapped_outline = trace(stem, EM_SQUARE, 0.9), trace(stem, EM_SQUARE, 0)
    assert [len(set(axis)) for axis in snapped_outline.points.T.tolist()] == [2, 2]
    assert len(set(unsnapped_outline.points[:, 0].tolist())) > 4


def test_stroke_is_collinear_on_both_sides_of_a_crossing():
    arms = create_box_mask(15, 60, 64, 67) | create_box_mask(64, 60.25, 112, 67.25)
    outline = trace(blur_coverage(downsample_mask(arms | create_box_mask(60, 15, 68, 110))), EM_SQUARE, 0.9)
    assert len(outline.points) == 12
    assert len(set(outline.points[:, 1].tolist())) == 4


def test_slanted_bar_is_not_snapped_at_high_squareness():
    bar = blur_coverage(
        downsample_mask((np.abs(ROWS - 60 + COLUMNS * 0.06) < 3) & create_box_mask(20, 0, 100, CANVAS_SIZE))
    )
    assert compute_iou(render_outline(trace(bar, EM_SQUARE, 1), EM_SQUARE), bar) > 0.95


@pytest.mark.parametrize("slope", [0, 0.07, 0.6])
def test_hairline_below_threshold_connects_two_stems(slope):
    hairline = (np.abs(ROWS - 60 - slope * (COLUMNS - 64)) < 0.45) & create_box_mask(30, 0, 98, CANVAS_SIZE)
    coverage = downsample_mask(create_box_mask(24, 20, 32, 108) | create_box_mask(96, 20, 104, 108) | hairline)
    outline = trace(coverage, EM_SQUARE, 0.9)
    assert len(outline.contour_ends) == 1
    assert count_blobs(render_outline(outline, EM_SQUARE)) == 1


def test_speckles_and_pinholes_are_removed_but_small_dot_is_kept():
    coverage = downsample_mask(create_box_mask(20, 20, 60, 60) | create_box_mask(80, 80, 83, 83))
    coverage[100, 30], coverage[40, 40] = 255, 60
    assert len(trace(coverage, EM_SQUARE).contour_ends) == 2


@pytest.mark.parametrize("level", [0, 100])
def test_blank_coverage_gives_empty_outline_with_advance(level):
    outline = trace(np.full((CANVAS_SIZE, CANVAS_SIZE), level, np.uint8), replace(EM_SQUARE, advance=499.6))
    assert (len(outline.points), len(outline.contour_ends), outline.advance) == (0, 0, 500)


def test_contour_is_closed_at_canvas_border():
    outline = trace(np.full((CANVAS_SIZE, CANVAS_SIZE), 255, np.uint8), EM_SQUARE)
    assert np.allclose(
        sorted(to_canvas_points(outline).tolist()),
        [(0, 0), (0, CANVAS_SIZE), (CANVAS_SIZE, 0), (CANVAS_SIZE, CANVAS_SIZE)],
        atol=0.1,
    )


@pytest.mark.parametrize("size", [96, 256, 700])
def test_coverage_of_any_size_spans_the_same_canvas(size):
    source = bundled("song")
    outline = trace(source.rasterizer.render_glyph("永", source.hanzi_placement, size), source.hanzi_placement, 0.9)
    assert (
        compute_iou(
            render_outline(outline, source.hanzi_placement, 512),
            source.rasterizer.render_glyph("永", source.hanzi_placement, 512),
        )
        > 0.96
    )


def test_aliasing_of_bilevel_image_is_smoothed():
    source = bundled("kai")
    antialiased = source.draw("家").coverage
    outline = trace(to_ink(antialiased) * np.uint8(255), source.hanzi_placement)
    assert len(outline.points) < 1.5 * len(trace(antialiased, source.hanzi_placement).points)
    assert compute_iou(render_outline(outline, source.hanzi_placement), antialiased) > 0.93


@pytest.mark.parametrize("seed", range(24))
def test_random_blobs_give_overlap_free_outlines(seed):
    rng = np.random.default_rng(seed)
    field = cv2.GaussianBlur(rng.normal(size=(CANVAS_SIZE, CANVAS_SIZE)), (0, 0), rng.uniform(1.5, 6))
    coverage = (128 + (field / field.std() - rng.uniform(0, 1)) * rng.uniform(200, 900)).clip(0, 255)
    units_per_em = rng.choice([256, 1000, 2048])
    placement = replace(EM_SQUARE, units_per_em=units_per_em, units_per_pixel=units_per_em / 112)
    outline = trace(coverage.astype(np.uint8), placement, rng.uniform())
    assert is_overlap_free(outline)
    assert compute_iou(render_outline(outline, placement), coverage) > 0.88


def test_noise_falls_back_to_overlap_free_polygons():
    noise = np.random.default_rng(0).integers(0, 256, (400, 400), np.uint8)
    outline = trace(noise, EM_SQUARE, 1)
    assert outline.on_curve.all()
    assert is_overlap_free(outline)


def test_squareness_distinguishes_sans_from_brush_script():
    hei_squareness, kai_squareness = (
        measure_squareness(load_reference_glyphs(require_system_font(FONTS[name]), CHARACTERS).coverage)
        for name in ("hei", "kai")
    )
    assert kai_squareness < 0.2 < 0.8 < hei_squareness
    assert measure_squareness(np.zeros((2, CANVAS_SIZE, CANVAS_SIZE), np.uint8)) == 0


@pytest.mark.parametrize("squareness", [0, 0.9])
def test_outline_is_independent_of_its_batch(squareness):
    source, rng = bundled("kai"), np.random.default_rng(0)
    inputs = [
        (
            blur_coverage(
                source.rasterizer.render_glyph(
                    character, source.hanzi_placement, rng.choice([CANVAS_SIZE, CANVAS_SIZE, 200])
                )
            ),
            source.hanzi_placement,
        )
        for character in get_gb2312()[::200]
    ]
    inputs[3] = np.zeros((CANVAS_SIZE, CANVAS_SIZE), np.uint8), EM_SQUARE
    inputs[7] = rng.integers(256, size=(CANVAS_SIZE, CANVAS_SIZE), dtype=np.uint8), EM_SQUARE
    inputs[9] = inputs[9][0], replace(EM_SQUARE, units_per_pixel=18.3, advance=2048)
    for batched_outline, tracing_input in zip(trace_all(inputs, squareness), inputs, strict=True):
        single_outline = trace(*tracing_input, squareness)
        assert batched_outline.advance == single_outline.advance
        for field in ("points", "on_curve", "contour_ends"):
            assert np.array_equal(getattr(batched_outline, field), getattr(single_outline, field))
