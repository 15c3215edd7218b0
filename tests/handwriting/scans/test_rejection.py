from collections import Counter

from benchmarks.cell_rejection import classify_sheet
from glyphfill.charsets import LATIN, PUNCTUATION, get_gb2312
from glyphfill_handwriting.scans.rejection import find_rejection_reasons
from glyphfill_handwriting.scans.skeleton import Skeleton


def create_cells(writer, prompts, written_characters):
    return [
        (prompt, Skeleton.from_ink(writer.write_character(c) > 0.5))
        for prompt, c in zip(prompts, written_characters, strict=True)
    ]


def test_defective_cells_are_rejected_and_correct_cells_accepted(writer):
    rejection_counts = Counter(
        cell_type for cell_type, is_rejected in classify_sheet(writer, get_gb2312()[::68]) if is_rejected
    )
    assert [rejection_counts[cell_type] for cell_type in ("correct", "wrong", "blot", "cross", "scribble")] == [
        0,
        2,
        2,
        2,
        2,
    ]


def test_characters_resembling_defects_are_accepted(writer):
    characters = writer.filter_supported_characters("义又父爻凶区文十一二三丰丶" + LATIN + PUNCTUATION)
    reasons = find_rejection_reasons(create_cells(writer, characters, characters))
    assert [character for character, reason in zip(characters, reasons, strict=True) if reason] == []


def test_page_shifted_by_one_cell_is_rejected(writer):
    characters = get_gb2312()[::150]
    reasons = find_rejection_reasons(create_cells(writer, characters[1:], characters[:-1]))
    assert reasons.count(None) < 0.15 * len(reasons)


def test_fragmented_line_is_rejected(writer):
    fragmented_ink = writer.write_character("国") > 0.5
    fragmented_ink[::12] = fragmented_ink[:, ::12] = False
    assert find_rejection_reasons([("国", Skeleton.from_ink(fragmented_ink))]) == ["a line too faint to follow"]
