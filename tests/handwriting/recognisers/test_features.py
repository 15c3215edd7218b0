import cv2
import numpy as np
import pytest

from glyphfill_handwriting.corpus import open_file
from glyphfill_handwriting.recognisers.features import (
    extract_directional_elements,
    extract_gradient_features,
    extract_transformed_elements,
)
from glyphfill_handwriting.recognisers.normalisation import normalise_glyphs


@pytest.fixture
def glyphs(synthetic_corpus_directory):
    return open_file(synthetic_corpus_directory / "hh001.hcl").handwriting().glyphs


def test_features_are_invariant_to_size_position_and_contrast(glyphs):
    transformed = np.stack([np.pad(cv2.resize(glyph // 2, (90, 110)), ((3, 20), (40, 1))) for glyph in glyphs])
    assert (
        extract_gradient_features(normalise_glyphs(glyphs)) * extract_gradient_features(normalise_glyphs(transformed))
    ).sum(1).min() > 0.95


def test_features_are_independent_of_other_glyphs_in_the_batch(glyphs):
    glyphs[[2, 4]] = 255
    for extract_features in (extract_gradient_features, extract_directional_elements):
        np.testing.assert_allclose(
            extract_features(normalise_glyphs(glyphs))[3], extract_features(normalise_glyphs(glyphs[3:4]))[0], atol=5e-3
        )


def test_blank_solid_and_single_pixel_images_give_finite_features():
    degenerate_glyphs = np.zeros((3, 64, 64), np.uint8)
    degenerate_glyphs[1], degenerate_glyphs[2, 0, 0] = 255, 255
    for extract_features in (extract_gradient_features, extract_directional_elements, extract_transformed_elements):
        features = extract_features(normalise_glyphs(degenerate_glyphs))
        assert np.isfinite(features).all()
        assert not features[0].any()
        assert not len(extract_features(normalise_glyphs(degenerate_glyphs[:0])))


@pytest.mark.parametrize(
    ("endpoints", "element_plane", "gradient_planes"),
    [
        ((8, 32, 56, 32), 0, {2, 3}),
        ((32, 8, 32, 56), 1, {0, 1}),
        ((8, 56, 56, 8), 2, {4, 5}),
        ((8, 8, 56, 56), 3, {6, 7}),
    ],
)
def test_line_activates_the_planes_of_its_direction(endpoints, element_plane, gradient_planes):
    line = cv2.line(np.zeros((64, 64), np.uint8), endpoints[:2], endpoints[2:], 255, 4)[None]
    assert (extract_directional_elements(line).reshape(4, -1) ** 2).sum(1)[element_plane] > 0.8
    assert (extract_gradient_features(line).reshape(8, -1) ** 2).sum(1)[list(gradient_planes)].sum() > 0.8


def test_cosine_transformation_compensates_for_a_shifted_centre(glyphs):
    normalised_glyphs = normalise_glyphs(glyphs)
    y, x = np.mgrid[:64, :64].astype(np.float32)
    warped = np.stack(
        [cv2.remap(glyph, x + 3 * np.sin(np.pi * x / 64), y, cv2.INTER_LINEAR) for glyph in normalised_glyphs]
    )
    patterns = extract_transformed_elements(warped)
    np.testing.assert_allclose(patterns[:, 0], extract_directional_elements(warped), atol=1e-5)
    distances = np.linalg.norm(patterns - extract_directional_elements(normalised_glyphs)[:, None], axis=-1)
    assert distances.min(1).mean() < 0.6 * distances[:, 0].mean()
