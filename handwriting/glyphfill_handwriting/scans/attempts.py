"""Selection among a character's captures: the latest attempt at writing it, in its sharpest photo."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import KDTree

from glyphfill_handwriting.scans.illumination import PIXELS_PER_MM
from glyphfill_handwriting.sheets.page_code import PageCode

if TYPE_CHECKING:
    from glyphfill_handwriting.scans.pipeline import CellCapture

# Two captures show the same ink if this fraction of one's centre line lies within the distance of the other's.
_MIN_MATCHING_FRACTION = 0.9
_MAX_MATCHING_DISTANCE_MM = 0.4
# Bounds the comparisons per capture.
_MAX_COMPARED_ATTEMPTS = 8


@dataclass(frozen=True)
class ClassifiedCapture:
    capture: CellCapture
    # None if the cell is accepted.
    rejection_reason: str | None


@dataclass(frozen=True)
class Selection:
    """The best capture of each attempt at one character, from the latest attempt to the earliest."""

    attempts: list[ClassifiedCapture]
    selected_index: int

    @property
    def selected(self) -> ClassifiedCapture:
        return self.attempts[self.selected_index]

    def describe_alternatives(self) -> str | None:
        """Return a message if a later attempt was rejected, or if an earlier one was accepted too."""
        character, location = self.selected.capture.character, self.selected.capture.location
        if self.selected_index:
            latest = self.attempts[0]
            return (
                f"{character} was written again, but that looks like {latest.rejection_reason}: "
                f"{latest.capture.location}. Using {location}, unless you add --keep {character}."
            )
        if earlier := next((attempt for attempt in self.attempts[1:] if not attempt.rejection_reason), None):
            return (
                f"{character} was written {len(self.attempts)} times. Using {location}, not {earlier.capture.location}."
            )
        return None


def select_captures(
    captures: Iterable[ClassifiedCapture], codes: Iterable[PageCode], keep: str
) -> dict[str, Selection]:
    """Select each character's latest accepted attempt, or its latest attempt if none is accepted or it is in `keep`."""
    superset_counts = _count_supersets(codes)
    captures_by_character: defaultdict[str, list[ClassifiedCapture]] = defaultdict(list)
    for classified in captures:
        captures_by_character[classified.capture.character].append(classified)
    selections = {}
    for character, candidates in captures_by_character.items():
        attempts = _rank_attempts(candidates, superset_counts)
        accepted_indices = (index for index, attempt in enumerate(attempts) if not attempt.rejection_reason)
        selections[character] = Selection(attempts, 0 if character in keep else next(accepted_indices, 0))
    return selections


def _count_supersets(codes: Iterable[PageCode]) -> dict[int, int]:
    """Return for each sheet how many others have all of its characters and more: it was printed to correct those."""
    sheets: defaultdict[int, set[str]] = defaultdict(set)
    for code in codes:
        sheets[code.sheet_checksum].update(code.characters)
    return {sheet: sum(characters < other for other in sheets.values()) for sheet, characters in sheets.items()}


def _rank_attempts(captures: list[ClassifiedCapture], superset_counts: Mapping[int, int]) -> list[ClassifiedCapture]:
    """Group one character's `captures` by attempt, and return the best of each group, latest attempt first."""
    groups: list[list[ClassifiedCapture]] = []
    # The sort is stable, so input order resolves equal timestamps. An attempt dates from its first photo.
    for classified in sorted(
        captures, key=lambda c: (superset_counts[c.capture.code.sheet_checksum], c.capture.timestamp)
    ):
        for group in groups[-_MAX_COMPARED_ATTEMPTS:]:
            if _is_same_ink(group[0].capture, classified.capture):
                group.append(classified)
                break
        else:
            groups.append([classified])
    return [min(group, key=lambda c: (bool(c.rejection_reason), c.capture.blur_mm)) for group in reversed(groups)]


def _is_same_ink(first: CellCapture, second: CellCapture) -> bool:
    """Whether the sharper capture has the other's strokes. The converse need not hold: blur erases thin strokes."""
    if first.code != second.code:
        return False
    sharper, blurrier = sorted((first, second), key=lambda capture: capture.blur_mm)
    distances, _ = KDTree(sharper.skeleton.points + sharper.ink_origin).query(
        blurrier.skeleton.points + blurrier.ink_origin
    )
    return bool(np.mean(distances <= _MAX_MATCHING_DISTANCE_MM * PIXELS_PER_MM) >= _MIN_MATCHING_FRACTION)
