"""A font's pair kerning as a UFO's groups and pairs, which font editors can edit.

Subtables may overlap and a UFO's groups may not, so the full kerning matrix is computed and then regrouped.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables import otTables
from numpy.typing import NDArray

from glyphfill.fonts.layout.language_systems import SystemTags, get_layout_tables, resolve_systems
from glyphfill.fonts.layout.lookup_formatter import get_subtables

_X_ADVANCE = 4
# IgnoreMarks, UseMarkFilteringSet and MarkAttachmentType.
_MARK_FLAGS = 0xFF18
_MAX_PAIRS = 50_000_000


@dataclass(frozen=True)
class Kerning:
    groups: dict[str, list[str]] = field(default_factory=dict)
    pairs: dict[tuple[str, str], int] = field(default_factory=dict)
    # The `GPOS` lookups that these replace. Kerning that a UFO cannot express stays among the features.
    lookups: frozenset[int] = frozenset()
    # Whether a pair also applies when a combining mark separates its glyphs.
    ignores_marks: bool = True


def extract_kerning(font: TTFont) -> Kerning:
    if not _get_gpos_lookups(font, is_kern=True):
        legacy_tables = (getattr(table, "kernTable", {}) for table in font["kern"].kernTables) if "kern" in font else ()
        glyph_names = set(font.getGlyphOrder())
        return Kerning(
            pairs={pair: value for table in legacy_tables for pair, value in table.items() if glyph_names >= set(pair)}
        )
    lookups = dict(_iterate_simple_lookups(font))
    left_indices, right_indices = _index_glyphs(lookups.values())
    if len(left_indices) * len(right_indices) > _MAX_PAIRS:
        return Kerning()
    values = np.zeros((len(left_indices), len(right_indices)), np.int16)
    for lookup in lookups.values():
        lookup_values = _compute_kerning_matrix(lookup, left_indices, right_indices)
        # Two lookups for one pair may be cumulative, or belong to different languages.
        if ((values != 0) & (lookup_values != 0)).any():
            return Kerning()
        values += lookup_values
    groups: dict[str, list[str]] = {}
    left_groups = _group_glyphs(list(left_indices), values, "public.kern1.", groups)
    right_groups = _group_glyphs(list(right_indices), values.T, "public.kern2.", groups)
    pairs = {
        (left, right): int(values[row, column])
        for left, row in left_groups.items()
        for right, column in right_groups.items()
        if values[row, column]
    }
    ignores_marks = any(font["GPOS"].table.LookupList.Lookup[index].LookupFlag & _MARK_FLAGS for index in lookups)
    return Kerning(groups, pairs, frozenset(lookups), ignores_marks)


def has_same_kerning(expected_font: TTFont, actual_font: TTFont, systems: Collection[SystemTags]) -> bool:
    """Compare the sum of the simple `kern` lookups, for every glyph pair in each of `systems`."""
    if "GPOS" not in get_layout_tables(actual_font):
        return False
    fonts = (expected_font, actual_font)
    expected_lookups, actual_lookups = (dict(_iterate_simple_lookups(font)) for font in fonts)
    expected_systems, actual_systems = (resolve_systems(font["GPOS"].table, systems) for font in fonts)
    left_indices, right_indices = _index_glyphs([*expected_lookups.values(), *actual_lookups.values()])

    def sum_values(lookups: dict[int, list[Any]], indices: frozenset[int]) -> NDArray[np.int16]:
        zeros = np.zeros((len(left_indices), len(right_indices)), np.int16)
        return sum(
            (
                _compute_kerning_matrix(lookups[index], left_indices, right_indices)
                for index in indices & lookups.keys()
            ),
            zeros,
        )

    combinations = {
        tuple(frozenset(resolved[tags].features.get("kern", ())) for resolved in (expected_systems, actual_systems))
        for tags in systems
    }
    return all(
        len(expected - expected_lookups.keys()) == len(actual - actual_lookups.keys())
        and np.array_equal(sum_values(expected_lookups, expected), sum_values(actual_lookups, actual))
        for expected, actual in combinations
    )


def _get_gpos_lookups(font: TTFont, *, is_kern: bool) -> set[int]:
    """Return the lookup indices of the `kern` feature, or of all other features if `is_kern` is false."""
    if not (table := get_layout_tables(font).get("GPOS")):
        return set()
    records = (record for record in table.FeatureList.FeatureRecord if (record.FeatureTag == "kern") == is_kern)
    return {i for record in records for i in record.Feature.LookupListIndex if i < len(table.LookupList.Lookup)}


def _iterate_simple_lookups(font: TTFont) -> Iterator[tuple[int, list[Any]]]:
    """Yield the lookups that belong only to `kern` and change only the advance of a pair's first glyph."""
    for index in _get_gpos_lookups(font, is_kern=True) - _get_gpos_lookups(font, is_kern=False):
        tables = get_subtables(font["GPOS"].table.LookupList.Lookup[index])
        if all(map(_is_simple_subtable, tables)):
            yield index, tables


def _is_simple_subtable(table: Any) -> bool:
    if not isinstance(table, otTables.PairPos) or table.ValueFormat1 & ~_X_ADVANCE or table.ValueFormat2:
        return False
    # Class 0 includes every glyph that is added later, which no group can express.
    return table.Format == 1 or not any(_get_x_advance(row.Class2Record[0]) for row in table.Class1Record)


def _index_glyphs(lookups: Iterable[list[Any]]) -> tuple[dict[str, int], dict[str, int]]:
    """Return a row index for each first glyph and a column index for each second glyph."""
    tables = [table for lookup in lookups for table in lookup]
    left_indices = _assign_indices(glyph for table in tables for glyph in table.Coverage.glyphs)
    return left_indices, _assign_indices(glyph for table in tables for glyph in _iterate_second_glyphs(table))


def _iterate_second_glyphs(table: Any) -> Iterator[str]:
    if table.Format == 2:
        return iter(table.ClassDef2.classDefs)
    return (pair.SecondGlyph for pairs in table.PairSet for pair in pairs.PairValueRecord)


def _assign_indices(glyphs: Iterator[str]) -> dict[str, int]:
    return {glyph: index for index, glyph in enumerate(dict.fromkeys(glyphs))}


def _compute_kerning_matrix(
    lookup: list[Any], left_indices: dict[str, int], right_indices: dict[str, int]
) -> NDArray[np.int16]:
    values = np.zeros((len(left_indices), len(right_indices)), np.int16)
    # In reverse, because the first subtable that covers a pair takes precedence.
    for table in reversed(lookup):
        if table.Format == 1:
            for glyph, pairs in zip(table.Coverage.glyphs, table.PairSet, strict=False):
                for pair in pairs.PairValueRecord:
                    values[left_indices[glyph], right_indices[pair.SecondGlyph]] = _get_x_advance(pair)
        else:
            class_values = np.array(
                [[_get_x_advance(record) for record in row.Class2Record] for row in table.Class1Record]
            )
            columns = np.array([table.ClassDef2.classDefs.get(glyph, 0) for glyph in right_indices], int)
            for glyph in table.Coverage.glyphs:
                values[left_indices[glyph]] = class_values[table.ClassDef1.classDefs.get(glyph, 0), columns]
    return values


def _get_x_advance(record: Any) -> int:
    return getattr(getattr(record, "Value1", None), "XAdvance", 0)


def _group_glyphs(
    glyphs: list[str], rows: NDArray[np.int16], prefix: str, groups: dict[str, list[str]]
) -> dict[str, int]:
    """Add glyphs with identical `rows` to `groups`. Return a row index for each group and ungrouped glyph, by name."""
    indices_by_row: dict[bytes, list[int]] = {}
    for index in np.flatnonzero(rows.any(1)).tolist():
        indices_by_row.setdefault(rows[index].tobytes(), []).append(index)
    indices_by_name = {}
    for first_index, *other_indices in indices_by_row.values():
        name = prefix + glyphs[first_index] if other_indices else glyphs[first_index]
        indices_by_name[name] = first_index
        if other_indices:
            groups[name] = [glyphs[index] for index in (first_index, *other_indices)]
    return indices_by_name
