"""`complete_font`, the Python function behind `glyphfill complete`."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from glyphfill.errors import InputError
from glyphfill.provenance.store import RecordStore
from glyphfill.raster.canvas import EM_SQUARE
from glyphfill.samples import open_input
from glyphfill.sources.library import bundled
from glyphfill_cli.commands.complete import command
from glyphfill_training import CompletionProgress, complete_font
from glyphfill_training.recipe import Recipe
from tests.resources import ROOT

SAMPLE_FONT = str(ROOT / "demo/sample.ttf")


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("list.txt").write_text("永和", "utf-8")


class RecordingProgress(CompletionProgress):
    """Records the name and the arguments of each callback."""

    def __init__(self):
        self.calls = []
        for name in dir(CompletionProgress):
            if not name.startswith("_"):
                setattr(self, name, lambda *arguments, name=name: self.calls.append((name, *arguments)))


def test_every_flag_is_a_parameter_with_the_same_default():
    parameters = inspect.signature(complete_font).parameters
    defaults = command.make_context("complete", ["in.ttf", "-o", "out.ttf"]).params
    assert defaults.pop("charset") == (parameters["charset"].default,)
    for name in defaults.keys() - {"inputs", "output", "proof", "no_proof"}:
        assert parameters[name].default == defaults[name], name


def test_str_paths_are_accepted_and_progress_is_reported_in_order(mock_training, capsys):
    progress, store = RecordingProgress(), RecordStore(Path("records"))
    Path("base.safetensors").touch()
    report = complete_font(
        SAMPLE_FONT,
        "out.ttf",
        charset="list.txt",
        proof="review.html",
        style="mine",
        repository="styles",
        steps=1,
        seed=7,
        batch_size=3,
        base="base.safetensors",
        store=store,
        progress=progress,
    )
    assert set(open_input("out.ttf").generated_characters) == set(report.font.generated) == set("永和")
    assert report.proof == Path("review.html")
    assert len(list(store.iterate_records())) == 1
    assert mock_training == [Recipe(steps=1, seed=7, batch_size=3, base=Path("base.safetensors"))]
    assert [call[0] for call in progress.calls] == [
        *("on_training_start", "on_training_step", "on_training_end", "on_message", "on_style_published"),
        *("started", "advanced", "writing"),
    ]
    assert progress.calls[0] == ("on_training_start", 100, 1)
    assert capsys.readouterr() == ("", "")


def test_skipped_inputs_are_reported_before_an_error(forbid_training):
    Path("images").mkdir()
    Path("images/notes.txt").touch()
    Image.fromarray(~bundled("hei").rasterizer.render_glyph("人", EM_SQUARE, 64)).save("images/人.png")
    progress = RecordingProgress()
    with pytest.raises(InputError, match="only 1 hanzi"):
        complete_font("images", "out.ttf", progress=progress)
    assert progress.calls[0][1].startswith("Skipped notes.txt")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "mine"}, "`repository`"),
        ({"repository": "styles"}, "`style`"),
        ({"source_face": "0"}, "`source`"),
        ({"source": "absent.ttf"}, "source=absent.ttf"),
        ({"base": "absent.safetensors"}, "base=absent"),
        ({"architecture": "unet"}, "architecture='unet'"),
        ({"steps": 0}, "steps=0"),
        ({"batch_size": 1.5}, "batch_size=1.5"),
        ({"seed": -1}, "seed=-1"),
        ({"keep": "永"}, "--keep"),
    ],
)
def test_invalid_option_is_rejected_before_training(forbid_training, options, message):
    with pytest.raises(InputError, match=message):
        complete_font(SAMPLE_FONT, "out.ttf", **options)


@pytest.mark.parametrize(
    ("statement", "forbidden_modules"),
    [
        ("from glyphfill_cli.main import glyphfill; glyphfill(['--help'], standalone_mode=False)", {"numpy", "torch"}),
        ("from glyphfill_training import complete_font", {"torch"}),
    ],
)
def test_slow_imports_are_deferred(statement, forbidden_modules):
    program = f"import sys; {statement}; assert not {forbidden_modules} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", program], check=True)
