import unicodedata

import pytest
from click.testing import CliRunner

from glyphfill import charsets
from glyphfill.errors import InputError
from glyphfill.suggestions import suggest_characters
from glyphfill_cli.main import glyphfill


@pytest.mark.parametrize(
    "text",
    [
        "U+6C38\r\nU+548C\r\nU+20087\r\n",
        "u+6c38, u+548c, u+20087;",
        "U+6C38U+548CU+00020087",
        "Ｕ＋６Ｃ３８、U＋548C、U+ 20087",
        "U+6C38\t永\n和 (U+548C)\n𠂇,U+20087",
        "永 U+548C 𠂇",
        "# Names\nU+6C38  # yong\n\nU+548C#he\nU+20087",
        "0x6C38 永 CJK UNIFIED IDEOGRAPH-6C38\n0x548C 和 CJK UNIFIED IDEOGRAPH-548C\n0x20087",
        '["0x6c38", "0x548c", "0x20087"]',
        "uni6C38 uni548C U+20087",
        r"\u6c38\u548c\ud840\udc87",
        r"\u{6C38}\x{548C}\U00020087",
        "&#x6C38;&#21644;&#x20087;",
        "6C38\n548C\n20087\n",
        "# Names\nu6C38,u548C,u20087",
    ],
)
def test_code_point_notation_is_decoded(tmp_path, text):
    (tmp_path / "list.txt").write_bytes(text.encode("utf-8-sig"))
    assert charsets.load(tmp_path / "list.txt") == "永和𠂇"


@pytest.mark.parametrize(
    "text", ["U+4E00-4E0F", "U+4E00..U+4E0F", "U+4E00 – U+4E0F", "0x4E00~0x4E0F", "U+4E0?", "4E00..4E0F"]
)
def test_range_includes_both_bounds(text):
    assert charsets.parse_characters(text) == "".join(map(chr, range(0x4E00, 0x4E10)))


def test_range_omits_unassigned_and_invisible_code_points():
    assert charsets.parse_characters("U+1F-22, U+3040-3042, U+D7FC-DFFF") == '!"ぁあ'


@pytest.mark.parametrize(
    "text",
    [
        charsets.LATIN,
        charsets.PUNCTUATION,
        "1920x1080",
        "CPU+2024",
        "U+",
        "uniface",
        "0xFF00FF",
        "5678",
        "2024 2025",
        "FADE,ACE",
        "#永, (和)",
        "\\user&#;",
    ],
)
def test_text_without_notation_is_literal(text):
    assert charsets.parse_characters(text) == charsets.deduplicate_characters(text.replace(" ", ""))


def test_literal_lines_keep_their_punctuation_beside_lines_in_notation():
    assert charsets.parse_characters("U+6C38,U+548C\n#，（）") == "永和#，（）"


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("U+110000", r"U\+110000 is a surrogate or is above"),
        (r"\ud840", "surrogate"),
        ("U+9FFF-4E00", "ascending"),
        ("U+0-10FFFF U+1-10FFFF", "limit"),
        ("6728\n6797\n", "hexadecimal or decimal"),
        ("27704 21644", "hexadecimal or decimal"),
    ],
)
def test_invalid_or_ambiguous_notation_is_rejected(tmp_path, text, expected_message):
    (tmp_path / "list.txt").write_text(text)
    with pytest.raises(InputError, match=f"list.txt.*{expected_message}"):
        charsets.load(tmp_path / "list.txt")


def test_combining_sequences_are_composed():
    assert charsets.parse_characters(unicodedata.normalize("NFD", "がパǚé한")) == "がパǚé한"
    assert charsets.parse_characters(r"\u304b\u3099") == "が"


def test_compatibility_ideographs_are_preserved_beside_composed_sequences():
    singletons = "\uf900\ufa10\U0002f800\u2126\u2329"
    assert charsets.parse_characters(f"か\u3099{singletons}は\u309aU+F901") == f"が{singletons}ぱ\uf901"
    assert charsets.load_charsets([], charsets.get_gbk()) == charsets.get_gbk()


def test_charsets_and_text_are_joined_in_order(tmp_path):
    (tmp_path / "list.txt").write_text("U+20087 啊", "utf-8")
    joined = charsets.load_charsets([tmp_path / "list.txt", "gb2312-1"], "か\u3099永")
    assert joined == "𠂇" + charsets.get_gb2312_level_1() + "が"


def test_suggest_joins_repeated_drawn_lists(tmp_path):
    first, second = suggest_characters(2)
    (tmp_path / "first.txt").write_text(f"U+{ord(first):04X}")
    (tmp_path / "second.txt").write_text(second, "utf-8")
    arguments = ["suggest", "--count=3", f"--drawn={tmp_path / 'first.txt'}", f"--drawn={tmp_path / 'second.txt'}"]
    assert CliRunner().invoke(glyphfill, arguments).stdout.strip() == suggest_characters(3, first + second)
