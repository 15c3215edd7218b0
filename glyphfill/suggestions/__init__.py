"""Suggests sample characters: common ones that cover the most strokes and components."""

import heapq
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path

from glyphfill.charsets import get_gb2312_level_1
from glyphfill.errors import InputError

# From Unicode's Unihan database.
# Columns: character, radical, stroke count, Cangjie code, four-corner code, phonetic class, common-character flag.
FEATURE_TABLE_PATH = Path(__file__).with_name("components.tsv")
# A feature's weight is multiplied by this for each selected character that has it.
_REPEAT_DISCOUNT = 0.25
# The gain of a character that is not flagged as common is divided by this.
_RARE_CHARACTER_PENALTY = 1.3


def suggest_characters(count: int, existing_characters: str = "", allowed_characters: str | None = None) -> str:
    """Return `count` characters to add to `existing_characters`, in descending order of gain.

    Candidates are level 1 of GB 2312, restricted to `allowed_characters` if given.
    """
    allowed = set(get_gb2312_level_1() if allowed_characters is None else allowed_characters) - set(existing_characters)
    candidates = [character for character in get_gb2312_level_1() if character in allowed]
    if not 0 <= count <= len(candidates):
        raise InputError(f"Cannot suggest {count:,} characters: at most {len(candidates):,} common ones are available.")
    features, common_characters = _load_feature_table()
    weights: dict[str, float] = dict(
        Counter(feature for character_features in features.values() for feature in character_features)
    )

    def discount_features(character: str) -> None:
        for feature in features.get(character, ()):
            weights[feature] *= _REPEAT_DISCOUNT

    def compute_priority(character: str) -> tuple[float, str]:
        gain = sum(weights[feature] for feature in features[character])
        return -gain / (1 if character in common_characters else _RARE_CHARACTER_PENALTY), character

    for character in sorted(set(existing_characters)):
        discount_features(character)
    # Lazy greedy selection: gains never increase, so a character that still leads after its update is the best.
    queue, selected = sorted(map(compute_priority, candidates)), ""
    while len(selected) < count:
        priority = compute_priority(heapq.heappop(queue)[1])
        if queue and priority > queue[0]:
            heapq.heappush(queue, priority)
        else:
            selected += priority[1]
            discount_features(priority[1])
    return selected


def coverage(characters: str) -> float:
    """Return the fraction of the feature occurrences in GB 2312 whose feature also occurs in `characters`."""
    features, _ = _load_feature_table()
    present_features = {feature for character in characters for feature in features.get(character, ())}
    occurrences = [feature for character_features in features.values() for feature in character_features]
    return sum(feature in present_features for feature in occurrences) / len(occurrences)


@cache
def _load_feature_table() -> tuple[dict[str, list[str]], set[str]]:
    features, common_characters = {}, set()
    for line in FEATURE_TABLE_PATH.read_text("utf-8").splitlines():
        character, radical, stroke_count, cangjie, corners, phonetic, common_flag = line.split("\t")
        features[character] = sorted(
            {
                f"radical {radical}",
                # Sparse and dense characters are laid out and weighted differently.
                f"strokes {stroke_count}",
                *(f"shapes {a}{b}" for a, b in pairwise(f"^{cangjie}$" if cangjie else "")),
                *(f"corner {index} {stroke}" for index, stroke in enumerate(corners)),
                *([f"phonetic {phonetic}"] if phonetic else []),
            }
        )
        if common_flag:
            common_characters.add(character)
    return features, common_characters
