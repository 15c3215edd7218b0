"""`GSUB`, `GPOS`, `GDEF` and `BASE` as a feature file that compiles to the same behaviour.

The fontFeatures package has the same purpose, but its output for most real fonts does not compile.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from fontTools.ttLib import TTFont

from glyphfill.fonts.layout.feature_metadata import format_base_table, format_gdef_table, format_parameters
from glyphfill.fonts.layout.language_systems import (
    LanguageSystem,
    SystemTags,
    get_layout_tables,
    list_systems,
    resolve_systems,
)
from glyphfill.fonts.layout.lookup_formatter import LookupFormatter, format_glyph_class, list_nested_lookups

_LOOKUP_FLAG_NAMES = {1: "RightToLeft", 2: "IgnoreBaseGlyphs", 4: "IgnoreLigatures", 8: "IgnoreMarks"}
# The syntax allows no `script` or `language` statement in these.
_GLOBAL_FEATURES = ("aalt", "size")
# By table: a feature tag and a rule without effect.
_NO_OP_RULES = {"GSUB": ("locl", r"sub \.notdef by \.notdef"), "GPOS": ("dist", r"pos \.notdef 0")}


def format_feature_file(
    font: TTFont, kerning_lookups: Set[int] = frozenset(), extra_scripts: Iterable[str] = ()
) -> str:
    """The `GPOS` lookups in `kerning_lookups` are omitted, because the UFO's kerning replaces them.

    The compiler registers that kerning in every language system, which ends the system's fallback to the default one.
    Each system, including those of `extra_scripts`, therefore lists all the features that it had by fallback.
    """
    tables = get_layout_tables(font)
    systems = list_systems(tables.values(), extra_scripts)
    lines = [f"languagesystem {script} {language};" for script, language in systems]
    for tag, table in tables.items():
        writer = _TableWriter(font, tag, resolve_systems(table, systems), kerning_lookups if tag == "GPOS" else set())
        lines += writer.format_table()
    return "\n".join([*lines, *format_gdef_table(font), *format_base_table(font), ""])


@dataclass
class _TableWriter:
    font: TTFont
    tag: str
    systems: Mapping[SystemTags, LanguageSystem]
    kerning_lookups: Set[int]
    # By index: the name under which a contextual rule can call a lookup that is already defined.
    _lookup_names: dict[int, str] = field(default_factory=dict)

    def format_table(self) -> Iterator[str]:
        table = self.font[self.tag].table
        applied_lookups = {
            i for system in self.systems.values() for indices in system.features.values() for i in indices
        }
        # Lookups apply in the order of their definitions.
        for index in sorted(applied_lookups - self.kerning_lookups):
            yield from self._format_lookup(index, f"{self.tag}_{index}", callers=())
        records = {record.FeatureTag.strip(): record for record in reversed(table.FeatureList.FeatureRecord)}
        for feature in sorted({feature for system in self.systems.values() for feature in system.features}):
            body = [*format_parameters(self.font, records[feature].Feature), *self._format_references(feature)]
            if feature == "kern" and self.kerning_lookups:
                # Last, because a later `exclude_dflt` would remove the generated lookups from its language.
                body.append("# Automatic Code")
            yield from _format_block("feature", feature, body)
        yield from self._format_empty_systems()

    def _format_lookup(self, index: int, name: str, callers: tuple[int, ...]) -> Iterator[str]:
        lookups = self.font[self.tag].table.LookupList.Lookup
        for nested_index in list_nested_lookups(lookups[index]):
            if nested_index not in (*callers, index) and nested_index not in self._lookup_names:
                # It must be defined before its caller. A feature that applies it too gets a copy in the right order.
                yield from self._format_lookup(nested_index, f"{self.tag}_{nested_index}_nested", (*callers, index))
        formatter = LookupFormatter(self.font, self.tag, name, self._lookup_names)
        if body := [f"{rule};" for rule in formatter.format_rules(lookups[index])]:
            self._lookup_names[index] = name
            yield from formatter.mark_classes
            yield from _format_block("lookup", name, [*_format_flags(self.font, lookups[index]), *body])

    def _get_lookups(self, system: LanguageSystem, feature: str) -> set[int]:
        return (system.features.get(feature, set()) - self.kerning_lookups) & self._lookup_names.keys()

    def _format_references(self, feature: str) -> Iterator[str]:
        lookups = {tags: self._get_lookups(system, feature) for tags, system in self.systems.items()}
        all_lookups = set().union(*lookups.values())
        if feature in _GLOBAL_FEATURES or all(
            lookups[tags] == all_lookups and system.required_feature != feature for tags, system in self.systems.items()
        ):
            yield from (f"lookup {self.tag}_{index};" for index in sorted(all_lookups))
            return
        for tags, indices in lookups.items():
            if indices:
                yield _format_system(tags, self.systems[tags].required_feature == feature)
                yield from (f"    lookup {self.tag}_{index};" for index in sorted(indices))

    def _format_empty_systems(self) -> Iterator[str]:
        """The compiler omits a system without lookups, which would then inherit the features of the default one."""
        active_lookups = self._lookup_names.keys() | self.kerning_lookups
        empty_systems = [
            tags
            for tags, system in self.systems.items()
            if not any(indices & active_lookups for indices in system.features.values())
        ]
        if empty_systems and active_lookups:
            (feature, rule), name = _NO_OP_RULES[self.tag], f"{self.tag}_no_op"
            yield from _format_block("lookup", name, [f"{rule};"])
            references = [f"{_format_system(tags, is_required=False)} lookup {name};" for tags in empty_systems]
            yield from _format_block("feature", feature, references)


def _format_block(keyword: str, name: str, body: list[str]) -> list[str]:
    return ["", f"{keyword} {name} {{", *(f"    {line}" for line in body), f"}} {name};"] if body else []


def _format_system(tags: SystemTags, is_required: bool) -> str:
    script, language = tags
    options = ("" if language == "dflt" else " exclude_dflt") + (" required" if is_required else "")
    return f"script {script}; language {language}{options};"


def _format_flags(font: TTFont, lookup: Any) -> list[str]:
    flags = [name for bit, name in _LOOKUP_FLAG_NAMES.items() if lookup.LookupFlag & bit]
    gdef = font["GDEF"].table if "GDEF" in font else None
    if gdef and gdef.MarkAttachClassDef and (attachment_class := lookup.LookupFlag >> 8):
        marks = [
            glyph for glyph, class_index in gdef.MarkAttachClassDef.classDefs.items() if class_index == attachment_class
        ]
        flags += [f"MarkAttachmentType {format_glyph_class(marks)}"] if marks else []
    mark_sets = getattr(getattr(gdef, "MarkGlyphSetsDef", None), "Coverage", ())
    if lookup.LookupFlag & 0x10 and lookup.MarkFilteringSet < len(mark_sets):
        marks = mark_sets[lookup.MarkFilteringSet].glyphs
        flags.append(f"UseMarkFilteringSet {format_glyph_class(marks)}" if marks else "IgnoreMarks")
    return [f"lookupflag {' '.join(dict.fromkeys(flags))};"] if flags else []
