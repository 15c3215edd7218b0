"""Text shapes identically before and after a font is converted to a UFO."""

import pytest
import ufo2ft
import ufoLib2
import uharfbuzz as hb
from fontTools.feaLib.builder import addOpenTypeFeaturesFromString

from tests.core.font_fixtures import SAMPLE_CHARACTERS, create_designer_ufo
from tests.core.fonts.round_trips import (
    COMPILERS,
    compile_with_glyphfill,
    convert_to_ufo,
    find_shaping_differences,
    parse_font,
    serialize_font,
    subset_system_font,
)

SYSTEMS = "languagesystem DFLT dflt; languagesystem latn dflt; languagesystem latn TRK; languagesystem hani dflt;"
TEXT = "AVAfiVf永AΑVVi"
# Feature code, and whether a UFO's kerning can express its pairs.
CASES = {
    "kerning in all systems": ("feature kern { pos A V -50; } kern; feature halt { pos V -9; } halt;", True),
    "kerning in one language": ("feature kern { script latn; language TRK; pos A V -50; } kern;", False),
    "plain and contextual kerning": ("feature kern { pos A V -50; pos V f' 7 i; } kern;", True),
    "lookup shared by two features": (
        "lookup PAIR { pos A V -50; } PAIR; feature kern { lookup PAIR; } kern; feature ss02 { lookup PAIR; } ss02;",
        False,
    ),
    "shadowed subtable": (
        "feature ss02 { pos [A f] [i] 0; pos [V] [i] 3; subtable; pos [A f] [V] -50; } ss02;",
        False,
    ),
    "required feature": ("feature ss03 { script latn; language TRK required; sub A by V; } ss03;", False),
    "explicit aalt": ("feature aalt { sub A from [f V]; } aalt; feature salt { sub V by i; } salt;", False),
}


def compile_features(feature_text):
    ufo = create_designer_ufo("永和")
    ufo.features.text = ""
    ufo.kerning.clear()
    font = ufo2ft.compileTTF(ufo)
    addOpenTypeFeaturesFromString(font, SYSTEMS + feature_text)
    return font


def assert_same_shaping(font, directory, text=TEXT, directions=("ltr",), charset="海"):
    sfnt = serialize_font(font)
    path = convert_to_ufo(sfnt, directory, charset).path
    compiled_fonts = [compile_font(path) for compile_font in COMPILERS]
    for compiled in compiled_fonts:
        assert find_shaping_differences(sfnt, compiled, text, directions) == []
    return ufoLib2.Font.open(path), compiled_fonts


@pytest.mark.parametrize("case", CASES)
def test_features_are_preserved_in_every_language_system(tmp_path, case):
    feature_text, has_editable_kerning = CASES[case]
    ufo, _ = assert_same_shaping(compile_features(feature_text), tmp_path, charset="海あ")
    assert bool(ufo.kerning) == has_editable_kerning


def test_kerning_that_ufo2ft_split_by_script_stays_editable(tmp_path):
    ufo = create_designer_ufo("永和")
    ufo.features.text += "feature halt { pos V -9; } halt;"
    assert assert_same_shaping(ufo2ft.compileTTF(ufo), tmp_path)[0].kerning == ufo.kerning


def test_kerning_is_preserved_with_unknown_script_tag(tmp_path):
    assert_same_shaping(compile_features("languagesystem qqqq dflt; feature kern { pos A V -50; } kern;"), tmp_path)


def test_language_without_features_does_not_inherit_them(tmp_path):
    font = compile_features("feature liga { sub f i by f_i; } liga;")
    font["GSUB"].table.ScriptList.ScriptRecord[-1].Script.LangSysRecord[0].LangSys.FeatureIndex = []
    assert_same_shaping(font, tmp_path)


def test_lookup_that_is_nested_and_applied_keeps_its_order(tmp_path):
    font = compile_features(
        "lookup CALLED { sub A by f; } CALLED; lookup CALLER { sub A' lookup CALLED i; sub A' V by i; } CALLER;"
        "feature calt { lookup CALLED; lookup CALLER; } calt;"
    )
    lookups = font["GSUB"].table.LookupList.Lookup
    lookups.append(lookups[0])
    font["GSUB"].table.FeatureList.FeatureRecord[0].Feature.LookupListIndex = [1, len(lookups) - 1]
    subtable = lookups[1].SubTable[0]
    rule = subtable if subtable.Format == 3 else subtable.ChainSubRuleSet[0].ChainSubRule[0]
    rule.SubstLookupRecord[0].LookupListIndex = len(lookups) - 1
    assert_same_shaping(font, tmp_path, "AVAiA")


def test_noto_keeps_baselines_and_cjk_positioning(tmp_path):
    text = "直骨「」，。あアAVTo "
    font = subset_system_font("opentype/noto/NotoSansCJK-Regular.ttc", text + SAMPLE_CHARACTERS[:2], face_index=2)
    for record in font["GPOS"].table.ScriptList.ScriptRecord:
        record.Script.LangSysRecord = []
    ufo, compiled_fonts = assert_same_shaping(font, tmp_path, text, ("ltr", "ttb"))
    assert ufo.kerning
    for sfnt in compiled_fonts:
        assert parse_font(sfnt)["BASE"].compile(font) == font["BASE"].compile(font)
        buffer = hb.Buffer()
        buffer.add_str("直「")
        buffer.guess_segment_properties()
        buffer.language = "zh-cn"
        hb.shape(hb.Font(hb.Face(sfnt)), buffer, {"halt": True})
        assert [position.x_advance for position in buffer.glyph_positions] == [1000, 500]


def test_vertical_origins_follow_the_stored_bounds(tmp_path):
    font = parse_font(serialize_font(compile_features("")))
    font.recalcBBoxes = False
    font["glyf"]["A"].yMax += 40
    font["vmtx"]["space"] = (1000, 123)
    assert_same_shaping(font, tmp_path, "A 永", ("ttb",))


def test_feature_labels_carets_and_extents_are_preserved(tmp_path):
    font = compile_features("""
        feature ss01 { featureNames { name "Round \\0022A\\0022"; name 3 1 0x804 "\\5706"; }; sub A by V; } ss01;
        feature cv01 { cvParameters { FeatUILabelNameID { name "Tail"; }; Character 0x66; }; sub f by i; } cv01;
        feature size { parameters 10.0 0; } size;
        table GDEF { LigatureCaretByPos f_i 300; } GDEF;
        table BASE {
            HorizAxis.BaseTagList ideo romn; HorizAxis.BaseScriptList hani ideo -120 0;
            HorizAxis.MinMax hani dflt -200, 900;
        } BASE;
    """)
    actual = parse_font(compile_with_glyphfill(convert_to_ufo(serialize_font(font), tmp_path).path))
    parameters = {
        record.FeatureTag: record.Feature.FeatureParams
        for tag in ("GSUB", "GPOS")
        for record in actual[tag].table.FeatureList.FeatureRecord
    }
    labels = {str(record) for record in actual["name"].names if record.nameID == parameters["ss01"].UINameID}
    assert labels == {'Round "A"', "圆"}
    assert actual["name"].getDebugName(parameters["cv01"].FeatUILabelNameID) == "Tail"
    assert (parameters["cv01"].Character, parameters["size"].DesignSize) == ([0x66], 10)
    assert actual["GDEF"].table.LigCaretList.LigGlyph[0].CaretValue[0].Coordinate == 300
    assert actual["BASE"].compile(actual) == font["BASE"].compile(font)


def test_language_specific_aalt_is_reported(tmp_path):
    font = compile_features("feature salt { script latn; sub A by V; } salt; feature liga { sub f i by f_i; } liga;")
    font["GSUB"].table.FeatureList.FeatureRecord[-1].FeatureTag = "aalt"
    assert any("aalt" in note for note in convert_to_ufo(serialize_font(font), tmp_path).notes)
