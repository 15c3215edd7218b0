import numpy as np
import pypdfium2
import pytest

from benchmarks.simulated_camera import render_page, to_pixels
from glyphfill.charsets import LATIN, PUNCTUATION, get_gb2312
from glyphfill.errors import InputError
from glyphfill_handwriting.scans.pipeline import scan_photos
from glyphfill_handwriting.sheets import layout
from glyphfill_handwriting.sheets.pdf import write_sheet


@pytest.mark.parametrize(("paper", "size"), [("a4", (595.3, 841.9)), ("letter", (612, 792))])
def test_blank_sheet_scans_as_all_cells_empty(tmp_path, paper, size):
    characters = get_gb2312()[:50] + "䞅𠂇" + LATIN[-12:] + PUNCTUATION[:8]
    assert write_sheet(characters, tmp_path / "sheet.pdf", paper) == 2
    assert pypdfium2.PdfDocument(tmp_path / "sheet.pdf")[0].get_size() == pytest.approx(size, abs=0.1)
    result = scan_photos([tmp_path / "sheet.pdf"])
    assert result.characters == result.empty_characters == characters


def test_every_prompt_is_rendered_within_its_bounds(tmp_path):
    characters = "永䞅𠂇Wgj|_，《—"
    write_sheet(characters, tmp_path / "sheet.pdf")
    dark_mask = render_page(tmp_path / "sheet.pdf")[..., 0] < 160

    def count_dark_pixels(area):
        (left, top), _, (right, bottom), _ = (to_pixels(*corner) for corner in area.corners)
        return np.count_nonzero(dark_mask[top:bottom, left:right])

    for cell, character in enumerate(characters):
        bounds = layout.get_prompt_bounds(cell, character)
        assert count_dark_pixels(bounds.add_margin(1.1)) == count_dark_pixels(bounds.add_margin(0.5)) > 20, character


def test_unsupported_characters_are_reported(tmp_path):
    with pytest.raises(InputError, match=r"U\+1F600"):
        write_sheet("永😀", tmp_path / "sheet.pdf")
    assert not list(tmp_path.iterdir())
