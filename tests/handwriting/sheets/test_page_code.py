import random

import pytest

from glyphfill.charsets import LATIN, get_gb2312, select_visible_characters
from glyphfill.errors import InputError
from glyphfill_handwriting.sheets import layout
from glyphfill_handwriting.sheets.page_code import MAX_PAGES, PageCode, paginate_characters, parse_page_code


def test_version_one_codes_stay_readable():
    assert parse_page_code(bytes.fromhex("4746 01 1234 02 03 6c38 0041 d840dc87")) == PageCode(0x1234, 2, 3, "永A𠂇")


def test_version_one_pages_keep_their_layout():
    assert (layout.get_writing_box(0), layout.get_writing_box(55)) == ((5.5, 41, 16, 16), (166.5, 197, 16, 16))
    assert layout.CODE_BOUNDS == ((138, 0, 30, 30), (20, 224, 30, 30))
    centres = [mm for marker in (0, 3, 4, 39) for mm in layout.MARKER_BOUNDS[marker].centre]
    assert centres == pytest.approx([7.5, 7.5, 180.5, 246.5, 2, 36, 163, 218])
    assert all(len(layout.get_adjacent_markers(cell)) == 2 for cell in range(layout.CELLS_PER_PAGE))


def test_pagination_preserves_characters_and_order():
    characters = get_gb2312()[:100] + LATIN + "𠂇"
    codes = paginate_characters(characters)
    assert "".join(parse_page_code(code.to_bytes()).characters for code in codes) == characters
    assert [(code.page_number, code.page_count) for code in codes] == [(1, 4), (2, 4), (3, 4), (4, 4)]


def test_later_version_raises_input_error():
    with pytest.raises(InputError, match="later release"):
        parse_page_code(b"GF\x02" + bytes(20))


@pytest.mark.parametrize("content", [b"", b"https://example.com", b"GFX cards on sale", b"GF\x01\0\0\1\1\0\n"])
def test_other_codes_are_not_pages(content):
    assert parse_page_code(content) is None


@pytest.mark.parametrize("count", [0, MAX_PAGES * layout.CELLS_PER_PAGE + 1])
def test_empty_and_oversized_sheets_are_rejected(count):
    with pytest.raises(InputError):
        paginate_characters("永" * count)


def test_corrupted_code_is_rejected_or_parses_to_a_valid_page():
    generator, valid_content = random.Random(0), paginate_characters(get_gb2312()[:100])[0].to_bytes()
    parsed_count = 0
    for _ in range(3000):
        content = bytearray(
            valid_content[: generator.randint(4, len(valid_content))] + generator.randbytes(generator.randint(0, 4))
        )
        content[generator.randrange(3, len(content))] = generator.randrange(256)
        if code := parse_page_code(bytes(content)):
            parsed_count += 1
            assert code.to_bytes() == content
            assert code.page_number <= code.page_count
            assert len(code.characters) <= layout.CELLS_PER_PAGE
            assert code.characters == select_visible_characters(code.characters)
    assert 0 < parsed_count < 3000
