"""Colour tables, `xAvgCharWidth` and family names in every output format."""

import pytest
import ufo2ft
import ufoLib2
from fontTools.colorLib.builder import buildCOLR, buildCPAL, populateCOLRv0
from fontTools.colorLib.unbuilder import unbuildColrV1
from fontTools.ttLib import newTable
from fontTools.ttLib.tables import sbixGlyph, sbixStrike
from fontTools.ttLib.tables.DefaultTable import DefaultTable
from fontTools.ttLib.tables.otTables import PaintFormat
from ufo2ft.constants import COLOR_LAYERS_KEY

from tests.core.font_fixtures import complete_from_source, create_designer_ufo, save_font
from tests.core.fonts.round_trips import COMPILERS, compile_with_glyphfill, convert_to_ufo, parse_font, serialize_font

PALETTES = [[(1, 0, 0, 1), (0.2, 0.4, 0.6, 0.8)], [(0, 0, 0, 1), (0, 1, 0, 1)]]
LAYERS = {"uni6C38": [("uni6C38.alt", 1), ("A", 0xFFFF)]}
GRADIENT = {
    "Format": PaintFormat.PaintLinearGradient,
    "ColorLine": {"Extend": "reflect", "ColorStop": [(0, 0), (0.5, 1)]},
    **dict(zip(("x0", "y0", "x1", "y1", "x2", "y2"), (0, 0, 900, 0, 0, 900), strict=True)),
}
SOLID = {"Format": PaintFormat.PaintSolid, "PaletteIndex": 1, "Alpha": 0.5}
PAINTS = {
    "uni548C": (
        PaintFormat.PaintColrLayers,
        [(PaintFormat.PaintGlyph, GRADIENT, "V"), (PaintFormat.PaintGlyph, SOLID, "f")],
    )
}


def create_colour_font(variant):
    font = ufo2ft.compileTTF(create_designer_ufo("永和"))
    glyph_ids = font.getReverseGlyphMap()
    font["CPAL"] = buildCPAL(PALETTES)
    if variant in ("version 0", "labelled palettes"):
        font["COLR"] = buildCOLR(LAYERS)
    else:
        font["COLR"] = buildCOLR(LAYERS | PAINTS, glyphMap=glyph_ids, clipBoxes={"uni548C": (0, -9, 990, 880)})
    if variant == "version 1 with fallback":
        populateCOLRv0(font["COLR"].table, {"uni548C": [("V", 0)]}, glyph_ids)
    if variant == "labelled palettes":
        font["CPAL"] = buildCPAL(PALETTES, [1, 2], ["Light", "Dark"], nameTable=font["name"])
    return serialize_font(font)


def describe_colours(sfnt):
    font = parse_font(sfnt)
    # Some outputs have no glyph names.
    font.setGlyphOrder([f"glyph{index}" for index in range(font["maxp"].numGlyphs)])
    colr, cpal = font["COLR"], font["CPAL"]
    layers = colr._decompileColorLayersV0(colr.table) if colr.version else colr.ColorLayers
    return (
        {name: [(layer.name, layer.colorID) for layer in row] for name, row in layers.items()},
        colr.version and unbuildColrV1(colr.table.LayerList, colr.table.BaseGlyphList),
        colr.version and {name: box.as_tuple() for name, box in colr.table.ClipList.clips.items()},
        cpal.palettes,
        cpal.version and (cpal.paletteTypes, list(map(font["name"].getDebugName, cpal.paletteLabels))),
    )


@pytest.mark.parametrize("variant", ["version 0", "version 1", "version 1 with fallback", "labelled palettes"])
def test_colours_are_preserved_in_every_format(tmp_path, variant):
    sfnt = create_colour_font(variant)
    ufo_path = convert_to_ufo(sfnt, tmp_path).path
    assert (COLOR_LAYERS_KEY in ufoLib2.Font.open(ufo_path).lib) == (variant in ("version 0", "version 1"))
    outputs = [compile_font(ufo_path) for compile_font in COMPILERS] + [compile_with_glyphfill(ufo_path, ".otf")]
    for suffix in (".ttf", ".otf", ".woff2"):
        outputs.append(complete_from_source(tmp_path / f"direct{suffix}", tmp_path / "input.ttf", "海").sfnt)
    for output in outputs:
        assert describe_colours(output) == describe_colours(sfnt)


def test_other_tables_are_preserved_in_a_ufo_or_reported(tmp_path):
    font = ufo2ft.compileTTF(create_designer_ufo("永和"))
    font["meta"], font["morx"] = newTable("meta"), DefaultTable("morx")
    font["meta"].data, font["morx"].data = {"dlng": "Hans"}, b"\0\2\0\0\0\0\0\0"
    written = convert_to_ufo(serialize_font(font), tmp_path)
    assert any("cannot hold these tables: morx (Apple layout)." in note for note in written.notes)
    assert parse_font(compile_with_glyphfill(written.path))["meta"].data == {"dlng": "Hans"}


def test_colour_bitmaps_are_preserved_in_a_ufo(tmp_path):
    font, strike = ufo2ft.compileTTF(create_designer_ufo("永和")), sbixStrike.Strike(ppem=20)
    strike.glyphs["A"] = sbixGlyph.Glyph(glyphName="A", graphicType="png ", imageData=b"image")
    font["sbix"] = newTable("sbix")
    font["sbix"].strikes[20] = strike
    actual = parse_font(compile_with_glyphfill(convert_to_ufo(serialize_font(font), tmp_path).path))
    assert actual["sbix"].strikes[20].glyphs["A"].imageData == b"image"


def create_width_font(variant):
    ufo = create_designer_ufo("永和")
    if variant != "equal letter widths":
        ufo["i"].width = 300
    if variant == "dual width":
        for glyph in ufo:
            glyph.width = 1000 if glyph.width == 1000 else 500
    ufo.info.postscriptIsFixedPitch = variant == "isFixedPitch"
    ufo.info.openTypeOS2Panose = [2, 0, 0, 9 if variant == "PANOSE" else 3, 0, 0, 0, 0, 0, 0]
    font = ufo2ft.compileTTF(ufo)
    if variant == "half an em":
        font["OS/2"].xAvgCharWidth = 500
    return font


@pytest.mark.parametrize("variant", ["isFixedPitch", "PANOSE", "equal letter widths", "dual width", "half an em"])
def test_fixed_average_width_is_preserved(tmp_path, variant):
    font = create_width_font(variant)
    ufo_path = convert_to_ufo(serialize_font(font), tmp_path).path
    for sfnt in (
        compile_with_glyphfill(ufo_path),
        complete_from_source(tmp_path / "a.otf", tmp_path / "input.ttf", "海").sfnt,
    ):
        assert parse_font(sfnt)["OS/2"].xAvgCharWidth == font["OS/2"].xAvgCharWidth


def test_proportional_average_width_is_recalculated(tmp_path):
    font = create_width_font("proportional")
    actual = parse_font(complete_from_source(tmp_path / "out.ttf", save_font(font, tmp_path / "in.ttf"), "海").sfnt)
    advances = [advance for advance, _ in actual["hmtx"].metrics.values()]
    assert actual["OS/2"].xAvgCharWidth == round(sum(advances) / len(advances)) > font["OS/2"].xAvgCharWidth


def get_names(sfnt, name_id):
    return {record.langID: str(record) for record in parse_font(sfnt)["name"].names if record.nameID == name_id}


def create_named_font(style):
    ufo = create_designer_ufo("永和")
    ufo.info.familyName, ufo.info.styleName = "Orchid Pavilion Sans SC", style
    font = ufo2ft.compileTTF(ufo)
    font["name"].setName("兰亭" * 10, 16, 3, 1, 0x804)
    return serialize_font(font)


@pytest.mark.parametrize("family", [None, "A" * 63, "兰" + "𠂇" * 20])
def test_name_id_1_fits_windows_menus_in_every_language(tmp_path, family):
    sfnt = create_named_font("Condensed ExtraLight")
    ufo_path = convert_to_ufo(sfnt, tmp_path, family=family).path
    written = complete_from_source(tmp_path / "direct.ttf", tmp_path / "input.ttf", "海", family=family)
    for output in (written.sfnt, serialize_font(ufo2ft.compileTTF(ufoLib2.Font.open(ufo_path)))):
        menu_names = get_names(output, 1)
        assert menu_names.keys() == get_names(output, 16).keys() == {0x409, 0x409 if family == "A" * 63 else 0x804}
        assert all(len(name.encode("utf-16-le")) <= 2 * 31 for name in menu_names.values())
        assert get_names(output, 16)[0x409] == (family or "Orchid Pavilion Sans Glyphfill")
        assert get_names(output, 17)[0x409] == "Condensed ExtraLight"


def test_truncated_menu_names_stay_distinct(tmp_path):
    (path := tmp_path / "in.ttf").write_bytes(create_named_font("Regular"))
    families = [f"Orchid Pavilion Handwriting Edition {number}" for number in (1, 2)]
    outputs = [complete_from_source(tmp_path / f"{family}.ttf", path, "海", family=family).sfnt for family in families]
    assert [get_names(output, 16)[0x409] for output in outputs] == families
    assert get_names(outputs[0], 1) != get_names(outputs[1], 1)


def test_unset_weight_and_width_classes_become_regular_in_ufo(truetype_font, tmp_path):
    truetype_font["OS/2"].usWeightClass = truetype_font["OS/2"].usWidthClass = 0
    info = ufoLib2.Font.open(convert_to_ufo(serialize_font(truetype_font), tmp_path).path).info
    assert (info.openTypeOS2WeightClass, info.openTypeOS2WidthClass) == (400, 5)
