import random

import pytest

from glyphfill.charsets import get_gb2312_level_1
from glyphfill.errors import InputError
from glyphfill.suggestions import coverage, suggest_characters


@pytest.mark.parametrize("count", [30, 100])
def test_suggestions_cover_more_features_than_random_selections(count):
    random_selections = ("".join(random.Random(seed).sample(get_gb2312_level_1(), count)) for seed in range(20))
    assert coverage(suggest_characters(count)) > max(map(coverage, random_selections))


def test_suggestions_continue_from_existing_characters():
    suggestions = suggest_characters(60)
    assert len(set(suggestions)) == 60
    assert set(suggestions) < set(get_gb2312_level_1())
    assert suggest_characters(20, existing_characters=suggestions[:40] + "A𠂇") == suggestions[40:]


def test_count_above_candidate_count_is_rejected():
    with pytest.raises(InputError, match="at most 3,754"):
        suggest_characters(3755, existing_characters="永")
