"""Vertical forms of punctuation, and the `vert` feature that substitutes them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.otlLib.builder import buildLookup, buildSingleSubstSubtable
from fontTools.ttLib import TTFont
from fontTools.ttLib.tables import otTables
from fontTools.varLib.featureVars import buildFeatureRecord, sortFeatureList

from glyphfill.opentype.outline import Outline

_CORNER_FORMS = dict(zip("，、。", "︐︑︒", strict=True))
_SIDE_FORMS = dict(zip("：；！？", "︓︔︕︖", strict=True))
_ROTATED_FORMS = dict(
    zip("…—（）｛｝〔〕【】《》〈〉「」『』［］", "︙︱︵︶︷︸︹︺︻︼︽︾︿﹀﹁﹂﹃﹄﹇﹈", strict=True)
)
# Each vertical form is encoded, so font editors preserve it and the next run can identify it.
VERTICAL_FORMS = _CORNER_FORMS | _SIDE_FORMS | _ROTATED_FORMS
LANGUAGE_SYSTEM_STATEMENTS = "".join(f"languagesystem {script} dflt;\n" for script in ("DFLT", "hani", "kana", "latn"))


def create_vertical_form(character: str, outline: Outline, centre_y: int, advance: int) -> Outline:
    """Rotate or translate `outline` for vertical text, in an em box of width `advance` centred at `centre_y`."""
    points = outline.points - [outline.advance // 2, centre_y]
    if character in _ROTATED_FORMS:
        points = points[:, ::-1] * [1, -1]
    elif len(points):
        # Translate to the opposite corner or side. A centred mark, as used in Taiwan, stays centred.
        points = points - (points.min(0) + points.max(0)) * [1, character in _CORNER_FORMS]
    return replace(outline, points=(points + np.array([advance // 2, centre_y])).astype(np.int32), advance=advance)


def format_vert_feature(substitutions: Mapping[str, str]) -> str:
    rules = "".join(f"    sub \\{mark} by \\{form};\n" for mark, form in substitutions.items())
    return f"feature vert {{\n{rules}}} vert;\n"


def add_vert_feature(font: TTFont, substitutions: Mapping[str, str]) -> None:
    """Add `substitutions` to the `vert` feature, creating it in every language system if it is absent."""
    table = font["GSUB"].table if "GSUB" in font else None
    if not (table and table.LookupList and table.FeatureList and table.ScriptList and table.ScriptList.ScriptRecord):
        addOpenTypeFeaturesFromString(
            font, LANGUAGE_SYSTEM_STATEMENTS + format_vert_feature(substitutions), tables=["GSUB"]
        )
        return
    lookups, features = table.LookupList.Lookup, table.FeatureList.FeatureRecord
    lookups.append(buildLookup([buildSingleSubstSubtable(substitutions)]))
    vertical_records = [record for record in features if record.FeatureTag in ("vert", "vrt2")]
    for record in vertical_records:
        record.Feature.LookupListIndex.append(len(lookups) - 1)
    if not any(record.FeatureTag == "vert" for record in vertical_records):
        features.append(buildFeatureRecord("vert", [len(lookups) - 1]))
        for language in _list_language_systems(table):
            language.FeatureIndex.append(len(features) - 1)
        sortFeatureList(table)


def _list_language_systems(table: otTables.GSUB) -> list[otTables.LangSys]:
    scripts = [record.Script for record in table.ScriptList.ScriptRecord]
    default_systems = [script.DefaultLangSys for script in scripts if script.DefaultLangSys]
    return default_systems + [record.LangSys for script in scripts for record in script.LangSysRecord]
