"""Classifying the glyphs of an earlier run's output. A glyph of uncertain provenance is kept but not trained on."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from statistics import fmean

from glyphfill.provenance.change_detection import (
    GlyphChange,
    compare_glyphs,
    detect_changes,
    measure_distances,
    select_entries,
)
from glyphfill.provenance.fingerprints import Fingerprinter
from glyphfill.provenance.record import GlyphStatus, Record
from glyphfill.provenance.store import RecordStore

_PROBE_COUNT = 24
# Below this `Comparison.similarity` the converter is unknown, and the similarity does not identify the record.
_MIN_SIMILARITY = 0.9
_MAX_CREDITED_CHARACTERS = 500
_CREDIT_PATTERN = re.compile(r"\s*Completed with Glyphfill(?: from (?P<handwritten>handwritten )?(?P<samples>\S*))?\.")
_MISSING_RECORD_MESSAGE = (
    "Glyphfill completed this font, but its record of the generated glyphs is neither in the font nor on this "
    "computer. Every glyph is kept, and only the earlier samples are trained on. To regenerate the rest, "
    "copy the records from the computer that completed it to {directory}."
)


@dataclass(frozen=True)
class Provenance:
    generated_characters: str = ""
    uncertain_characters: str = ""
    redrawn_characters: str = ""
    is_handwritten: bool = False
    notes: tuple[str, ...] = ()


def add_credit(description: str, sample_characters: str, is_handwritten: bool) -> str:
    """Append a credit with `sample_characters` to `description`. Editors keep it even if they drop the record."""
    sample_clause = (
        f" from {'handwritten ' * is_handwritten}{sample_characters[:_MAX_CREDITED_CHARACTERS]}"
        if sample_characters
        else ""
    )
    return f"{_CREDIT_PATTERN.sub('', description)} Completed with Glyphfill{sample_clause}.".strip()


def classify_provenance(
    fingerprinter: Fingerprinter,
    characters: Collection[str],
    embedded_record: Record | None,
    description: str,
    store: RecordStore,
) -> Provenance:
    """Classify the glyphs of `characters` by `embedded_record`, the records in `store`, or else `description`."""
    credit = _CREDIT_PATTERN.search(description)
    is_handwritten = bool(credit and credit["handwritten"])
    changes = detect_changes(embedded_record, fingerprinter, characters, store) if embedded_record else {}
    undecided = {c for c in characters if changes.get(c, GlyphChange.REDRAWN) is GlyphChange.REDRAWN}
    matching_records = _rank_stored_records(fingerprinter, undecided, bool(credit), store)
    if credit and not embedded_record and not matching_records:
        uncertain = "".join(character for character in characters if character not in (credit["samples"] or ""))
        note = _MISSING_RECORD_MESSAGE.format(directory=store.directory)
        return Provenance(uncertain_characters=uncertain, is_handwritten=is_handwritten, notes=(note,))
    for record in matching_records:
        for character, change in detect_changes(record, fingerprinter, undecided, store).items():
            if not embedded_record and character not in changes:
                changes[character] = change
            elif change is GlyphChange.NONE:
                # The designer copied this glyph from another run's output.
                changes[character] = GlyphChange.MINOR
        undecided = {c for c in undecided if changes.get(c, GlyphChange.REDRAWN) is GlyphChange.REDRAWN}
    generated, uncertain, redrawn = (
        "".join(character for character in characters if changes.get(character) is change)
        for change in (GlyphChange.NONE, GlyphChange.MINOR, GlyphChange.REDRAWN)
    )
    return Provenance(generated, uncertain, redrawn, is_handwritten)


def _rank_stored_records(
    fingerprinter: Fingerprinter, characters: Collection[str], has_credit: bool, store: RecordStore
) -> list[Record]:
    """The stored records that describe `characters`: the best match first, and among equals the newest."""
    scores = {
        record: _score_record(record, fingerprinter, characters, has_credit, store)
        for record in store.iterate_records()
    }
    return sorted(filter(scores.get, scores), key=scores.__getitem__, reverse=True)


def _score_record(
    record: Record, fingerprinter: Fingerprinter, characters: Collection[str], has_credit: bool, store: RecordStore
) -> tuple[float, ...]:
    """A sort key from a subset of the glyphs. It is empty if `record` is of another font.

    Simple shapes such as 一 may match by chance, so a font without `has_credit` must match more, and more closely.
    """
    entries = select_entries(record, characters)
    entries = entries[entries["status"] == GlyphStatus.GENERATED]
    probes = entries[:: len(entries) // _PROBE_COUNT + 1]
    distances = measure_distances(probes, fingerprinter)
    max_distance, min_count = (1, max(len(probes) / 6, 1)) if has_credit else (0.5, max(len(probes) / 2, 3))
    if (distances < max_distance).sum() < min_count:
        return ()
    # A TTF and an OTF from one style have the same shapes, so only the points distinguish their records.
    comparisons = compare_glyphs(record, probes[distances < 1], fingerprinter, store)
    similarity = fmean(comparison.similarity for comparison in comparisons.values())
    return (
        round(len(comparisons) / len(probes), 1),
        similarity if similarity >= _MIN_SIMILARITY else 0,
        fmean(comparison.is_within_tolerance for comparison in comparisons.values()),
    )
