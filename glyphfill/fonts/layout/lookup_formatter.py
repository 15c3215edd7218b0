"""The rules of one `GSUB` or `GPOS` lookup, in the syntax of feature files."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from fontTools.ttLib import TTFont
from fontTools.ttLib.tables import otTables as ot

_CONTEXTUAL_TYPES = (ot.ContextSubst, ot.ContextPos, ot.ChainContextSubst, ot.ChainContextPos)


def format_glyph_class(glyphs: Iterable[str]) -> str:
    return f"[{_format_sequence(glyphs)}]"


def get_subtables(lookup: Any) -> list[Any]:
    return [getattr(subtable, "ExtSubTable", subtable) for subtable in lookup.SubTable]


def list_nested_lookups(lookup: Any) -> list[int]:
    contextual_subtables = (subtable for subtable in get_subtables(lookup) if isinstance(subtable, _CONTEXTUAL_TYPES))
    return [
        lookup_record.LookupListIndex
        for subtable in contextual_subtables
        for rule, _ in _iterate_contextual_rules(subtable)
        for lookup_record in _get_lookup_records(rule)
    ]


@dataclass
class LookupFormatter:
    font: TTFont
    tag: str
    name: str
    # By index: the names of the lookups that a rule may call.
    lookup_names: Mapping[int, str]
    # Definitions that must precede the lookup. `format_rules` appends to this list.
    mark_classes: list[str] = field(default_factory=list)
    # The first glyphs of the class pair subtables so far. Later subtables never apply to them.
    _shadowed_glyphs: set[str] = field(default_factory=set)

    def format_rules(self, lookup: Any) -> list[str]:
        """Where subtables cover the same glyphs, the first takes precedence."""
        rules: dict[str, str] = {}
        for subtable_index, subtable in enumerate(get_subtables(lookup)):
            for subject, action in self._format_subtable(subtable, subtable_index):
                # The compiler fails on a subtable break that no rule precedes.
                if rules or action != "subtable":
                    rules.setdefault(subject, action)
        return [f"{subject} {action}".strip() if action != "subtable" else action for subject, action in rules.items()]

    def _format_subtable(self, table: Any, subtable_index: int) -> Iterator[tuple[str, str]]:
        match table:
            case ot.SingleSubst():
                yield from (
                    (f"sub \\{input_glyph}", f"by \\{replacement}")
                    for input_glyph, replacement in table.mapping.items()
                )
            case ot.MultipleSubst():
                yield from (
                    (f"sub \\{input_glyph}", f"by {_format_sequence(replacement) or 'NULL'}")
                    for input_glyph, replacement in table.mapping.items()
                )
            case ot.AlternateSubst():
                yield from (
                    (f"sub \\{input_glyph}", f"from {format_glyph_class(replacement)}")
                    for input_glyph, replacement in table.alternates.items()
                    if replacement
                )
            case ot.LigatureSubst():
                for first, ligatures in table.ligatures.items():
                    yield from (
                        (f"sub {_format_sequence([first, *ligature.Component])}", f"by \\{ligature.LigGlyph}")
                        for ligature in ligatures
                    )
            case ot.ReverseChainSingleSubst():
                backtrack, lookahead = (
                    _format_coverage_tables(table.BacktrackCoverage[::-1]),
                    _format_coverage_tables(table.LookAheadCoverage),
                )
                context = " ".join([*backtrack, format_glyph_class(table.Coverage.glyphs) + "'", *lookahead])
                yield f"rsub {context}", f"by {format_glyph_class(table.Substitute)}"
            case ot.SinglePos():
                for index, glyph in enumerate(table.Coverage.glyphs):
                    yield (
                        f"pos \\{glyph}",
                        _format_value_record(table.Value if table.Format == 1 else table.Value[index]),
                    )
            case ot.PairPos():
                yield from self._format_pair_rules(table, subtable_index)
            case ot.CursivePos():
                for glyph, entry_exit in zip(table.Coverage.glyphs, table.EntryExitRecord, strict=False):
                    yield (
                        f"pos cursive \\{glyph}",
                        f"{_format_anchor(entry_exit.EntryAnchor)} {_format_anchor(entry_exit.ExitAnchor)}",
                    )
            case ot.MarkBasePos() | ot.MarkMarkPos() | ot.MarkLigPos():
                yield from self._format_mark_rules(table, subtable_index)
            case _:
                yield from ((rule, "") for rule in self._format_contextual_rules(table))

    def _format_pair_rules(self, table: Any, subtable_index: int) -> Iterator[tuple[str, str]]:
        def format_rule(left: str, right: str, record: Any) -> tuple[str, str]:
            if table.ValueFormat2:
                return (
                    f"pos {left} {_format_value_record(getattr(record, 'Value1', None))} {right}",
                    _format_value_record(record.Value2),
                )
            return f"pos {left} {right}", _format_value_record(getattr(record, "Value1", None))

        if table.Format == 1:
            for glyph, pairs in zip(table.Coverage.glyphs, table.PairSet, strict=False):
                if glyph not in self._shadowed_glyphs:
                    yield from (
                        format_rule(f"\\{glyph}", f"\\{pair.SecondGlyph}", pair) for pair in pairs.PairValueRecord
                    )
            return
        first_glyphs = [glyph for glyph in table.Coverage.glyphs if glyph not in self._shadowed_glyphs]
        self._shadowed_glyphs.update(first_glyphs)
        format_left_class = self._create_class_formatter(table.ClassDef1, first_glyphs)
        format_right_class = self._create_class_formatter(table.ClassDef2)
        for left, row in enumerate(table.Class1Record):
            for right, record in enumerate(row.Class2Record):
                values = (getattr(record, name, None) for name in ("Value1", "Value2"))
                if (
                    any(_format_value_record(value) != _format_value_record(None) for value in values)
                    and format_left_class(left)
                    and format_right_class(right)
                ):
                    yield format_rule(format_left_class(left), format_right_class(right), record)
        yield str(subtable_index), "subtable"

    def _format_mark_rules(self, table: Any, subtable_index: int) -> Iterator[tuple[str, str]]:
        if isinstance(table, ot.MarkMarkPos):
            attachment_type, mark_coverage, mark_array = "mark", table.Mark1Coverage, table.Mark1Array
            base_coverage, anchors = table.Mark2Coverage, [[r.Mark2Anchor] for r in table.Mark2Array.Mark2Record]
        elif isinstance(table, ot.MarkBasePos):
            attachment_type, mark_coverage, mark_array = "base", table.MarkCoverage, table.MarkArray
            base_coverage, anchors = table.BaseCoverage, [[r.BaseAnchor] for r in table.BaseArray.BaseRecord]
        else:
            attachment_type, mark_coverage, mark_array = "ligature", table.MarkCoverage, table.MarkArray
            base_coverage = table.LigatureCoverage
            anchors = [[c.LigatureAnchor for c in r.ComponentRecord] for r in table.LigatureArray.LigatureAttach]
        class_names = {}
        for glyph, record in zip(mark_coverage.glyphs, mark_array.MarkRecord, strict=False):
            class_names[record.Class] = f"@{self.name}_{subtable_index}_{record.Class}"
            self.mark_classes.append(
                f"markClass \\{glyph} {_format_anchor(record.MarkAnchor)} {class_names[record.Class]};"
            )
        for glyph, components in zip(base_coverage.glyphs, anchors, strict=False):
            attachments = [
                " ".join(
                    f"{_format_anchor(anchor)} mark {class_names[i]}"
                    for i, anchor in enumerate(row)
                    if anchor and i in class_names
                )
                for row in components
            ]
            if any(attachments):
                yield (
                    f"pos {attachment_type} \\{glyph} "
                    + " ligComponent ".join(attachment or _format_anchor(None) for attachment in attachments),
                    "",
                )
        yield str(subtable_index), "subtable"

    def _format_contextual_rules(self, table: Any) -> Iterator[str]:
        keyword = "sub" if self.tag == "GSUB" else "pos"
        for rule, rule_set_index in _iterate_contextual_rules(table):
            backtrack, inputs, lookahead = self._format_context(table, rule, rule_set_index)
            lookup_records = [
                lookup_record
                for lookup_record in _get_lookup_records(rule)
                if lookup_record.LookupListIndex in self.lookup_names
            ]
            marked_inputs = [
                f"{glyphs}'"
                + "".join(
                    f" lookup {self.lookup_names[record.LookupListIndex]}"
                    for record in lookup_records
                    if record.SequenceIndex == i
                )
                for i, glyphs in enumerate(inputs)
            ]
            if all((*backtrack, *inputs, *lookahead)):
                yield " ".join(
                    [keyword if lookup_records else f"ignore {keyword}", *backtrack[::-1], *marked_inputs, *lookahead]
                )

    def _format_context(self, table: Any, rule: Any, rule_set_index: int) -> tuple[list[str], list[str], list[str]]:
        """Return the backtrack sequence (nearest glyph first), the input sequence and the lookahead sequence."""
        if table.Format == 3:
            inputs = table.InputCoverage if hasattr(table, "InputCoverage") else table.Coverage
            backtrack, lookahead = getattr(table, "BacktrackCoverage", ()), getattr(table, "LookAheadCoverage", ())
            return (
                _format_coverage_tables(backtrack),
                _format_coverage_tables(inputs),
                _format_coverage_tables(lookahead),
            )
        backtrack, lookahead = getattr(rule, "Backtrack", ()), getattr(rule, "LookAhead", ())
        if table.Format == 1:
            inputs = [table.Coverage.glyphs[rule_set_index], *rule.Input]
            return [f"\\{g}" for g in backtrack], [f"\\{g}" for g in inputs], [f"\\{g}" for g in lookahead]
        class_definition = table.InputClassDef if hasattr(table, "InputClassDef") else table.ClassDef
        remaining_inputs = map(
            self._create_class_formatter(class_definition), rule.Input if hasattr(rule, "Input") else rule.Class
        )
        return (
            list(map(self._create_class_formatter(getattr(table, "BacktrackClassDef", None)), backtrack)),
            [self._create_class_formatter(class_definition, table.Coverage.glyphs)(rule_set_index), *remaining_inputs],
            list(map(self._create_class_formatter(getattr(table, "LookAheadClassDef", None)), lookahead)),
        )

    def _create_class_formatter(
        self, class_definition: Any, allowed_glyphs: Collection[str] | None = None
    ) -> Callable[[int], str]:
        """Return a function from class index to glyph class, or "" if it is empty. Class 0 has all unlisted glyphs."""
        class_indices = class_definition.classDefs if class_definition else {}

        @cache
        def format_class(class_index: int) -> str:
            candidates = (
                allowed_glyphs
                if allowed_glyphs is not None
                else class_indices
                if class_index
                else self.font.getGlyphOrder()
            )
            glyphs = [glyph for glyph in candidates if class_indices.get(glyph, 0) == class_index]
            return format_glyph_class(glyphs) if glyphs else ""

        return format_class


def _iterate_contextual_rules(table: Any) -> Iterator[tuple[Any, int]]:
    """Yield each rule of a contextual subtable, with the index of its first glyph or class."""
    if table.Format == 3:
        yield table, 0
        return
    prefix = ("Chain" if "Chain" in type(table).__name__ else "") + (
        "Sub" if "Subst" in type(table).__name__ else "Pos"
    )
    set_attribute, rule_attribute = (
        (f"{prefix}RuleSet", f"{prefix}Rule") if table.Format == 1 else (f"{prefix}ClassSet", f"{prefix}ClassRule")
    )
    for rule_set_index, rule_set in enumerate(getattr(table, set_attribute)):
        yield from ((rule, rule_set_index) for rule in getattr(rule_set, rule_attribute, ()))


def _get_lookup_records(rule: Any) -> list[Any]:
    return list(getattr(rule, "SubstLookupRecord", None) or getattr(rule, "PosLookupRecord", ()))


def _format_sequence(glyphs: Iterable[str]) -> str:
    return " ".join(f"\\{glyph}" for glyph in glyphs)


def _format_coverage_tables(coverages: Iterable[Any]) -> list[str]:
    return [format_glyph_class(coverage.glyphs) if coverage.glyphs else "" for coverage in coverages]


def _format_value_record(record: Any) -> str:
    values = (getattr(record, name, 0) for name in ("XPlacement", "YPlacement", "XAdvance", "YAdvance"))
    return f"<{' '.join(map(str, values))}>"


def _format_anchor(anchor: Any) -> str:
    return f"<anchor {anchor.XCoordinate} {anchor.YCoordinate}>" if anchor else "<anchor NULL>"
