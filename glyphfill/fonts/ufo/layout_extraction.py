"""A font's layout tables as the features and kerning of a UFO."""

from fontTools.feaLib.error import FeatureLibError
from fontTools.ttLib import TTFont
from fontTools.unicodedata import ot_tag_to_script, ot_tags_from_script, script_extension
from ufo2ft.constants import FEATURE_WRITERS_KEY
from ufo2ft.featureCompiler import FeatureCompiler
from ufoLib2 import Font

from glyphfill.fonts.layout.feature_file import format_feature_file
from glyphfill.fonts.layout.feature_metadata import find_unsupported_base_scripts
from glyphfill.fonts.layout.kerning import Kerning, extract_kerning, has_same_kerning
from glyphfill.fonts.layout.language_systems import get_layout_tables, list_systems, resolve_systems

# The default writer registers a pair only for the script of its glyphs. The other registers it for every script.
_PER_SCRIPT_WRITER = "ufo2ft.featureWriters.kernFeatureWriter"
_ALL_SCRIPTS_WRITER = "ufo2ft.featureWriters.kernFeatureWriter2"
# The scripts of Chinese character sets, which this round or a later one may add to the font.
_GENERATED_SCRIPTS = ("bopo", "cyrl", "grek", "hani", "kana", "latn")


def extract_layout(font: TTFont, ufo: Font) -> list[str]:
    """Set the features and kerning of `ufo`, which has the glyphs of `font`. Return notes on what is not preserved."""
    notes = []
    if scripts := find_unsupported_base_scripts(font):
        notes.append(f"A UFO cannot hold the BASE table's MinMax extents for these scripts: {', '.join(scripts)}.")
    if _has_language_specific_aalt(font):
        notes.append("In a UFO the aalt feature applies to all languages. In the input font it differs between them.")
    try:
        if not _set_editable_kerning(font, ufo, extract_kerning(font)):
            ufo.features.text = format_feature_file(font)
            FeatureCompiler(ufo).compile()
    except FeatureLibError as error:
        notes.append(f"The UFO's features.fea does not compile ({error}). Correct it before compiling the UFO.")
    return notes


def _set_editable_kerning(font: TTFont, ufo: Font, kerning: Kerning) -> bool:
    """Return False, leaving `ufo` without kerning, if no kern feature writer reproduces it in every language system."""
    if not kerning.pairs:
        return False
    ufo.groups.update(kerning.groups)
    ufo.kerning.update(kerning.pairs)
    tables, scripts = get_layout_tables(font).values(), _get_script_tags(font)
    writers = {_ALL_SCRIPTS_WRITER: scripts, _PER_SCRIPT_WRITER: set()}
    if any(script != "DFLT" and not ot_tag_to_script(script.ljust(4)) for script, _ in list_systems(tables)):
        # This writer raises `TypeError` on a script tag that Unicode does not define.
        del writers[_ALL_SCRIPTS_WRITER]
    for module, extra_scripts in writers.items():
        ufo.lib[FEATURE_WRITERS_KEY] = [
            {"class": "CursFeatureWriter"},
            {"class": "KernFeatureWriter", "module": module, "options": {"ignoreMarks": kerning.ignores_marks}},
            {"class": "MarkFeatureWriter"},
            {"class": "GdefFeatureWriter"},
        ]
        ufo.features.text = format_feature_file(font, kerning.lookups, extra_scripts)
        compiled_font = FeatureCompiler(ufo).compile()
        # Pairs from a `kern` table have no language systems to compare.
        if not kerning.lookups:
            return True
        compiled_systems = list_systems(get_layout_tables(compiled_font).values())
        # A system that only the writer adds would have kerning and no other feature.
        adds_systems = not set(compiled_systems) <= set(list_systems(tables, extra_scripts))
        if not adds_systems and has_same_kerning(font, compiled_font, list_systems(tables, scripts)):
            return True
    ufo.groups.clear()
    ufo.kerning.clear()
    del ufo.lib[FEATURE_WRITERS_KEY]
    return False


def _has_language_specific_aalt(font: TTFont) -> bool:
    if not (table := get_layout_tables(font).get("GSUB")):
        return False
    systems = resolve_systems(table, list_systems([table])).values()
    return len({frozenset(system.features.get("aalt", ())) for system in systems}) > 1


def _get_script_tags(font: TTFont) -> set[str]:
    script_sets = {frozenset(script_extension(chr(code_point))) for code_point in font.getBestCmap() or ()}
    scripts = {script for script_set in script_sets if len(script_set) == 1 for script in script_set}
    return {*_GENERATED_SCRIPTS, *(tag.strip() for script_code in scripts for tag in ot_tags_from_script(script_code))}
