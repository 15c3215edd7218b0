"""Outlines of network output, which is softer and noisier than a font's rasters, compared with stored scores."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
import pytest

from glyphfill.charsets import get_gb2312
from glyphfill.client.glyphs import Glyph, Status
from glyphfill.raster.canvas import EM_SQUARE, to_ink
from glyphfill.raster.morphology import label_blobs
from glyphfill.styles.repository import Repository
from glyphfill.styles.vectorization import VectorizationParameters, vectorize_glyphs
from glyphfill.tracing.rendering import render_outline
from glyphfill_service.local import LocalGlyphs
from tests.core.tracing.metrics import compute_iou, is_overlap_free
from tests.resources import ROOT

SHIPPED_REPOSITORY = ROOT / "model_repository"
# At canvas size, thresholding would hide a subpixel displacement of the edges.
COMPARISON_SIZE = 512
MEAN_IOU_TOLERANCE, MIN_IOU_TOLERANCE = 0.0005, 0.002
# A fraction of the stored count.
POINT_COUNT_TOLERANCE = 0.04
# In pixels. The tracer may remove a smaller blob or hole as a speckle.
MIN_BLOB_AREA = 4


@dataclass(frozen=True)
class Case:
    """The input of `vectorize_glyphs`, and its stored scores. Counts are totals over all glyphs."""

    load_input: Callable
    mean_iou: float
    min_iou: float
    point_count: int
    contour_count: int
    contour_count_tolerance: int = 0


def generate_shipped_glyphs():
    with LocalGlyphs(SHIPPED_REPOSITORY, workers=1) as generator:
        parameters = VectorizationParameters.from_metadata(generator.describe("demo"))
        return parameters, list(generator.stream("demo", get_gb2312()[::100]))


def load_released_glyphs(squareness):
    with np.load(ROOT / "tests/released/data/demo-glyphs.npz") as archive:
        glyphs = [Glyph(chr(int(key, 16)), Status.OK, archive[key], EM_SQUARE, 1) for key in archive]
    return VectorizationParameters(squareness), glyphs


CASES = {
    # The int8 graph's output depends on the CPU. The tolerance covers the float graph, which gives 280 contours.
    "shipped": Case(generate_shipped_glyphs, 0.9896, 0.9874, 11_744, 269, contour_count_tolerance=13),
    # Stored bitmaps, with their style's squareness, and with one that enables axis alignment.
    "released": Case(partial(load_released_glyphs, 0.185), 0.9897, 0.9878, 1280, 34),
    "released-square": Case(partial(load_released_glyphs, 0.9), 0.9885, 0.9867, 1166, 34),
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return CASES[request.param]


@pytest.fixture(scope="module")
def vectorization_input(case):
    return case.load_input()


@pytest.fixture(scope="module")
def outlines(vectorization_input):
    return list(vectorize_glyphs(*vectorization_input))


def measure_iou(glyph, outline):
    upscaled = cv2.resize(glyph.coverage, (COMPARISON_SIZE, COMPARISON_SIZE), interpolation=cv2.INTER_CUBIC)
    return compute_iou(render_outline(outline, glyph.placement, COMPARISON_SIZE), upscaled)


def test_iou_with_bitmaps_reaches_stored_scores(case, vectorization_input, outlines):
    _, glyphs = vectorization_input
    ious = list(map(measure_iou, glyphs, outlines, strict=True))
    mean_iou, min_iou = np.mean(ious), min(ious)
    assert mean_iou >= case.mean_iou - MEAN_IOU_TOLERANCE
    assert min_iou >= case.min_iou - MIN_IOU_TOLERANCE


def test_point_count_matches_stored_score(case, outlines):
    point_count = sum(len(outline.points) for outline in outlines)
    assert point_count == pytest.approx(case.point_count, rel=POINT_COUNT_TOLERANCE)


def test_contour_count_matches_stored_score(case, outlines):
    contour_count = sum(len(outline.contour_ends) for outline in outlines)
    assert contour_count == pytest.approx(case.contour_count, abs=case.contour_count_tolerance)


def test_no_blob_or_hole_is_lost(vectorization_input, outlines):
    _, glyphs = vectorization_input
    for glyph, outline in zip(glyphs, outlines, strict=True):
        ink, traced_ink = to_ink(glyph.coverage), to_ink(render_outline(outline, glyph.placement))
        for mask, traced_mask in ((ink, traced_ink), (~ink, ~traced_ink)):
            labels, areas, _ = label_blobs(mask)
            assert np.isin(np.flatnonzero(areas >= MIN_BLOB_AREA), labels[traced_mask]).all(), glyph.character


def test_outlines_are_overlap_free(vectorization_input, outlines):
    _, glyphs = vectorization_input
    assert not [glyph.character for glyph, o in zip(glyphs, outlines, strict=True) if not is_overlap_free(o)]


def test_manifest_and_style_info_give_equal_picklable_parameters():
    manifest = Repository(SHIPPED_REPOSITORY).open_style("demo").manifest
    with LocalGlyphs(SHIPPED_REPOSITORY, workers=1) as generator:
        parameters = pickle.loads(pickle.dumps(VectorizationParameters.from_metadata(generator.describe("demo"))))
    assert parameters == VectorizationParameters.from_metadata(manifest)
    assert parameters.squareness == manifest.squareness
