import numpy as np

from glyphfill.sources.library import bundled
from glyphfill.styles.postprocessing import count_blobs, inspect_glyph


def render_coverage(character):
    return bundled("hei").draw(character).coverage


def test_valid_glyph_is_unchanged():
    result = inspect_glyph(render_coverage("湖"), render_coverage("湖"), 255, 1)
    assert result.confidence == 1
    assert np.array_equal(result.coverage, render_coverage("湖"))


def test_blank_glyph_is_damaged_despite_full_agreement():
    assert inspect_glyph(render_coverage("永"), render_coverage("永") // 3, 255, 1).is_damaged


def test_low_coverage_gap_is_closed_and_speckle_is_removed():
    coverage = render_coverage("十").copy()
    coverage[90:93] //= 6
    coverage[5:7, 5:7] = 255
    assert count_blobs(coverage) == 3
    result = inspect_glyph(render_coverage("十"), coverage, 255, 1)
    assert (count_blobs(result.coverage), result.confidence) == (1, 1)


def test_fragmented_glyph_is_damaged_unless_blob_ratio_allows_it():
    coverage = render_coverage("田").copy()
    coverage[::20] = coverage[:, ::20] = 0
    assert inspect_glyph(render_coverage("田"), coverage, 255, 1).is_damaged
    stencil_result = inspect_glyph(render_coverage("田"), coverage, 255, count_blobs(coverage))
    assert stencil_result.confidence == 1
    assert count_blobs(stencil_result.coverage) > 10
