"""The features that a shaper selects from a `GSUB` or `GPOS` table for each script and language."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from fontTools.ttLib import TTFont
from fontTools.unicodedata import ot_tag_to_script, ot_tags_from_script

# A script tag and a language tag, without padding.
type SystemTags = tuple[str, str]

_FALLBACK_SCRIPTS = ("DFLT", "dflt", "latn")
_TAG_PATTERN = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True)
class LanguageSystem:
    # Lookup indices by feature tag.
    features: dict[str, set[int]] = field(default_factory=dict)
    required_feature: str | None = None


def get_layout_tables(font: TTFont) -> dict[str, Any]:
    """Return `GSUB` and `GPOS` by tag, omitting a table that is absent or has no lookups, features or scripts."""
    tables = {tag: font[tag].table for tag in ("GSUB", "GPOS") if tag in font}
    return {tag: table for tag, table in tables.items() if table.LookupList and table.FeatureList and table.ScriptList}


def list_systems(tables: Iterable[Any], extra_scripts: Iterable[str] = ()) -> list[SystemTags]:
    """Return the systems of all `tables` and `extra_scripts`, in the order that `languagesystem` requires."""
    systems = {(script, "dflt") for script in ("DFLT", *extra_scripts)}
    for table in tables:
        for script, languages in _get_scripts(table).items():
            systems |= {(script, language) for language in ("dflt", *languages)}
    valid_systems = (
        (script, language)
        for script, language in systems
        if script != "dflt"
        and language != "DFLT"
        and _TAG_PATTERN.fullmatch(script)
        and _TAG_PATTERN.fullmatch(language)
    )
    return sorted(valid_systems, key=lambda tags: (tags[0] != "DFLT", tags[0], tags[1] != "dflt", tags[1]))


def resolve_systems(table: Any, systems: Iterable[SystemTags]) -> dict[SystemTags, LanguageSystem]:
    """Apply a shaper's fallback rules to those `systems` that `table` does not list."""
    scripts, resolved_systems = _get_scripts(table), {}
    for script, language in systems:
        unicode_script = ot_tag_to_script(script.ljust(4))
        # An Indic script has two tags, such as dev2 and deva.
        aliases = map(str.strip, ot_tags_from_script(unicode_script)) if unicode_script else ()
        languages = next((scripts[tag] for tag in (script, *aliases, *_FALLBACK_SCRIPTS) if tag in scripts), {})
        record = languages.get(language) or languages.get("dflt")
        resolved_systems[script, language] = _read_system(table, record) if record else LanguageSystem()
    return resolved_systems


def _get_scripts(table: Any) -> dict[str, dict[str, Any]]:
    """Return the `LangSys` records by script tag and language tag."""
    return {
        record.ScriptTag.strip(): {"dflt": record.Script.DefaultLangSys}
        | {language.LangSysTag.strip(): language.LangSys for language in record.Script.LangSysRecord}
        for record in table.ScriptList.ScriptRecord
    }


def _read_system(table: Any, record: Any) -> LanguageSystem:
    feature_records = table.FeatureList.FeatureRecord
    features: dict[str, set[int]] = defaultdict(set)
    required_feature = None
    for index in (*record.FeatureIndex, record.ReqFeatureIndex):
        # This also skips 0xFFFF, the `ReqFeatureIndex` of a system without a required feature.
        if index < len(feature_records) and _TAG_PATTERN.fullmatch(tag := feature_records[index].FeatureTag.strip()):
            lookup_indices = feature_records[index].Feature.LookupListIndex
            features[tag].update(i for i in lookup_indices if i < len(table.LookupList.Lookup))
            if index == record.ReqFeatureIndex:
                required_feature = tag
    return LanguageSystem(dict(features), required_feature)
