"""Compiling a UFO and comparing fonts, for the tests that convert a font to a UFO and back."""

import io
import itertools

import ufo2ft
import ufoLib2
import uharfbuzz as hb
from fontTools.ttLib import TTFont

from tests.core.font_fixtures import complete_from_source
from tests.resources import require_system_font


def serialize_font(font):
    font.save(file := io.BytesIO())
    return file.getvalue()


def parse_font(sfnt):
    return TTFont(io.BytesIO(sfnt))


def subset_system_font(relative_path, text, face_index=0):
    subset_input = hb.SubsetInput()
    subset_input.unicode_set.update(set(map(ord, text)))
    subset_input.layout_feature_tag_set.clear()
    subset_input.layout_feature_tag_set.invert()
    subset_input.flags |= hb.SubsetFlags.NOTDEF_OUTLINE
    return parse_font(
        subset_input.subset(hb.Face(hb.Blob.from_file_path(require_system_font(relative_path)), face_index)).blob.data
    )


def convert_to_ufo(sfnt, directory, charset="海", **options):
    (input_path := directory / "input.ttf").write_bytes(sfnt)
    return complete_from_source(directory / "round1.ufo", input_path, charset, **options)


def compile_with_glyphfill(ufo_path, suffix=".ttf"):
    return complete_from_source(ufo_path.with_name(f"round2{suffix}"), ufo_path, "海").sfnt


def compile_with_fontmake_defaults(ufo_path, suffix=".ttf"):
    """fontmake calls ufo2ft with overlap removal. Subroutinization is disabled for speed."""
    ufo = ufoLib2.Font.open(ufo_path)
    if suffix == ".ttf":
        return serialize_font(ufo2ft.compileTTF(ufo, removeOverlaps=True))
    return serialize_font(ufo2ft.compileOTF(ufo, removeOverlaps=True, optimizeCFF=1))


COMPILERS = (compile_with_glyphfill, compile_with_fontmake_defaults)


def find_shaping_differences(expected_sfnt, actual_sfnt, text, directions=("ltr",)):
    """Shape `text` with each feature in each language system of either font, and in some that neither lists."""
    fonts = [hb.Font(hb.Face(sfnt)) for sfnt in (expected_sfnt, actual_sfnt)]
    language_systems, features = {("thai", "dflt"), ("grek", "dflt"), ("hani", "ZHS "), ("latn", "NLD ")}, {"none"}
    for font, tag in itertools.product(map(parse_font, (expected_sfnt, actual_sfnt)), ("GSUB", "GPOS")):
        if tag in font:
            features |= {record.FeatureTag for record in font[tag].table.FeatureList.FeatureRecord}
            for record in font[tag].table.ScriptList.ScriptRecord:
                languages = ["dflt", *(language.LangSysTag for language in record.Script.LangSysRecord)]
                language_systems |= {(record.ScriptTag, language) for language in languages}
    return [
        case
        for case in itertools.product(sorted(language_systems), sorted(features), directions)
        if _shape_text(fonts[0], text, *case) != _shape_text(fonts[1], text, *case)
    ]


def _shape_text(font, text, language_system, feature, direction):
    buffer = hb.Buffer()
    buffer.add_str(text)
    buffer.set_script_from_ot_tag(str(language_system[0]))
    buffer.set_language_from_ot_tag(str(language_system[1]))
    buffer.direction = direction
    hb.shape(font, buffer, {str(feature): True})
    return [
        (info.codepoint, glyph_position.position)
        for info, glyph_position in zip(buffer.glyph_infos, buffer.glyph_positions, strict=True)
    ]
