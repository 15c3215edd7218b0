"""Adding glyphs to a UFO, with a mark colour on the generated ones."""

from collections.abc import Collection, Mapping
from pathlib import Path
from statistics import median_low

from fontTools.misc import plistlib
from fontTools.misc.etree import fromstring
from fontTools.ufoLib import UFOWriter
from fontTools.ufoLib.glifLib import glyphNameToFileName
from ufo2ft.fontInfoData import getAttrWithFallback
from ufoLib2 import Font
from ufoLib2.objects import Glyph

from glyphfill.fonts import vertical_forms
from glyphfill.fonts.glyph_compiler import CompiledGlyph
from glyphfill.fonts.names import rename_ufo
from glyphfill.fonts.sfnt.cmap import compute_code_pages, compute_unicode_ranges
from glyphfill.fonts.sfnt.metrics import VerticalMetrics
from glyphfill.fonts.ufo.glif import format_glif
from glyphfill.fonts.update import FontUpdate, create_glyph_name

# RGBA: pale orange.
MARK_COLOUR = "1,0.75,0.4,1"


def write_ufo(ufo: Font, names_by_character: Mapping[str, str], update: FontUpdate, path: Path) -> int:
    """Save `ufo` to `path` with `update` applied. `names_by_character` has the names of its mapped glyphs.

    Returns the vertical advance of the added glyphs, or 0 if the font has no vertical metrics.
    """
    vertical_metrics = _measure_vertical_metrics(
        ufo, [names_by_character[c] for c in update.naming.sample_characters[:99] if c in names_by_character]
    )
    names, annotated_glyphs = _allocate_glyph_names(ufo, names_by_character, update, vertical_metrics)
    glyph_order = ufo.glyphOrder or sorted(ufo.keys())
    ufo.glyphOrder = list(dict.fromkeys([*glyph_order, *names.values()]))
    if update.vertical_forms:
        all_names = {**names_by_character, **names}
        rules = vertical_forms.format_vert_feature(
            {all_names[mark]: all_names[form] for mark, form in update.vertical_forms.items()}
        )
        ufo.features.text = f"{ufo.features.text}\n{rules}".lstrip()
    rename_ufo(ufo.info, update.naming)
    _update_info(ufo, update.glyphs.values(), {ord(character) for character in (*names_by_character, *names)})
    ufo.save(path, structure="package", validate=False)

    # The new glyphs bypass `ufo`: point objects for tens of thousands of glyphs would take minutes and gigabytes.
    with UFOWriter(path, validate=False) as writer:
        glyph_set = writer.getGlyphSet()
        file_names = {name.lower() for name in glyph_set.contents.values()}
        generated_characters = set(update.generated_characters)
        height = vertical_metrics.advance if vertical_metrics else 0
        for character, name in names.items():
            file_name = glyph_set.contents[name] = glyphNameToFileName(name, file_names)
            file_names.add(file_name.lower())
            compiled_glyph = update.glyphs[character]
            glyph = annotated_glyphs[name] if name in annotated_glyphs else Glyph(name, unicodes=[ord(character)])
            glyph.width, glyph.height = compiled_glyph.advance, height or glyph.height
            glyph.lib = {**_build_lib(vertical_metrics, character in generated_characters), **glyph.lib}
            (path / "glyphs" / file_name).write_text(format_glif(glyph, compiled_glyph.contours_xml), "utf-8")
        glyph_set.writeContents()
    return height


def _allocate_glyph_names(
    ufo: Font, names_by_character: Mapping[str, str], update: FontUpdate, vertical_metrics: VerticalMetrics | None
) -> tuple[dict[str, str], dict[str, Glyph]]:
    """Name the new glyphs and delete those that they replace. Also returns the deleted glyphs that have annotations."""
    names, annotated_glyphs, used_names = {}, {}, set(ufo.keys())
    stored_glyph_set = ufo.reader.getGlyphSet() if ufo.reader else None
    for character in update.glyphs:
        if character in update.replaced_characters:
            name = names[character] = names_by_character[character]
            if stored_glyph_set and _has_annotations(stored_glyph_set.getGLIF(name), vertical_metrics):
                annotated_glyphs[name] = ufo[name]
            del ufo[name]
        else:
            names[character] = create_glyph_name(character, used_names)
            if character in names_by_character:
                ufo[names_by_character[character]].unicodes.remove(ord(character))
    return names, annotated_glyphs


def _has_annotations(glif: bytes, vertical_metrics: VerticalMetrics | None) -> bool:
    """Return whether `glif` has data that a newly generated glyph lacks. This is faster than loading the glyph."""
    root = fromstring(glif)
    lib = plistlib.fromtree(element) if (element := root.find("lib/dict")) is not None else {}
    return (
        # Format 1 stores anchors in the outline.
        root.get("format") == "1"
        or any(child.tag not in ("advance", "unicode", "outline", "lib") for child in root)
        or not lib.items() <= _build_lib(vertical_metrics, is_generated=True).items()
    )


def _measure_vertical_metrics(ufo: Font, sample_names: list[str]) -> VerticalMetrics | None:
    if ufo.info.openTypeVheaVertTypoAscender is None:
        return None
    glyphs = [ufo[name] for name in sample_names or [".notdef"] if name in ufo]
    origins = [glyph.verticalOrigin for glyph in glyphs if glyph.verticalOrigin is not None]
    heights = [glyph.height for glyph in glyphs if glyph.height]
    return VerticalMetrics(
        round(median_low(origins or [getAttrWithFallback(ufo.info, "openTypeOS2TypoAscender")])),
        round(median_low(heights or [getAttrWithFallback(ufo.info, "unitsPerEm")])),
    )


def _update_info(ufo: Font, glyphs: Collection[CompiledGlyph], code_points: set[int]) -> None:
    info = ufo.info
    info.openTypeOS2UnicodeRanges = sorted(
        {*(info.openTypeOS2UnicodeRanges or ()), *compute_unicode_ranges(code_points)}
    )
    info.openTypeOS2CodePageRanges = sorted({*(info.openTypeOS2CodePageRanges or ()), *compute_code_pages(code_points)})
    ascent, descent = (getAttrWithFallback(info, f"openTypeOS2Win{side}") for side in ("Ascent", "Descent"))
    info.openTypeOS2WinAscent = max([round(ascent), *(glyph.bounds[3] for glyph in glyphs)])
    info.openTypeOS2WinDescent = max([round(descent), *(-glyph.bounds[1] for glyph in glyphs)])


def _build_lib(vertical_metrics: VerticalMetrics | None, is_generated: bool) -> dict[str, str | int]:
    lib: dict[str, str | int] = {"public.markColor": MARK_COLOUR} if is_generated else {}
    return lib | {"public.verticalOrigin": vertical_metrics.origin_y} if vertical_metrics else lib
