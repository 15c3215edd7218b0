"""A UFO made from a TrueType font compiles with fontmake's defaults, and back to the original points."""

import pytest
import ufoLib2
from fontTools.pens.areaPen import AreaPen

from glyphfill.fonts.ufo.truetype_contours import convert_to_cubic, restore_quadratic
from tests.core.font_fixtures import complete_from_source, create_designer_ufo, save_font
from tests.core.fonts.round_trips import (
    compile_with_fontmake_defaults,
    compile_with_glyphfill,
    convert_to_ufo,
    parse_font,
    serialize_font,
    subset_system_font,
)

WENKAI = "truetype/lxgw-wenkai/LXGWWenKai-Regular.ttf"


def measure_area(font, character):
    glyph_set = font.getGlyphSet()
    glyph_set[font.getBestCmap()[ord(character)]].draw(pen := AreaPen(glyph_set))
    return abs(pen.value)


def get_points(font, character):
    glyph = font["glyf"][font.getBestCmap()[ord(character)]]
    return list(glyph.coordinates), [flag & 1 for flag in glyph.flags], glyph.program.getBytecode()


@pytest.mark.parametrize("suffix", [".ttf", ".otf"])
def test_ufo_with_curves_compiles_with_overlap_removal(tmp_path, suffix):
    font = subset_system_font(WENKAI, "永和。")
    compiled = parse_font(compile_with_fontmake_defaults(convert_to_ufo(serialize_font(font), tmp_path).path, suffix))
    for character in "永和。":
        assert measure_area(compiled, character) == pytest.approx(measure_area(font, character), rel=0.01)


def test_unedited_glyphs_have_points_and_instructions_restored(tmp_path):
    font = subset_system_font("truetype/dejavu/DejaVuSans.ttf", "Sag")
    ufo = ufoLib2.Font.open(path := convert_to_ufo(serialize_font(font), tmp_path).path)
    for point in (point for glyph in ufo for contour in glyph for point in contour):
        point.x, point.y = round(point.x), round(point.y)
    edited_glyph = next(glyph for glyph in ufo if glyph.unicode == ord("g"))
    edited_glyph.move((2, 0))
    ufo.save()
    compiled = parse_font(compile_with_glyphfill(path))
    for character in "Sa":
        assert get_points(font, character)[2]
        assert get_points(compiled, character) == get_points(font, character)
    assert compiled["glyf"][edited_glyph.name].xMin == font["glyf"][edited_glyph.name].xMin + 2


def test_contour_without_on_curve_points_is_converted_exactly():
    glyph = ufoLib2.objects.Glyph("dot")
    pen = glyph.getPen()
    pen.qCurveTo((0, 0), (0, 90), (90, 90), (90, 0), None)
    pen.closePath()
    original_points = list(glyph.contours[0])
    glyph.draw(quadratic_area := AreaPen())
    convert_to_cubic(glyph)
    glyph.draw(cubic_area := AreaPen())
    assert cubic_area.value == pytest.approx(-quadratic_area.value)
    assert {point.type for point in glyph.contours[0]} == {None, "curve"}
    assert restore_quadratic(glyph)
    assert list(glyph.contours[0]) == original_points


def test_replaced_glyph_keeps_its_anchors_when_compiled(tmp_path):
    ufo = create_designer_ufo("永和")
    ufo.newGlyph("spring").unicodes = [ord("春")]
    ufo["spring"].appendAnchor({"x": 500, "y": 900, "name": "top"})
    ufo["i"].appendAnchor({"x": 0, "y": 0, "name": "_top"})
    font = parse_font(complete_from_source(tmp_path / "out.ttf", save_font(ufo, tmp_path / "in.ufo"), "春").sfnt)
    subtables = [subtable for lookup in font["GPOS"].table.LookupList.Lookup for subtable in lookup.SubTable]
    assert [subtable.BaseCoverage.glyphs for subtable in subtables if hasattr(subtable, "BaseCoverage")] == [["spring"]]
