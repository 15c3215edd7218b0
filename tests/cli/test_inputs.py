import pytest
from click.testing import CliRunner
from PIL import Image

from glyphfill.errors import InputError
from glyphfill.samples import open_input
from glyphfill_cli.inputs import load_glyph_set
from glyphfill_cli.main import glyphfill
from tests.core.opentype.test_slices import write_slices
from tests.resources import ROOT, require_system_font

SAMPLE_FONT = ROOT / "demo/sample.ttf"


def test_every_skipped_file_is_reported(tmp_path, capsys):
    Image.new("L", (64, 64), 255).save(tmp_path / "blank.png")
    image = Image.new("L", (64, 64), 255)
    image.paste(0, (8, 28, 56, 36))
    image.save(tmp_path / "一.png")
    names = [f"note-{index}.txt" for index in range(30)]
    for name in names:
        (tmp_path / name).write_text("not an image")
    load_glyph_set([tmp_path])
    messages = capsys.readouterr().err
    assert all(f"Skipped {name}" in messages for name in names)


def test_slices_are_one_input(tmp_path):
    characters = load_glyph_set([SAMPLE_FONT]).characters
    paths = write_slices(SAMPLE_FONT.read_bytes(), tmp_path, (characters[::2], characters[1::2]), "woff")
    Image.effect_noise((1000, 1400), 64).save(tmp_path / "specimen.jpg")
    assert load_glyph_set(paths).characters == load_glyph_set([tmp_path]).characters == characters


def test_collection_as_source_requires_source_face(tmp_path):
    collection = require_system_font("opentype/noto/NotoSansCJK-Regular.ttc")
    arguments = ["train", SAMPLE_FONT, "--style", "a", "--repository", tmp_path, "--source", collection]
    with pytest.raises(InputError, match="Choose one with --source-face: 0"):
        CliRunner().invoke(glyphfill, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (["a.hcl", "b.gnt"], {}, "Pass it alone"),
        (["a.hcl"], {"keep": "永"}, "--keep applies only"),
        (["a.hcl"], {"face": "1"}, "no faces"),
        (["page.png"], {"instance": "Bold"}, "no faces"),
        (["page.png"], {"keep": "永"}, "No page of a sheet"),
        (["a.hcl", "page.png"], {}, "No page of a sheet"),
    ],
)
def test_open_input_dispatches_to_registered_readers(tmp_path, names, options, message):
    Image.new("L", (64, 64), 255).save(tmp_path / "page.png")
    for name in names:
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=message):
        open_input([str(tmp_path / name) for name in names], **options)
