import numpy as np
import pytest

from glyphfill.raster.canvas import compute_ink_boxes
from glyphfill.samples import open_input
from glyphfill_handwriting.scans.glyph_set import create_scan_glyph_set
from glyphfill_handwriting.scans.normalisation import SIDE, normalise_samples
from glyphfill_handwriting.scans.pipeline import Scan
from glyphfill_handwriting.scans.sample_export import write_samples
from glyphfill_handwriting.scans.skeleton import Skeleton
from tests.handwriting.scans.scan_fixtures import CHARACTERS


@pytest.fixture
def scan(writer):
    characters = CHARACTERS + "g，"
    samples = normalise_samples({c: Skeleton.from_ink(writer.write_character(c) > 0.5) for c in characters})
    return Scan(characters, samples, {}, "", "", [], [], [], [])


def get_extents(glyph_set):
    return {character: image.extent for character, image in glyph_set.origin.images.items()}


def test_glyph_set_preserves_normalised_positions(scan):
    extents = get_extents(create_scan_glyph_set(scan))
    for character in CHARACTERS + "，":
        left, top, right, bottom = compute_ink_boxes(scan.samples[character][None])[0] * 1000 / SIDE
        extent = extents[character]
        assert (extent.left, extent.top, extent.right, extent.bottom) == pytest.approx(
            (left, 880 - top, right, 880 - bottom)
        )


def test_latin_letter_gets_proportional_advance_and_descender(scan):
    extent = get_extents(create_scan_glyph_set(scan))["g"]
    assert extent.advance < 800
    assert extent.bottom < -120


def test_sample_directory_equals_its_scan(scan, tmp_path):
    write_samples(scan, tmp_path / "samples")
    actual, expected = open_input([tmp_path / "samples"]), create_scan_glyph_set(scan)
    assert get_extents(actual) == get_extents(expected)
    assert np.array_equal(actual.samples.glyphs, expected.samples.glyphs)
