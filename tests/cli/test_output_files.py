"""Each command checks its outputs before the work starts."""

import shutil
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure
from PIL import Image
from safetensors.numpy import save_file

from glyphfill.errors import InputError
from glyphfill_cli.main import glyphfill
from glyphfill_cli.output_files import PLOT_FILE, WEIGHTS_FILE, check_output_file
from tests.resources import ROOT

SAMPLE_FONT = ROOT / "demo/sample.ttf"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_command(command_line):
    return CliRunner().invoke(glyphfill, command_line.split(), catch_exceptions=False)


def annotate_sheet(path, save_flags):
    document = pypdfium2.PdfDocument(path.read_bytes())
    page = document[0]
    pypdfium2.raw.FPDFPage_CloseAnnot(pypdfium2.raw.FPDFPage_CreateAnnot(page, pypdfium2.raw.FPDF_ANNOT_INK))
    document.save(path, flags=save_flags)


@pytest.mark.parametrize("save_flags", [pypdfium2.raw.FPDF_INCREMENTAL, pypdfium2.raw.FPDF_NO_INCREMENTAL])
def test_sheet_replaces_a_filled_in_sheet_only_with_force(save_flags):
    path = Path(shutil.copy(ROOT / "tests/released/data/sheet.pdf", "sheet.pdf"))
    run_command("sheet --text 永 -o sheet.pdf")
    run_command("sheet --text 和")
    blank_content = path.read_bytes()
    annotate_sheet(path, save_flags)
    filled_content = path.read_bytes()
    for output in ("sheet.pdf", "new/../sheet.pdf"):
        with pytest.raises(InputError, match="--force"):
            run_command(f"sheet --text 和 -o {output}")
    assert path.read_bytes() == filled_content
    run_command("sheet --text 和 --force")
    assert path.read_bytes() == blank_content


def test_sheet_joins_repeated_charsets():
    Path("a.txt").write_text("永和", "utf-8")
    Path("b.txt").write_text("和九", "utf-8")
    assert "4 characters" in run_command("sheet --charset a.txt --charset b.txt --text U+5E74").output


@pytest.mark.parametrize(
    "command_line",
    [
        "evaluate absent.ttf --sheet mine.ttf",
        "pretrain absent.ttf -o new/../mine.ttf",
        "corpus writers absent -o mine.ttf",
        "corpus samples absent -o link.png",
        "corpus train absent -o mine.ttf",
        "corpus report absent --plot sheet.pdf",
        "corpus report absent --curve sheet.pdf",
    ],
)
def test_file_of_another_type_is_not_replaced(command_line):
    shutil.copy(SAMPLE_FONT, "mine.ttf")
    shutil.copy(ROOT / "tests/released/data/sheet.pdf", "sheet.pdf")
    Path("link.png").symlink_to("mine.ttf")
    with pytest.raises(InputError, match="already exists and is not"):
        run_command(command_line)


@pytest.mark.parametrize(
    "command_line",
    [
        "evaluate absent.ttf --sheet file/a.png",
        "experiments absent.ttf -o file/results",
        "pretrain absent.ttf -o file/base.safetensors",
        "scan absent.jpg -o file/samples",
        "sheet -o file/sheet.pdf",
        "corpus train absent -o file/recognisers.npz",
        "corpus score absent --model absent -o file/scores.csv",
        "corpus stand-in file/corpus --train-font absent --test-font absent",
    ],
)
def test_unwritable_output_fails_before_any_input_is_read(command_line):
    Path("file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        run_command(command_line)


def test_evaluate_does_not_replace_a_sample_image():
    Path("images").mkdir()
    Image.new("L", (8, 8)).save("images/永.png")
    with pytest.raises(InputError, match="overwrite the input"):
        run_command("evaluate images --sheet images/永.png")


def test_existing_plots_and_weights_are_replaceable():
    for name in ("plot.png", "plot.svg", "plot.pdf"):
        Figure().savefig(name)
        check_output_file(Path(name), PLOT_FILE)
    save_file({"weight": np.zeros(1)}, "base.safetensors")
    check_output_file(Path("base.safetensors"), WEIGHTS_FILE)
