"""Recognition error rates of generated handwriting and of the writer's own samples."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from glyphfill.errors import InputError
from glyphfill_handwriting.corpus.formats import is_corpus_file, open_file
from glyphfill_handwriting.corpus.tables import Table
from glyphfill_handwriting.corpus.writer_file import Handwriting
from glyphfill_handwriting.recognisers.evaluation import count_errors
from glyphfill_handwriting.recognisers.model import METHODS, Recognisers
from glyphfill_handwriting.recognisers.reports import compute_wilson_interval, get_data_label


class Score(NamedTuple):
    """Rates are percentages, with a 95% interval."""

    # What the recognisers were trained on.
    data: str
    recogniser: str
    handwriting: str
    samples: int
    # The number of requested characters without a glyph. They count as errors.
    missing: int
    errors: int
    error_percent: float
    low: float
    high: float


def find_common_characters(recognisers: Recognisers, *character_sets: str) -> str:
    """Return the recognisers' characters that are in all `character_sets`, so that scores are comparable."""
    common = set(recognisers.characters).intersection(*character_sets)
    if not common:
        raise InputError("The recognisers were trained on none of these characters. Retrain them, or score others.")
    return "".join(sorted(common))


def compute_scores(
    recognisers: Recognisers, handwriting_by_name: Mapping[str, Handwriting], characters: str
) -> list[Score]:
    """Score each of `handwriting_by_name` with every recogniser, on `characters` from `find_common_characters`."""
    requested, scores = set(characters), []
    data_label = get_data_label(recognisers.synthetic)
    for name, handwriting in handwriting_by_name.items():
        indices = [index for index, character in enumerate(handwriting.characters) if character in requested]
        counts = count_errors(
            recognisers, "".join(handwriting.characters[index] for index in indices), handwriting.glyphs[indices]
        )
        missing_count = len(requested.difference(handwriting.characters))
        sample_count = counts.sample_count + missing_count
        for method in METHODS:
            error_count = counts.get_error_count(method) + missing_count
            error_rate = error_count / sample_count
            rates = (round(100 * rate, 3) for rate in (error_rate, *compute_wilson_interval(error_rate, sample_count)))
            scores.append(Score(data_label, method, name, sample_count, missing_count, error_count, *rates))
    return sorted(scores, key=lambda row: METHODS.index(row.recogniser))


def build_score_table(
    recognisers: Recognisers, handwriting_by_name: Mapping[str, Handwriting], characters: str
) -> Table:
    return Table(Score._fields, compute_scores(recognisers, handwriting_by_name, characters))


def is_training_file(recognisers: Recognisers, path: Path) -> bool:
    return is_corpus_file(path) and open_file(path).digest in recognisers.training_digests
