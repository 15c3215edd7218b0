import pytest

from glyphfill.errors import InputError
from glyphfill.files import check_input_overwrite, stage_output


def test_interrupted_write_keeps_old_file_and_removes_staging_directory(tmp_path):
    (tmp_path / "font.ttf").write_text("old")
    with pytest.raises(KeyboardInterrupt), stage_output(tmp_path / "font.ttf") as staged_path:
        staged_path.write_text("partial")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_output_may_not_be_an_input_its_link_or_its_parent_directory(tmp_path):
    font = tmp_path / "fonts" / "a.ttf"
    font.parent.mkdir()
    font.touch()
    (tmp_path / "link.ttf").symlink_to(font)
    (tmp_path / "other.ttf").touch()
    for output in (font, tmp_path / "link.ttf", font.parent):
        with pytest.raises(InputError, match="overwrite"):
            check_input_overwrite(output, font)
    check_input_overwrite(tmp_path / "other.ttf", font)
