"""Creating a blank UFO, opening an input UFO, and compiling either with ufo2ft."""

import io
from collections.abc import Collection

import ufo2ft
from fontTools.pens.areaPen import AreaPen
from fontTools.pens.pointPen import ReverseContourPointPen
from ufo2ft.constants import TRUETYPE_INSTRUCTIONS_KEY
from ufoLib2 import Font
from ufoLib2.objects import Glyph

from glyphfill.errors import InputError
from glyphfill.fonts.sfnt.metrics import AVERAGE_WIDTH_KEY
from glyphfill.fonts.ufo.glyph_names import rename_non_ascii_glyphs
from glyphfill.fonts.ufo.truetype_contours import restore_quadratic
from glyphfill.fonts.vertical_forms import LANGUAGE_SYSTEM_STATEMENTS
from glyphfill.opentype.outline import CurveType
from glyphfill.opentype.parsing import translate_font_errors
from glyphfill.raster.canvas import CANVAS_SIZE, Placement
from glyphfill.samples.glyph_set import UfoOrigin

BLANK_GLYPH_COUNT = 4
# Above and below the em square. Chinese fonts commonly have a line height of 1.2 to 1.45 ems.
_LINE_MARGIN_EMS = 0.15
_SPACE_WIDTH_EMS = 0.28


def create_blank_ufo(hanzi_placement: Placement) -> Font:
    """Return a font with metrics, spaces and .notdef. Its em square is centred on the canvas of `hanzi_placement`."""
    ufo = Font()
    info, units_per_em, advance = ufo.info, hanzi_placement.units_per_em, round(hanzi_placement.advance)
    ascender = round(hanzi_placement.top - CANVAS_SIZE / 2 * hanzi_placement.units_per_pixel + units_per_em / 2)
    info.familyName, info.styleName, info.versionMajor, info.versionMinor = "Blank", "Regular", 1, 0
    descender, margin = ascender - units_per_em, round(_LINE_MARGIN_EMS * units_per_em)
    info.unitsPerEm, info.ascender, info.descender, info.openTypeOS2Type = units_per_em, ascender, descender, []
    info.openTypeOS2TypoAscender, info.openTypeOS2TypoDescender = ascender, descender
    info.openTypeHheaAscender, info.openTypeHheaDescender = ascender + margin, descender - margin
    info.openTypeOS2TypoLineGap = info.openTypeHheaLineGap = 0
    info.openTypeOS2WinAscent, info.openTypeOS2WinDescent = ascender + margin, max(margin - descender, 0)
    info.openTypeVheaVertTypoAscender, info.openTypeVheaVertTypoDescender = units_per_em // 2, -units_per_em // 2
    info.openTypeVheaVertTypoLineGap = 0
    info.openTypeGaspRangeRecords = [{"rangeMaxPPEM": 0xFFFF, "rangeGaspBehavior": [1, 3]}]  # type: ignore[list-item]
    space_width = round(_SPACE_WIDTH_EMS * units_per_em)
    for name, code_points, width in (
        (".notdef", [], advance),
        ("space", [0x20], space_width),
        ("uni00A0", [0xA0], space_width),
        ("uni3000", [0x3000], advance),
    ):
        ufo.addGlyph(Glyph(name, width, units_per_em, code_points))
        ufo[name].verticalOrigin = ascender
    pen = ufo[".notdef"].getPen()
    for inset, direction in ((units_per_em // 10, 1), (units_per_em // 7, -1)):
        x_min, x_max, y_min, y_max = inset, advance - inset, descender + inset, ascender - inset
        first_corner, *other_corners = [(x_min, y_min), (x_max, y_min), (x_max, y_max), (x_min, y_max)][::direction]
        pen.moveTo(first_corner)
        for corner in other_corners:
            pen.lineTo(corner)
        pen.closePath()
    ufo.glyphOrder, ufo.features.text = list(ufo.keys()), LANGUAGE_SYSTEM_STATEMENTS
    ufo.lib["com.github.googlei18n.ufo2ft.keepGlyphNames"] = False
    return ufo


def compile_blank_font(hanzi_placement: Placement, curve_type: CurveType) -> bytes:
    ufo = create_blank_ufo(hanzi_placement)
    _prepare_contours(ufo, curve_type)
    return _run_ufo2ft(ufo, curve_type)


def open_input_ufo(origin: UfoOrigin) -> Font:
    """Glyphs are loaded lazily."""
    with translate_font_errors(origin.path):
        return Font.open(origin.path, validate=False)


def compile_input_ufo(origin: UfoOrigin, curve_type: CurveType, replaced_characters: Collection[str]) -> bytes:
    """Return the UFO as a TTF or OTF, with empty glyphs for `replaced_characters`."""
    ufo = open_input_ufo(origin)
    _clear_outlines(ufo, [origin.glyph_names[character] for character in replaced_characters])
    rename_non_ascii_glyphs(ufo)
    _prepare_contours(ufo, curve_type)
    try:
        return _run_ufo2ft(ufo, curve_type)
    except Exception as error:
        # ufo2ft parses the features, info and lib, and raises any type of exception if they are invalid.
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{origin.path} cannot be compiled ({cause}). Repair it, or write a .ufo instead.") from error


def _clear_outlines(ufo: Font, glyph_names: Collection[str]) -> None:
    """Keep the anchors and lib of each glyph. Reading it without a pen skips the outline, which is most of the cost."""
    assert ufo.reader
    glyph_set = ufo.reader.getGlyphSet()
    for name in glyph_names:
        glyph_set.readGlyph(name, glyph := Glyph(name))
        # An advance of 0 excludes the glyph from `xAvgCharWidth`.
        glyph.width = 0
        glyph.lib.pop(TRUETYPE_INSTRUCTIONS_KEY, None)
        ufo.layers.defaultLayer.insertGlyph(glyph, copy=False)


def _prepare_contours(ufo: Font, curve_type: CurveType) -> None:
    is_truetype = curve_type is CurveType.QUADRATIC
    for glyph in ufo:
        if not (is_truetype and restore_quadratic(glyph)):
            _orient_contours(glyph, clockwise=is_truetype)


def _run_ufo2ft(ufo: Font, curve_type: CurveType) -> bytes:
    if curve_type is CurveType.QUADRATIC:
        font = ufo2ft.compileTTF(ufo, inplace=True, reverseDirection=False, rememberCurveType=False)
    else:
        font = ufo2ft.compileOTF(ufo, inplace=True, optimizeCFF=ufo2ft.CFFOptimization.SPECIALIZE)
    font["OS/2"].xAvgCharWidth = ufo.lib.get(AVERAGE_WIDTH_KEY, font["OS/2"].xAvgCharWidth)
    file = io.BytesIO()
    font.save(file)
    return file.getvalue()


def _orient_contours(glyph: Glyph, clockwise: bool) -> None:
    """Reverse the contours only if their direction is wrong, because TrueType instructions address points by index."""
    area_pen = AreaPen()
    contours = [contour for contour in glyph.contours if not contour.open]
    for contour in contours:
        contour.draw(area_pen)
    if area_pen.value and (area_pen.value < 0) != clockwise:
        glyph.clearContours()
        for contour in contours:
            contour.drawPoints(ReverseContourPointPen(glyph.getPointPen()))
