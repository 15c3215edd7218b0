"""Small input fonts, and their completion with a bundled source in place of a style."""

import io
from functools import cache

import numpy as np
import ufo2ft
import uharfbuzz as hb
from fontTools.designspaceLib import DesignSpaceDocument
from fontTools.pens.transformPen import TransformPen
from fontTools.ttLib import TTFont, newTable
from fontTools.ttLib.tables.ttProgram import Program
from ufoLib2 import Font

from glyphfill.fonts import plan_font
from glyphfill.raster.canvas import EM_SQUARE, scale_placement, to_ink
from glyphfill.samples import open_input, read_source_sfnt
from glyphfill.sources.library import DATA_DIRECTORY, bundled
from glyphfill.tracing import trace
from tests.resources import require_system_font

SAMPLE_CHARACTERS = "永和九年在山之初会于日月"
REQUESTED_CHARACTERS = "春天来了风雨"
FEATURES = """
languagesystem DFLT dflt;
languagesystem latn dflt;
languagesystem hani dflt;
feature liga { sub f i by f_i; } liga;
feature calt { sub A' i by V; } calt;
feature ss01 { sub uni6C38 by uni6C38.alt; } ss01;
"""


@cache
def _load_sans_font():
    return hb.Font(hb.Face(read_source_sfnt(DATA_DIRECTORY / "hei.woff2")))


def draw_character(character, pen, transform=(1, 0, 0, 1, 0, 0)):
    """Draw `character` of the bundled Hei source, at 1,000 units per em."""
    if character != " ":
        _load_sans_font().draw_glyph_with_pen(
            _load_sans_font().get_nominal_glyph(ord(character)), TransformPen(pen, transform)
        )


def create_designer_ufo(characters=SAMPLE_CHARACTERS, units_per_em=1000, width_scale=1.0, slant=0.0, offset_y=0.0):
    """Return a UFO with Latin, kerning, features, an unencoded glyph, a component and vertical metrics."""
    ufo, scale = Font(), units_per_em / 1000
    info = ufo.info
    info.familyName, info.styleName, info.unitsPerEm, info.copyright = "Orchid", "Regular", units_per_em, "A designer"
    info.versionMajor, info.versionMinor, info.openTypeOS2Type = 1, 0, []
    info.ascender, info.descender = round(870 * scale), round(-130 * scale)
    info.openTypeHheaAscender, info.openTypeHheaDescender, info.openTypeHheaLineGap = (
        round(1010 * scale),
        round(-270 * scale),
        7,
    )
    info.openTypeOS2WinAscent, info.openTypeOS2WinDescent = round(800 * scale), round(50 * scale)
    info.openTypeVheaVertTypoAscender, info.openTypeVheaVertTypoDescender = round(500 * scale), round(-500 * scale)
    info.openTypeVheaVertTypoLineGap = 0
    hanzi = [(f"uni{ord(c):04X}", c, [ord(c)], 1000) for c in characters]
    latin = [(c, c, [ord(c)], 560) for c in "AVfi"]
    other_glyphs = [("space", " ", [32], 250), ("f_i", "h", [], 700), ("uni6C38.alt", "水", [], 1000)]
    for name, character, code_points, advance in (*hanzi, *latin, *other_glyphs):
        glyph = ufo.newGlyph(name)
        glyph.unicodes, glyph.width = code_points, round(advance * scale * width_scale)
        glyph.height, glyph.verticalOrigin = round(1050 * scale), round(900 * scale)
        draw_character(character, glyph.getPen(), (scale * width_scale, 0, scale * slant, scale, 0, scale * offset_y))
        for point in (point for contour in glyph for point in contour):
            point.x, point.y = round(point.x), round(point.y)
    alpha = ufo.newGlyph("Alpha")
    alpha.unicodes, alpha.width, alpha.height = [0x391], ufo["A"].width, ufo["A"].height
    alpha.getPen().addComponent("A", (1, 0, 0, 1, 0, 0))
    ufo.kerning["A", "V"] = round(-80 * scale)
    ufo.features.text = FEATURES if "永" in characters else ""
    return ufo


def compile_hinted_ttf(ufo):
    font = ufo2ft.compileTTF(ufo)
    for tag in ("fpgm", "prep"):
        font[tag] = newTable(tag)
        font[tag].program = _create_program(b"\xb0\x01\x21")
    font["glyf"]["A"].program = _create_program(b"\xb0\x00\x2f")
    font["maxp"].maxStackElements, font["maxp"].maxSizeOfInstructions = 8, 3
    return font


def _create_program(bytecode):
    program = Program()
    program.fromBytecode(bytecode)
    return program


def create_variable_font(cff=False):
    """The default instance is Thin. The horizontal scale is 0.5 at wght=100 and 1 at wght=600."""
    designspace = DesignSpaceDocument()
    designspace.addAxisDescriptor(name="Weight", tag="wght", minimum=100, default=100, maximum=700)
    for weight, width_scale in ((100, 0.5), (700, 1.1)):
        designspace.addSourceDescriptor(
            font=create_designer_ufo(width_scale=width_scale), location={"Weight": weight}, name=str(weight)
        )
    for style_name, weight in (("Thin", 100), ("Regular", 400), ("Bold", 700)):
        designspace.addInstanceDescriptor(familyName="Orchid", styleName=style_name, location={"Weight": weight})
    return (ufo2ft.compileVariableCFF2 if cff else ufo2ft.compileVariableTTF)(designspace)


def create_cid_keyed_otf():
    face = hb.Face(hb.Blob.from_file_path(require_system_font("opentype/noto/NotoSansCJK-Regular.ttc")), 2)
    subset_input = hb.SubsetInput()
    subset_input.unicode_set.update({ord(c) for c in SAMPLE_CHARACTERS + "AVfi 「"})
    subset_input.flags |= hb.SubsetFlags.NOTDEF_OUTLINE
    return TTFont(io.BytesIO(subset_input.subset(face).blob.data))


FONT_FACTORIES = {
    "truetype.ttf": lambda: compile_hinted_ttf(create_designer_ufo()),
    "cff.otf": lambda: ufo2ft.compileOTF(create_designer_ufo()),
    "cid.otf": create_cid_keyed_otf,
    "variable.ttf": create_variable_font,
    "variable.otf": lambda: create_variable_font(cff=True),
    "source.ufo": create_designer_ufo,
}


def save_font(font, path):
    font.save(path)
    return path


@cache
def trace_source_glyph(character, source, placement):
    glyph = bundled(source).draw(character)
    return trace(glyph.coverage, placement)


def complete_from_source(output, glyph_set, charset=REQUESTED_CHARACTERS, source="song", **options):
    """`glyph_set` may also be a path."""
    glyph_set = open_input(glyph_set) if hasattr(glyph_set, "suffix") else glyph_set
    plan = plan_font(output, glyph_set, charset, **options)
    source_glyphs = ((c, glyph) for c in plan.missing_characters if (glyph := bundled(source).draw(c)))
    glyphs = [
        plan.compiler.compile_glyph(c, trace_source_glyph(c, source, plan.compiler.convert_placement(glyph.placement)))
        for c, glyph in source_glyphs
    ]
    return plan.write_font(glyphs, bundled(source).hanzi_placement)


def render_character(glyph_set, character):
    """Render `character` of `glyph_set` on `EM_SQUARE`."""
    return glyph_set.origin.render_glyph(character, scale_placement(EM_SQUARE, glyph_set.placement.units_per_em))


def compute_overlap(first, second):
    first, second = to_ink(np.asarray(first)), to_ink(np.asarray(second))
    return (first & second).sum() / (first | second).sum()


def shape_text(sfnt, text, direction="ltr", **features):
    """Return the ID and position of each shaped glyph."""
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    buffer.direction = direction
    hb.shape(hb.Font(hb.Face(sfnt)), buffer, features)
    return [
        (info.codepoint, glyph_position.position)
        for info, glyph_position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
    ]
