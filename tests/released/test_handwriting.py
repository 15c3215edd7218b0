"""Sheets, sample directories, corpus files and recognisers of the first release.

`handwriting.zip` holds that release's output for glyphs of the bundled sources: `samples/` from `scan`, and
`recognisers.npz` from `corpus train corpus/`.
"""

import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks import simulated_camera as camera
from glyphfill.errors import InputError
from glyphfill_cli.inputs import load_glyph_set
from glyphfill_handwriting.corpus import Corpus
from glyphfill_handwriting.recognisers.evaluation import evaluate
from glyphfill_handwriting.recognisers.model import METHODS, Recognisers
from glyphfill_handwriting.references import render_reference
from glyphfill_handwriting.scans.pipeline import scan_photos

DATA_DIRECTORY = Path(__file__).parent / "data"
SHEET_CHARACTERS = "荷垂讽啄政揣余院媳锹潜部贩蛾框绿糙边愉辑"


@pytest.fixture
def extracted_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with zipfile.ZipFile(DATA_DIRECTORY / "handwriting.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_layout_1_sheet_is_scanned(tmp_path):
    page, rng = camera.render_page(DATA_DIRECTORY / "sheet.pdf"), np.random.default_rng(0)
    for cell_index, character in enumerate(SHEET_CHARACTERS[:-2]):
        camera.draw_ink(page, cell_index, cv2.resize(render_reference(character), (170, 170)) / 255, "black", rng)
    Image.fromarray(page).save(tmp_path / "photo.jpg")
    result = scan_photos([tmp_path / "photo.jpg"])
    assert "".join(result.samples) == SHEET_CHARACTERS[:-2]
    assert list(result.generate_messages()) == [f"Empty: {SHEET_CHARACTERS[-2:]}"]


def test_sample_directory_is_loaded_as_handwriting(extracted_directory, capsys):
    glyph_set = load_glyph_set([extracted_directory / "samples"])
    assert set(glyph_set.characters) == set("永东国我的是人在有和大中上生年地aA，")
    assert len(glyph_set.samples.characters) == 16
    assert glyph_set.samples.is_handwritten
    assert not capsys.readouterr().err


def test_corpus_and_recognisers_are_loaded(extracted_directory):
    recognisers = Recognisers.load_npz(extracted_directory / "recognisers.npz")
    with Corpus(extracted_directory / "corpus") as corpus:
        writers = corpus.writers()
    assert [(writer.id, writer.traits, writer.file.synthetic) for writer in writers] == [
        ("hh001", (1, 2, 3, 4), True),
        ("hh002", (2, 2, 3, 4), True),
        ("hh003", (None, None, None, None), False),
    ]
    for writer in writers:
        handwriting = writer.open_file().handwriting()
        assert set(handwriting.characters) == set("永东国")
        assert {recognisers.recognise(handwriting.glyphs, method) for method in METHODS} == {handwriting.characters}
        with pytest.raises(InputError, match="same samples as a training writer"):
            evaluate(recognisers, [writer])
