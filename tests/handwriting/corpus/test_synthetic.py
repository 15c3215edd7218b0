import numpy as np
import pytest

from glyphfill.errors import InputError
from glyphfill.raster.canvas import compute_ink_boxes
from glyphfill_handwriting.corpus import open_file
from glyphfill_handwriting.corpus.glyph_set import load_corpus_glyph_set
from glyphfill_handwriting.corpus.synthetic import create_synthetic_corpus
from glyphfill_handwriting.recognisers.features import extract_gradient_features
from glyphfill_handwriting.recognisers.normalisation import normalise_glyphs
from tests.handwriting.corpus.corpus_fixtures import SMALL_CHARSET, build_gnt_record
from tests.resources import require_system_font


def assert_same_shapes(samples, handwriting):
    assert sorted(samples.characters) == sorted(handwriting.characters)
    actual_features, expected_features = (
        extract_gradient_features(normalise_glyphs(glyph_source.glyphs)) for glyph_source in (samples, handwriting)
    )
    assert (
        "".join(handwriting.characters[index] for index in (actual_features @ expected_features.T).argmax(1))
        == samples.characters
    )
    assert np.median((actual_features @ expected_features.T).max(1)) > 0.97


def test_hcl_file_loads_as_handwritten_glyph_set(synthetic_corpus_directory):
    glyph_set = load_corpus_glyph_set(synthetic_corpus_directory / "xx001.hcl")
    assert (glyph_set.name, glyph_set.samples.is_handwritten) == ("xx001", True)
    assert_same_shapes(glyph_set.samples, open_file(synthetic_corpus_directory / "xx001.hcl").handwriting())


def test_gnt_contrast_and_size_are_normalised(synthetic_corpus_directory, tmp_path):
    handwriting = open_file(synthetic_corpus_directory / "xx001.hcl").handwriting(SMALL_CHARSET[:20])
    scales = np.arange(20) % 2 + 2
    images = [
        255 - np.kron(glyph // 3, np.ones((n, n), np.uint8))
        for glyph, n in zip(handwriting.glyphs, scales, strict=True)
    ]
    unusable_records = build_gnt_record(b"\xff\xff", images[0]) + build_gnt_record("永", np.full((9, 9), 255, np.uint8))
    (tmp_path / "1.gnt").write_bytes(
        b"".join(map(build_gnt_record, handwriting.characters, images, strict=False)) + unusable_records
    )
    glyph_set = load_corpus_glyph_set(tmp_path / "1.gnt")
    assert_same_shapes(glyph_set.samples, handwriting)
    sizes = np.ptp(compute_ink_boxes(glyph_set.samples.glyphs).reshape(-1, 2, 2), axis=1).max(1)
    assert np.median(sizes[1::2]) / np.median(sizes[::2]) < 1.25
    assert len(glyph_set.skipped_items) == 1


def test_synthetic_corpus_is_deterministic_and_marked_synthetic(tmp_path):
    fonts = (
        [require_system_font("truetype/wqy/wqy-microhei.ttc")],
        [require_system_font("truetype/arphic-gkai00mp/gkai00mp.ttf")],
    )
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        create_synthetic_corpus(
            tmp_path / name, *fonts, train_writer_count=2, test_writer_count=1, characters="永和", seed=seed
        )
    a, b, c = ([path.read_bytes() for path in sorted((tmp_path / name).iterdir())] for name in "abc")
    assert a == b
    assert len({*a, *c}) == 6
    assert open_file(tmp_path / "a/xx001.hcl").synthetic
    with pytest.raises(InputError, match="already exists"):
        create_synthetic_corpus(tmp_path / "a", *fonts)
    with pytest.raises(InputError, match="both a training and a test font"):
        create_synthetic_corpus(tmp_path / "d", fonts[0], fonts[0])
