import re
import shutil
from pathlib import Path

import pytest
from fontTools.ttLib import TTFont
from ufoLib2 import Font

from glyphfill.building import Progress, plan_job
from glyphfill.errors import InputError
from glyphfill.samples import open_input
from tests.resources import ROOT

SAMPLE_FONT = ROOT / "demo/sample.ttf"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLE_FONT, "mine.ttf")


@pytest.fixture
def build_font(glyph_source):
    def run_job(output, text="永", progress=None, **options):
        Path("list.txt").write_text(text, "utf-8")
        job = plan_job(output, "list.txt", open_input("mine.ttf"), **options)
        return job.run(glyph_source, "plain", progress=progress)

    return run_job


class WritingHook(Progress):
    def __init__(self, callback):
        self.writing = callback


def read_generated_characters(path):
    return open_input(path).generated_characters


@pytest.mark.parametrize("output", ["other.ttf", "new/../other.ttf", "link.ttf"])
def test_third_party_font_is_replaced_only_with_force(build_font, output):
    shutil.copy(SAMPLE_FONT, "other.ttf")
    Path("link.ttf").symlink_to("other.ttf")
    with pytest.raises(InputError, match="--force"):
        plan_job(Path(output))
    build_font(output, force=True)
    assert read_generated_characters("other.ttf") == "永"
    assert Path("link.ttf").is_symlink()


@pytest.mark.parametrize("output", ["mine.ttf", "new/../mine.ttf", "symbolic.ttf", "hard.ttf"])
def test_input_is_never_replaced(build_font, output):
    Path("symbolic.ttf").symlink_to("mine.ttf")
    Path("hard.ttf").hardlink_to("mine.ttf")
    with pytest.raises(InputError, match="overwrite the input"):
        build_font(output, force=True)
    assert Path("mine.ttf").read_bytes() == SAMPLE_FONT.read_bytes()


@pytest.mark.parametrize("output", ["out.ttf", "out.woff2", "out.ufo"])
def test_own_output_is_replaced_until_it_is_edited(build_font, output):
    build_font(output, "永")
    build_font(output, "和")
    assert read_generated_characters(output) == "和"
    if output.endswith(".ufo"):
        font = Font.open(output)
        font["uni548C"].width += 1
        font.save()
    else:
        font = TTFont(output)
        font["OS/2"].usWeightClass += 100
        font.save(output)
    with pytest.raises(InputError, match="--force"):
        build_font(output, "九")
    build_font(output, "九", force=True)
    assert read_generated_characters(output) == "九"


def test_directory_that_is_not_a_ufo_is_never_replaced():
    Path("work.ufo").mkdir()
    Path("work.ufo/notes.txt").touch()
    with pytest.raises(InputError, match="not a UFO"):
        plan_job(Path("work.ufo"), force=True)


def test_font_saved_during_job_is_preserved_and_output_is_recovered(build_font):
    with pytest.raises(InputError, match="saved as") as exception_info:
        build_font("out.ttf", progress=WritingHook(lambda: shutil.copy(SAMPLE_FONT, "out.ttf")))
    assert Path("out.ttf").read_bytes() == SAMPLE_FONT.read_bytes()
    assert read_generated_characters(str(exception_info.value).partition("saved as ")[2]) == "永"


def test_each_format_keeps_its_own_proof(build_font):
    proof_names = [build_font(output).proof.name for output in ("r2.ufo", "r2.ttf", "r2.ufo", "r2.ttf")]
    assert proof_names == ["r2.proof.html", "r2.ttf.proof.html"] * 2


def test_concurrent_jobs_keep_their_own_proofs(build_font):
    report = build_font("r2.ttf", progress=WritingHook(lambda: build_font("r2.woff2")))
    assert report.proof.name == "r2.ttf.proof.html"


def test_proof_without_a_font_name_is_replaced_only_if_no_other_font_can_own_it(build_font):
    proof = build_font("r2.ttf").proof
    content = re.sub(rb'<meta name="font-file"[^>]*>', b"", proof.read_bytes())
    proof.write_bytes(content)
    assert build_font("r2.ttf").proof == proof
    proof.write_bytes(content)
    assert build_font("r2.woff2").proof != proof


def test_third_party_page_is_replaced_only_with_force(build_font):
    Path("index.html").write_text("<title>My site</title>")
    with pytest.raises(InputError, match="not a proof"):
        plan_job(Path("out.ttf"), proof=Path("index.html"))
    assert "My site" not in build_font("out.ttf", proof="index.html", force=True).proof.read_text("utf-8")
