import cv2
import numpy as np
import pytest
from PIL import Image

from glyphfill.raster.canvas import CANVAS_SIZE, EM_SQUARE, to_ink
from glyphfill.raster.thin_strokes import widen_thin_strokes
from glyphfill.samples import create_glyph_set_from_images, open_input
from glyphfill.sources.library import bundled
from glyphfill.tracing import trace
from glyphfill.tracing.rendering import render_outline
from glyphfill.tracing.verification import measure_outline_error, trace_images
from tests.core.tracing.metrics import is_overlap_free

# 大 and a separate horizontal stroke, in fractions of the image.
STROKES = [
    [(0.1, 0.3), (0.9, 0.3)],
    [(0.5, 0.05), (0.5, 0.4), (0.4, 0.6), (0.1, 0.8)],
    [(0.5, 0.4), (0.9, 0.8)],
    [(0.3, 0.92), (0.7, 0.92)],
]


def draw_one_pixel_strokes(size, line_type):
    coverage = np.zeros((size, size), np.uint8)
    return cv2.polylines(coverage, [np.int32(np.array(stroke) * size) for stroke in STROKES], False, 255, 1, line_type)


def render_glyph(character, size=CANVAS_SIZE, source="hei"):
    return bundled(source).rasterizer.render_glyph(character, EM_SQUARE, size)


@pytest.mark.parametrize("line_type", [cv2.LINE_8, cv2.LINE_AA])
@pytest.mark.parametrize("size", [16, 48, 128, 300, 500, 1200])
def test_one_pixel_strokes_are_preserved_in_outline_and_sample(tmp_path, size, line_type):
    Image.fromarray(~draw_one_pixel_strokes(size, line_type)).save(tmp_path / "太.png")
    image = open_input(tmp_path).origin.images["太"]
    coverage, placement = image.render_at_native_size()
    (traced,) = trace_images([(coverage, placement)], 0.9)
    assert traced.matches_image
    assert is_overlap_free(traced.outline)
    assert len(traced.outline.contour_ends) == 2
    assert render_outline(traced.outline, placement, 1024).mean() == pytest.approx(coverage.mean(), rel=0.25)
    # The total length of the strokes is 2.6 em.
    assert to_ink(image.render_glyph(EM_SQUARE)).sum() > 2 * CANVAS_SIZE


def test_one_pixel_stroke_beside_large_blob_is_not_removed_as_speckle(tmp_path):
    coverage = np.zeros((1000, 1000), np.uint8)
    coverage[100:600, 100:900] = coverage[800, 300:700] = 255
    Image.fromarray(~coverage).save(tmp_path / "二.png")
    assert len(trace(*open_input(tmp_path).origin.images["二"].render_at_native_size()).contour_ends) == 2


def test_one_pixel_gaps_stay_open():
    coverage = np.zeros((40, 40), np.uint8)
    cv2.fillPoly(coverage, [np.int32([(5, 5), (30, 5), (36, 35), (11, 35)])], 255)
    coverage[[12, 20, 28]] = 0
    assert len(trace(coverage, EM_SQUARE).contour_ends) == 4


@pytest.mark.parametrize("source", ["song", "hei", "kai"])
@pytest.mark.parametrize("size", [32, 128, 700])
def test_ordinary_images_match_their_outlines(source, size):
    glyph_set = create_glyph_set_from_images("glyphs", {c: render_glyph(c, size, source) for c in "永鹰酬，i"})
    assert all(
        traced.matches_image
        for traced in trace_images(image.render_at_native_size() for image in glyph_set.origin.images.values())
    )


@pytest.mark.parametrize("size", [24, 128, 500])
def test_missing_and_added_dots_are_mismatches(size):
    without_dot = render_glyph("大", size)
    with_dot = cv2.circle(without_dot.copy(), (size * 3 // 4, size // 7), size // 16, 255, cv2.FILLED)
    assert measure_outline_error(trace(with_dot, EM_SQUARE), with_dot, EM_SQUARE) <= 1
    assert measure_outline_error(trace(without_dot, EM_SQUARE), with_dot, EM_SQUARE) > 1
    assert measure_outline_error(trace(with_dot, EM_SQUARE), without_dot, EM_SQUARE) > 1


def test_filled_gap_is_mismatch():
    solid = np.zeros((CANVAS_SIZE, CANVAS_SIZE), np.uint8)
    solid[20:100, 20:100] = 255
    with_gap = solid.copy()
    with_gap[60, 30:90] = 0
    assert measure_outline_error(trace(solid, EM_SQUARE), with_gap, EM_SQUARE) > 1


def test_light_stroke_is_traced_on_second_attempt():
    coverage = render_glyph("二", 256)
    coverage[:128] = coverage[:128] * 0.45
    (traced,) = trace_images([(coverage, EM_SQUARE)])
    assert len(trace(coverage, EM_SQUARE).contour_ends) == 1
    assert len(traced.outline.contour_ends) == 2
    assert traced.matches_image


def test_faint_texture_is_not_amplified():
    coverage = render_glyph("二", 100)
    coverage[45:60:3, 20:80:3] = 110
    (traced,) = trace_images([(coverage, EM_SQUARE)])
    assert len(traced.outline.contour_ends) == 2
    assert traced.matches_image


@pytest.mark.parametrize("sigma", [3, 6, 9])
def test_blurred_image_keeps_its_weight(sigma):
    blurred = cv2.GaussianBlur(render_glyph("大", 384), (0, 0), sigma)
    (traced,) = trace_images([(blurred, EM_SQUARE)])
    assert traced.matches_image
    assert render_outline(traced.outline, EM_SQUARE, 384).mean() / 255 == pytest.approx(
        to_ink(blurred).mean(), rel=0.03
    )


@pytest.mark.parametrize("size", [24, 48])
def test_subpixel_strokes_beside_solid_ink_are_traced(tmp_path, size):
    coverage = np.zeros((size, size), np.uint8)
    coverage[2:-2, 3:6] = coverage[2:-2, -6:-3] = 255
    coverage[size // 2 : size // 2 + 2, 6:-6] = 75
    Image.fromarray(~coverage).save(tmp_path / "H.png")
    (traced,) = trace_images([open_input(tmp_path).origin.images["H"].render_at_native_size()])
    assert len(traced.outline.contour_ends) == 1
    assert traced.matches_image


@pytest.mark.parametrize(("size", "sigma"), [(400, 4), (900, 6), (900, 15)])
def test_soft_edges_are_not_widened_as_thin_strokes(size, sigma):
    blurred = cv2.GaussianBlur(render_glyph("大", size), (0, 0), sigma)
    assert np.array_equal(widen_thin_strokes(blurred, 3), blurred)


def test_untraceable_image_is_flagged():
    coverage = render_glyph("一", 512)
    coverage[300:500:4, 20:500:4] = 255
    (traced,) = trace_images([(coverage, EM_SQUARE)])
    assert not traced.matches_image
