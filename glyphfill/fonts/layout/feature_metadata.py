"""The parts of a feature file that are not lookups: feature parameters, `GDEF` and `BASE`."""

from collections.abc import Iterator
from typing import Any

from fontTools.feaLib import ast
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables import otTables as ot

from glyphfill.fonts.layout.lookup_formatter import format_glyph_class

_WINDOWS, _UNICODE_BMP = 3, 1


def format_parameters(font: TTFont, feature: Any) -> Iterator[str]:
    """Yield the labels that applications display for a stylistic set or character variant, or the optical size."""
    match parameters := feature.FeatureParams:
        case ot.FeatureParamsStylisticSet():
            yield from _format_name_block(font, "featureNames", parameters.UINameID)
        case ot.FeatureParamsCharacterVariants():
            first_id = parameters.FirstParamUILabelNameID
            blocks = [
                ("FeatUILabelNameID", parameters.FeatUILabelNameID),
                ("FeatUITooltipTextNameID", parameters.FeatUITooltipTextNameID),
                ("SampleTextNameID", parameters.SampleTextNameID),
                *(("ParamUILabelNameID", first_id + index) for index in range(parameters.NumNamedParameters)),
            ]
            body = [line for keyword, name_id in blocks for line in _format_name_block(font, keyword, name_id)]
            body += [f"Character {code_point:#x};" for code_point in parameters.Character]
            yield from ("cvParameters {", *(f"    {line}" for line in body), "};") if body else ()
        case ot.FeatureParamsSize():
            size_range = f"{parameters.RangeStart:.1f} {parameters.RangeEnd:.1f}"
            yield f"parameters {parameters.DesignSize:.1f} {parameters.SubfamilyID} {size_range};"
            yield from (f"sizemenu{name}" for name in _format_names(font, parameters.SubfamilyNameID))


def _format_name_block(font: TTFont, keyword: str, name_id: int) -> list[str]:
    names = _format_names(font, name_id)
    return [f"{keyword} {{ {' '.join(names)} }};"] if names else []


def _format_names(font: TTFont, name_id: int) -> list[str]:
    return [
        ast.FeatureNameStatement("", _WINDOWS, _UNICODE_BMP, record.langID, record.toUnicode("replace")).asFea()
        for record in font["name"].names
        if name_id and (record.nameID, record.platformID) == (name_id, _WINDOWS)
    ]


def format_gdef_table(font: TTFont) -> list[str]:
    if "GDEF" not in font:
        return []
    table, body = font["GDEF"].table, []
    if table.GlyphClassDef and (class_indices := table.GlyphClassDef.classDefs):
        classes = (
            [glyph for glyph, class_index in class_indices.items() if class_index == index] for index in (1, 2, 3, 4)
        )
        body.append(f"GlyphClassDef {', '.join(format_glyph_class(glyphs) if glyphs else '' for glyphs in classes)};")
    if table.LigCaretList:
        for glyph, ligature in zip(table.LigCaretList.Coverage.glyphs, table.LigCaretList.LigGlyph, strict=False):
            for keyword, attribute in (("Pos", "Coordinate"), ("Index", "CaretValuePoint")):
                if values := [str(getattr(c, attribute)) for c in ligature.CaretValue if hasattr(c, attribute)]:
                    body.append(f"LigatureCaretBy{keyword} \\{glyph} {' '.join(values)};")
    return _format_table("GDEF", body)


def format_base_table(font: TTFont) -> list[str]:
    body = []
    for axis_name, tags, records in _get_axes(font):
        if scripts := [record for record in records if _has_baselines(record, tags)]:
            baselines = [
                f"{record.BaseScriptTag} {tags[record.BaseScript.BaseValues.DefaultIndex]} "
                + " ".join(str(coordinate.Coordinate) for coordinate in record.BaseScript.BaseValues.BaseCoord)
                for record in scripts
            ]
            body.append(f"{axis_name}.BaseTagList {' '.join(tags)};")
            body.append(f"{axis_name}.BaseScriptList {', '.join(baselines)};")
            body += [
                f"{axis_name}.MinMax {record.BaseScriptTag} {language} "
                f"{extent.MinCoord.Coordinate}, {extent.MaxCoord.Coordinate};"
                for record in scripts
                for language, extent in _get_extents(record).items()
                if extent.MinCoord and extent.MaxCoord
            ]
    return _format_table("BASE", body)


def find_unsupported_base_scripts(font: TTFont) -> list[str]:
    """Return the scripts whose `BASE` records the feature syntax cannot express in full."""
    scripts = {
        record.BaseScriptTag.strip()
        for _, tags, records in _get_axes(font)
        for record in records
        for extent in _get_extents(record).values()
        if not (_has_baselines(record, tags) and extent.MinCoord and extent.MaxCoord) or extent.FeatMinMaxRecord
    }
    return sorted(scripts)


def _get_axes(font: TTFont) -> Iterator[tuple[str, list[str], list[Any]]]:
    """Yield the name, baseline tags and script records of each axis."""
    for name in ("HorizAxis", "VertAxis") if "BASE" in font else ():
        if (axis := getattr(font["BASE"].table, name)) and axis.BaseScriptList:
            yield name, axis.BaseTagList.BaselineTag if axis.BaseTagList else [], axis.BaseScriptList.BaseScriptRecord


def _has_baselines(record: Any, tags: list[str]) -> bool:
    values = record.BaseScript.BaseValues
    return bool(values) and values.DefaultIndex < len(tags) == len(values.BaseCoord)


def _get_extents(record: Any) -> dict[str, Any]:
    extents = {language.BaseLangSysTag: language.MinMax for language in record.BaseScript.BaseLangSysRecord}
    return {tag: extent for tag, extent in {"dflt": record.BaseScript.DefaultMinMax, **extents}.items() if extent}


def _format_table(tag: str, body: list[str]) -> list[str]:
    return ["", f"table {tag} {{", *(f"    {line}" for line in body), f"}} {tag};"] if body else []
