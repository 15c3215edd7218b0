"""Detecting how each glyph has changed since its record was written."""

from collections.abc import Collection
from enum import Enum, auto
from functools import partial

import numpy as np
from numpy.typing import NDArray

from glyphfill.opentype.contours import read_contours
from glyphfill.provenance import format1
from glyphfill.provenance.fingerprints import Fingerprinter, compute_shape_distances
from glyphfill.provenance.outline_comparison import IDENTICAL, Comparison, compare_outlines, select_unedited_characters
from glyphfill.provenance.record import Entries, GlyphStatus, Record
from glyphfill.provenance.store import RecordStore

# The shape distance from which a glyph counts as redrawn, at 1,000 units per em.
_REDRAWN_DISTANCE = 3.5
# As a multiple of `_REDRAWN_DISTANCE`, which converting a dense glyph may exceed. Outlines are compared below it.
_MAX_VERIFIED_DISTANCE = 2


class GlyphChange(Enum):
    # The glyph is generated, and at most its curves were converted.
    NONE = auto()
    # The glyph still resembles a generated one, but was edited or cannot be verified.
    MINOR = auto()
    ADVANCE = auto()
    REDRAWN = auto()


def detect_changes(
    record: Record, fingerprinter: Fingerprinter, characters: Collection[str], store: RecordStore
) -> dict[str, GlyphChange]:
    """The change to each of `characters` that `record` lists."""
    entries = select_entries(record, characters)
    distances = measure_distances(entries, fingerprinter)
    is_candidate = (entries["status"] == GlyphStatus.GENERATED) & (distances < _MAX_VERIFIED_DISTANCE)
    unedited = select_unedited_characters(compare_glyphs(record, entries[is_candidate], fingerprinter, store))
    is_different = (entries["status"] == GlyphStatus.REDRAWN) | (distances >= 1)
    has_new_advance = _detect_advance_changes(record, entries, fingerprinter)
    changes = {}
    for index, character in enumerate(_get_characters(entries)):
        if is_different[index] and character not in unedited:
            changes[character] = GlyphChange.REDRAWN
        elif has_new_advance[index]:
            changes[character] = GlyphChange.ADVANCE
        else:
            changes[character] = GlyphChange.NONE if character in unedited else GlyphChange.MINOR
    return changes


def select_entries(record: Record, characters: Collection[str]) -> Entries:
    return record.entries[np.isin(record.entries["code"], np.fromiter(map(ord, characters), np.uint32))]


def measure_distances(entries: Entries, fingerprinter: Fingerprinter) -> NDArray[np.float64]:
    """Each glyph's distance from its recorded shape, as a multiple of `_REDRAWN_DISTANCE`."""
    distances = compute_shape_distances(entries["shape"], fingerprinter.compute_shapes(_get_characters(entries)))
    return distances / (_REDRAWN_DISTANCE * max(1000 / fingerprinter.units_per_em, 1))


def compare_glyphs(
    record: Record, entries: Entries, fingerprinter: Fingerprinter, store: RecordStore
) -> dict[str, Comparison]:
    """Compare the outlines of `entries` by their hashes, and where those differ, with the recorded outlines."""
    font, units_per_em = fingerprinter.font, fingerprinter.units_per_em
    hash_outline = partial(format1.hash_outline, font) if record.format_version == 1 else fingerprinter.hash_outline
    hashes = zip(_get_characters(entries), entries["outline_hash"].tolist(), strict=True)
    comparisons = {c: IDENTICAL if hash_outline(c) == expected_hash else Comparison() for c, expected_hash in hashes}
    changed = [character for character, comparison in comparisons.items() if comparison is not IDENTICAL]
    if changed and (original_font := store.find_outlines(record)):
        scale = units_per_em / record.properties["units_per_em"]
        for c in changed:
            comparisons[c] = compare_outlines(
                read_contours(original_font, c), read_contours(font, c), scale, units_per_em
            )
    return comparisons


def _detect_advance_changes(record: Record, entries: Entries, fingerprinter: Fingerprinter) -> NDArray[np.bool_]:
    characters = _get_characters(entries)
    scale = fingerprinter.units_per_em / record.properties["units_per_em"]
    # Format 1 rounded advances to thousandths of an em.
    rounding_error = 0.5 * (max(scale, 1) if record.format_version == 1 else 1)
    advances = np.fromiter(map(fingerprinter.get_advance, characters), float)
    heights = np.fromiter(map(fingerprinter.get_vertical_advance, characters), float)
    recorded_heights = entries["vertical_advance"] * scale
    has_new_height = (heights > 0) & (recorded_heights > 0) & (np.abs(heights - recorded_heights) > rounding_error)
    return np.asarray(has_new_height | (np.abs(advances - entries["advance"] * scale) > rounding_error))


def _get_characters(entries: Entries) -> str:
    return "".join(map(chr, entries["code"].tolist()))
