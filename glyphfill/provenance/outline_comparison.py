"""Whether an outline differs from the original only by curve conversion, scaling and rounding.

A conversion preserves most on-curve points. Both outlines are split at the points that they share, and each span of
the original is converted again here. If that reproduces every span to within rounding, nothing else has changed.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from glyphfill.opentype.contours import Contour
from glyphfill.provenance.curve_prediction import (
    IDENTITY,
    VIA_CUBIC,
    Span,
    measure_deviation,
    predict_conversions,
    round_point,
)
from glyphfill.provenance.spans import is_close, is_implied_node, pair_spans

# In ems: two approximations within 0.001 each, and rounding.
_MAX_REFIT_DEVIATION_EMS = 0.003
_MAX_JOINED_SPANS = 6
# Just under 1, so that a record that needs no conversion is preferred to one of the same glyphs in the other format.
_CONVERTED_WEIGHT = 0.995
# The evidence for an unknown converter: inexact spans in total, per glyph, and as a fraction of the curved spans.
_MIN_INEXACT_COUNT, _MIN_INEXACT_PER_GLYPH, _MIN_INEXACT_FRACTION = 12, 2, 0.1


@dataclass(frozen=True, slots=True)
class Comparison:
    # One known conversion reproduces every point.
    is_reproduced: bool = False
    # No on-curve point has moved, and the curves agree to within `_MAX_REFIT_DEVIATION_EMS`.
    is_within_tolerance: bool = False
    # The largest fraction of the curved spans that one method reproduces.
    similarity: float = 0
    curved_count: int = 0
    inexact_count: int = 0
    # Inexact spans whose degree changed, and those whose segment count alone did. Moving a point causes neither.
    converted_count: int = 0
    resegmented_count: int = 0


IDENTICAL = Comparison(is_reproduced=True, is_within_tolerance=True, similarity=1)


@dataclass(frozen=True)
class SpanPair:
    before: Span
    after: Span

    @cached_property
    def methods(self) -> set[str]:
        """The known conversions that turn `before` into `after`."""
        predictions = predict_conversions(self.before, self.after)
        return {method for method, span in predictions if _is_rounding_of(span, self.after)}


def select_unedited_characters(comparisons: Mapping[str, Comparison]) -> set[str]:
    """The characters of one font that were at most converted."""
    is_refitted = _has_unknown_converter(comparisons.values())
    return {c for c, value in comparisons.items() if value.is_reproduced or (is_refitted and value.is_within_tolerance)}


def compare_outlines(original: list[Contour], current: list[Contour], scale: float, units_per_em: int) -> Comparison:
    """`scale` converts the units of `original` to those of `current`, which has `units_per_em`."""
    if scale != 1:
        original = [[tuple(point * scale for point in segment) for segment in contour] for contour in original]
    pairs = pair_spans(original, current)
    if not pairs:
        return Comparison()
    max_deviation = _MAX_REFIT_DEVIATION_EMS * max(units_per_em, 1000, 1000 * scale)
    curved_pairs = [SpanPair(*pair) for pair in pairs if not _is_straight(*pair)]
    if not _share_method(curved_pairs):
        curved_pairs = _join_merged_spans(curved_pairs)
    inexact_pairs = [(pair.before, pair.after) for pair in curved_pairs if not pair.methods]
    is_within_tolerance = _is_rounded_consistently(pairs) and not any(
        _has_moved_node(before, after) or measure_deviation(before, after) > max_deviation
        for before, after in inexact_pairs
    )
    return Comparison(
        is_reproduced=is_within_tolerance and _share_method(curved_pairs),
        is_within_tolerance=is_within_tolerance,
        similarity=_compute_similarity(curved_pairs),
        curved_count=len(curved_pairs),
        inexact_count=len(inexact_pairs),
        converted_count=sum(len(before[0]) != len(after[0]) for before, after in inexact_pairs),
        resegmented_count=sum(len(a[0]) == len(b[0]) and len(a) != len(b) for a, b in inexact_pairs),
    )


def _has_unknown_converter(comparisons: Collection[Comparison]) -> bool:
    """Whether small differences are so widespread in a font that they must come from a converter."""
    within_tolerance = [comparison for comparison in comparisons if comparison.is_within_tolerance]
    curved_count = sum(comparison.curved_count for comparison in within_tolerance)
    inexact_count = sum(comparison.inexact_count for comparison in within_tolerance)
    if inexact_count < max(_MIN_INEXACT_COUNT, _MIN_INEXACT_PER_GLYPH * len(comparisons)):
        return False
    # A round-trip conversion restores most spans exactly, but changes a segment count in most glyphs.
    if sum(comparison.resegmented_count > 0 for comparison in within_tolerance) > len(comparisons) / 2:
        return True
    is_restructured = any(comparison.converted_count or comparison.resegmented_count for comparison in within_tolerance)
    return is_restructured and inexact_count >= _MIN_INEXACT_FRACTION * curved_count


def _share_method(pairs: Sequence[SpanPair]) -> bool:
    return not pairs or bool(set.intersection(*(pair.methods for pair in pairs)))


def _compute_similarity(pairs: Sequence[SpanPair]) -> float:
    counts = Counter(method for pair in pairs for method in pair.methods)
    scores = (count * (1 if method == IDENTITY else _CONVERTED_WEIGHT) for method, count in counts.items())
    return max(scores, default=0) / len(pairs) if pairs else 1


def _join_merged_spans(pairs: Sequence[SpanPair]) -> list[SpanPair]:
    """Join the runs of spans that were converted via one cubic. Their shared implied points coincide only by chance."""
    # For each prefix of `pairs`: the fewest spans that `VIA_CUBIC` leaves unexplained, and that partition.
    partitions: list[tuple[int, list[SpanPair]]] = [(0, [])]
    for end, pair in enumerate(pairs, 1):
        cost, partition = partitions[-1]
        best = (cost + (VIA_CUBIC not in pair.methods), [*partition, pair])
        joined = pair
        for start in reversed(range(max(end - _MAX_JOINED_SPANS, 0), end - 1)):
            previous = pairs[start]
            if len(pair.after[0]) != 3 or not is_implied_node(previous.after[-1], joined.after[0]):
                break
            joined = SpanPair(previous.before + joined.before, previous.after + joined.after)
            if partitions[start][0] < best[0] and VIA_CUBIC in joined.methods:
                best = (partitions[start][0], [*partitions[start][1], joined])
        partitions.append(best)
    return partitions[-1][1]


def _is_rounding_of(expected: Span, actual: Span) -> bool:
    return len(expected) == len(actual) and all(
        len(first) == len(second) and all(map(is_close, first, second, strict=True))
        for first, second in zip(expected, actual, strict=True)
    )


def _is_straight(span: Span, replacement: Span) -> bool:
    """Whether `replacement` is a single line, and `span` lies on that line."""
    if len(replacement) > 1 or len(replacement[0]) > 2:
        return False
    start, chord = span[0][0], span[-1][-1] - span[0][0]
    return all(abs(((point - start) * chord.conjugate()).imag) < 1e-6 for segment in span for point in segment)


def _is_rounded_consistently(pairs: Sequence[tuple[Span, Span]]) -> bool:
    """A point that was rounded up from a half unit and then moved down by one is still within rounding error."""
    nodes = [(before[0][0], after[0][0]) for before, after in pairs if len(after[0]) == 4]
    ties = [(a, b) for p, q in nodes for a, b in ((p.real, q.real), (p.imag, q.imag)) if a % 1 == 0.5 and a != b]
    return (
        all(rounded == round_point(value).real for value, rounded in ties)
        or all(rounded == round(value) for value, rounded in ties)
        or all(rounded == value + math.copysign(0.5, value) for value, rounded in ties)
    )


def _has_moved_node(before: Span, after: Span) -> bool:
    """Whether an explicit on-curve point replaces another. A converter adds or removes them, but moves none."""
    return len(before) > 1 and not all(is_implied_node(*segments) for segments in pairwise(after))
