"""Reading outlines from each type of input, and distinguishing a damaged input from a bug."""

import pytest
from fontTools.pens.areaPen import AreaPen
from fontTools.pens.recordingPen import RecordingPen

from glyphfill.errors import InputError
from glyphfill.fonts import plan_font
from glyphfill.fonts.target_font import open_target_font
from glyphfill.opentype.outline import CurveType, Outline
from glyphfill.raster.canvas import EM_SQUARE
from glyphfill.samples import open_input
from tests.core.font_fixtures import complete_from_source, create_designer_ufo, save_font
from tests.core.fonts.round_trips import parse_font

# Quadratic curves cannot represent the inflection, and an optimizer would merge the two collinear lines.
CUBIC_CONTOURS = [
    ("moveTo", ((100, 0),)),
    ("lineTo", ((300, 0),)),
    ("lineTo", ((800, 0),)),
    ("curveTo", ((413, 277), (951, 431), (707, 703))),
    ("curveTo", ((500, 901), (3, 555), (100, 0))),
    ("closePath", ()),
]


def record_glyph(path, character):
    font = open_input(path).origin.harfbuzz_font
    font.draw_glyph_with_pen(font.get_nominal_glyph(ord(character)), pen := RecordingPen())
    return pen.value


def rewrite_without_generating(output, input_path):
    return plan_font(output, open_input(input_path), "春").write_font([], EM_SQUARE).path


@pytest.mark.parametrize(("input_suffix", "output_suffix"), [(".otf", ".woff2"), (".otf", ".ufo"), (".ufo", ".otf")])
def test_kept_cubic_glyph_has_identical_curves(get_font_path, tmp_path, input_suffix, output_suffix):
    (pen := RecordingPen()).value = CUBIC_CONTOURS
    plan = plan_font(tmp_path / f"first{input_suffix}", open_input(get_font_path("cff.otf")), "春")
    glyph = plan.compiler.compile_glyph("春", Outline.from_draw_function(pen.replay, 1000, CurveType.CUBIC))
    first_path = plan.write_font([glyph], EM_SQUARE).path
    assert open_input(first_path).generated_characters == "春"
    second_path = rewrite_without_generating(tmp_path / f"second{output_suffix}", first_path)
    assert record_glyph(first_path, "春") == record_glyph(second_path, "春") == CUBIC_CONTOURS


def test_kept_quadratic_glyph_has_identical_curves(get_font_path, tmp_path):
    first_path = complete_from_source(tmp_path / "first.ttf", get_font_path("truetype.ttf"), "春", source="kai").path
    second_path = rewrite_without_generating(tmp_path / "second.ttf", first_path)
    assert record_glyph(second_path, "春") == record_glyph(first_path, "春")


def test_cubic_outline_is_converted_for_truetype_output(get_font_path, tmp_path):
    first_path = complete_from_source(tmp_path / "first.otf", get_font_path("cff.otf"), "春").path
    second_path = rewrite_without_generating(tmp_path / "second.ttf", first_path)
    cubic, quadratic = (open_target_font(open_input(p), p.suffix).read_outline("春") for p in (first_path, second_path))
    assert (cubic.curve_type, quadratic.curve_type) == (CurveType.CUBIC, CurveType.QUADRATIC)
    cubic.draw(cubic_area := AreaPen())
    quadratic.draw(quadratic_area := AreaPen())
    assert -quadratic_area.value == pytest.approx(cubic_area.value, rel=0.01)


@pytest.mark.parametrize(
    ("input_name", "suffix", "function_path"),
    [
        ("truetype.ttf", ".ttf", "sfnt.writer.add_metrics"),
        ("cff.otf", ".otf", "sfnt.writer.add_metrics"),
        ("truetype.ttf", ".ufo", "ufo.extraction.extract_layout"),
        ("source.ufo", ".ttf", "ufo.compiler.rename_non_ascii_glyphs"),
        ("source.ufo", ".ufo", "ufo.writer.rename_ufo"),
    ],
)
def test_writer_bug_is_not_reported_as_damage(get_font_path, tmp_path, monkeypatch, input_name, suffix, function_path):
    monkeypatch.setattr(f"glyphfill.fonts.{function_path}", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        complete_from_source(tmp_path / f"out{suffix}", get_font_path(input_name), "春")


def add_illegal_opcode(font):
    font["prep"].program.fromBytecode(b"\x95")


def add_invalid_feature_index(font):
    font["GSUB"].table.ScriptList.ScriptRecord[0].Script.DefaultLangSys.FeatureIndex.append(94)


def truncate_glyph(font):
    font["glyf"].glyphs["f_i"].data = font["glyf"].glyphs["f_i"].data[:16]


@pytest.mark.parametrize(
    ("corrupt", "suffix"), [(add_illegal_opcode, ".ufo"), (add_invalid_feature_index, ".ttf"), (truncate_glyph, ".ufo")]
)
def test_damage_found_while_writing_is_one_line_error(get_font_path, tmp_path, capsys, corrupt, suffix):
    font = parse_font(get_font_path("truetype.ttf").read_bytes())
    font.recalcBBoxes = False
    corrupt(font)
    glyph_set = open_input(save_font(font, tmp_path / "in.ttf"))
    with pytest.raises(InputError, match=r"\A.*in\.ttf is damaged.*\Z"):
        complete_from_source(tmp_path / f"out{suffix}", glyph_set, "。")
    assert not capsys.readouterr().out


def test_malformed_ufo_layer_is_one_line_error(tmp_path):
    ufo = create_designer_ufo("永和")
    ufo.newGlyph("草稿")
    ufo.newLayer("sketches").newGlyph("A")
    path = save_font(ufo, tmp_path / "in.ufo")
    (path / "glyphs.sketches" / "A_.glif").write_text("<glyph")
    glyph_set = open_input(path)
    with pytest.raises(InputError, match=r"\A.*in\.ufo is damaged.*\Z"):
        plan_font(tmp_path / "out.ttf", glyph_set, "春")
