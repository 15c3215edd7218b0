import numpy as np
import pytest

from glyphfill.raster.canvas import to_ink
from glyphfill_handwriting.references import render_reference
from glyphfill_handwriting.scans.normalisation import normalise_samples
from glyphfill_handwriting.scans.rejection import find_rejection_reasons
from glyphfill_handwriting.scans.skeleton import Skeleton, count_blobs
from tests.handwriting.scans import real_pages


@pytest.fixture(scope="module", params=["flatbed", "phone"])
def skeletons(request):
    return {
        character: Skeleton.from_ink(cell_ink.mask)
        for character, cell_ink in real_pages.extract_cells(request.param).items()
    }


def test_samples_have_no_extra_blobs(skeletons):
    blob_counts = {character: count_blobs(to_ink(sample)) for character, sample in normalise_samples(skeletons).items()}
    assert [blob_counts[character] for character in "一人了大工中"] == [1] * 6
    extra_blob_counts = [
        max(0, count - count_blobs(to_ink(render_reference(character)))) for character, count in blob_counts.items()
    ]
    assert np.mean(extra_blob_counts) < 0.3


def test_only_the_wrong_character_is_rejected(skeletons):
    reasons = dict(zip(skeletons, find_rejection_reasons(list(skeletons.items())), strict=True))
    assert {character: reason for character, reason in reasons.items() if reason} == {"不": "another character"}
