import io
import random

import pytest
import ufo2ft
import ufoLib2
import uharfbuzz as hb
from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.ttLib import TTFont

from glyphfill.charsets import KANA, LATIN
from glyphfill.fonts.layout.feature_file import format_feature_file
from tests.core.font_fixtures import complete_from_source, create_designer_ufo, shape_text
from tests.core.fonts.round_trips import serialize_font
from tests.resources import require_system_font

ALL_LOOKUP_TYPES = """
languagesystem DFLT dflt; languagesystem latn dflt; languagesystem latn TRK;
markClass i <anchor 5 9> @TOP;
lookup OFFSET { pos V <3 4 5 0>; } OFFSET;
feature ccmp {
    sub Alpha by A V;
    ignore sub A A' A;
    sub A' [A f] by V;
    rsub f [V A]' V by [A V];
    script latn; language TRK exclude_dflt; sub f by A;
} ccmp;
feature salt { sub V from [A f]; } salt;
feature liga { lookupflag IgnoreMarks; sub f f by f_i; } liga;
feature kern { pos A V -50; pos [A f] [f V] 20; pos V <1 0 2 0> A <0 7 0 0>; pos f V' lookup OFFSET; } kern;
feature curs { pos cursive V <anchor 0 10> <anchor 500 40>; } curs;
feature mark {
    pos base A <anchor 300 700> mark @TOP;
    pos ligature f_i <anchor 100 700> mark @TOP ligComponent <anchor 400 700> mark @TOP;
} mark;
feature mkmk { lookupflag UseMarkFilteringSet [i]; pos mark i <anchor 5 90> mark @TOP; } mkmk;
"""


def generate_random_texts(characters, count):
    rng = random.Random(0)
    for _ in range(count):
        centre_index = rng.randrange(len(characters))
        yield "".join(rng.choices(characters[max(centre_index - 40, 0) : centre_index + 40], k=10))


def recompile_features(sfnt):
    font = TTFont(io.BytesIO(sfnt), recalcBBoxes=False)
    addOpenTypeFeaturesFromString(font, format_feature_file(font))
    return serialize_font(font)


def test_all_lookup_types_shape_identically_after_recompilation():
    ufo = create_designer_ufo()
    ufo.features.text = ALL_LOOKUP_TYPES
    actual_sfnt = recompile_features(expected_sfnt := serialize_font(ufo2ft.compileTTF(ufo)))
    for index, text in enumerate(generate_random_texts("AVfiΑ", 300)):
        assert shape_text(actual_sfnt, text, salt=index % 3) == shape_text(expected_sfnt, text, salt=index % 3)


def test_real_font_shapes_identically_after_recompilation():
    actual_sfnt = recompile_features(
        expected_sfnt := require_system_font("truetype/dejavu/DejaVuSans.ttf").read_bytes()
    )
    for text in generate_random_texts(
        [chr(code_point) for code_point in sorted(hb.Face(expected_sfnt).unicodes) if code_point < 0x700], 300
    ):
        assert shape_text(actual_sfnt, text, dlig=True, case=True) == shape_text(
            expected_sfnt, text, dlig=True, case=True
        )


@pytest.mark.parametrize(
    "font", ["truetype/smiley-sans/SmileySans-Oblique.ttf", "opentype/noto/NotoSansCJK-Regular.ttc"]
)
def test_real_font_kerning_and_features_are_preserved_in_ufo(tmp_path, font):
    latin, kana = LATIN + " ", KANA[:40] + "永和「」，。"
    subset_input = hb.SubsetInput()
    subset_input.unicode_set.update(set(map(ord, latin + kana)))
    expected_sfnt = subset_input.subset(hb.Face(hb.Blob.from_file_path(require_system_font(font)))).blob.data
    (tmp_path / "in.ttf").write_bytes(expected_sfnt)
    ufo = ufoLib2.Font.open(complete_from_source(tmp_path / "out.ufo", tmp_path / "in.ttf").path)
    assert ufo.kerning
    actual_sfnt = serialize_font(ufo2ft.compileOTF(ufo, optimizeCFF=0))
    for text in (*generate_random_texts(latin, 100), *generate_random_texts(kana, 100)):
        for direction in ("ltr", "ttb"):
            assert shape_text(actual_sfnt, text, direction) == shape_text(expected_sfnt, text, direction)
