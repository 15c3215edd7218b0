import pytest

from glyphfill import charsets
from glyphfill.errors import InputError


@pytest.mark.parametrize(
    ("name", "expected_count"), [("gb2312-1", 3755), ("gb2312", 6763), ("GBK", 21003), ("gb18030-2000", 27533)]
)
def test_named_sets_have_their_standard_counts_and_no_private_use(name, expected_count):
    characters = charsets.load(name)
    assert len(set(characters)) == len(characters) == expected_count
    assert not [c for c in characters if "\ue000" <= c <= "\uf8ff"]


def test_each_charset_is_a_prefix_of_the_next():
    assert charsets.get_gb18030_2000().startswith(charsets.get_gbk())
    assert charsets.get_gbk().startswith(charsets.get_gb2312())
    assert charsets.get_gb2312().startswith(charsets.get_gb2312_level_1())


@pytest.mark.parametrize("text", ["永和𠂇", "\ufeff永 和\r\n永\t𠂇\r\n", "永\ufe00\u200b\u3000和\u00a0𠂇\x1a"])
def test_list_file_gives_distinct_visible_characters(tmp_path, text):
    (tmp_path / "list.txt").write_bytes(text.encode())
    assert charsets.load(tmp_path / "list.txt") == "永和𠂇"


def test_list_path_may_be_a_string(tmp_path):
    (tmp_path / "list.txt").write_text("永和", "utf-8")
    assert charsets.load(str(tmp_path / "list.txt")) == "永和"


@pytest.mark.parametrize("encoding", ["gbk", "big5", "utf-16", "utf-16-le"])
def test_non_utf8_list_is_rejected(tmp_path, encoding):
    (tmp_path / "list.txt").write_bytes("永和九年\n".encode(encoding))
    with pytest.raises(InputError, match="not UTF-8"):
        charsets.load(tmp_path / "list.txt")


def test_empty_list_oversized_list_and_unknown_name_are_rejected(tmp_path):
    (tmp_path / "empty.txt").write_text(" \n")
    with (tmp_path / "huge.txt").open("wb") as file:
        file.truncate(100 * charsets.MAX_LIST_BYTES)
    for name, expected_message in (
        (tmp_path / "empty.txt", "no characters"),
        (tmp_path / "huge.txt", "limit"),
        ("big5", "gbk"),
    ):
        with pytest.raises(InputError, match=expected_message):
            charsets.load(name)
