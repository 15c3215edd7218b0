import csv
import io
import json
import os

import pytest
from click.testing import CliRunner
from PIL import Image

from glyphfill.errors import InputError
from glyphfill_cli.commands.corpus import command
from glyphfill_cli.inputs import load_glyph_set
from glyphfill_handwriting.corpus import open_file
from tests.handwriting.corpus.corpus_fixtures import (
    SMALL_CHARSET,
    build_hcl_bytes,
    corpus_directory,
    has_personal_data,
    isolated_cache,
    synthetic_corpus_directory,
)
from tests.resources import ROOT
from tests.service.server_process import ServerProcess

__all__ = ["corpus_directory", "isolated_cache", "synthetic_corpus_directory"]


def run_command(*arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def query_rows(*arguments):
    return json.loads(run_command(*arguments, "--format", "json").stdout)


def test_queries_use_the_code_table_in_both_directions(corpus_directory, tmp_path):
    (tmp_path / "codes.csv").write_text("field,code,label\noccupation,9,医生\n", encoding="utf-8")
    rows = query_rows(
        "samples",
        corpus_directory,
        "-c",
        "永",
        "--occupation",
        "医生",
        "--age",
        "60-99",
        "--codes",
        tmp_path / "codes.csv",
    )
    assert [(row["writer"], row["code_point"], row["occupation"], row["age"]) for row in rows] == [
        ("xx001", "U+6C38", "医生", 61)
    ]


def test_repeated_charsets_are_joined(corpus_directory, tmp_path):
    for name, text in (("a.txt", "永"), ("b.txt", "啊")):
        (tmp_path / name).write_text(text, "utf-8")
    rows = query_rows("samples", corpus_directory, "--charset", tmp_path / "a.txt", "--charset", tmp_path / "b.txt")
    assert {row["character"] for row in rows} == {"永", "啊"}


def test_earlier_outputs_are_replaced(synthetic_corpus_directory, tmp_path):
    for _ in range(2):
        run_command("writers", synthetic_corpus_directory, "-o", tmp_path / "writers.csv")
        run_command("samples", synthetic_corpus_directory, "-c", SMALL_CHARSET[0], "-o", tmp_path / "sheet.jpg")
        run_command("train", synthetic_corpus_directory, "-o", tmp_path / "recognisers.npz")


def test_index_reports_when_it_was_not_saved(corpus_directory, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert "not saved" in run_command("index", corpus_directory).stdout


def test_exported_sample_identifies_its_writer(corpus_directory, tmp_path):
    run_command("samples", corpus_directory, "-c", "永", "--images", tmp_path / "images")
    for name in ("hh002/U+6C38.png", "1001-c/U+6C38-2.png"):
        [match] = query_rows("who", corpus_directory, tmp_path / "images" / name)
        assert (match["writer"], match["character"], match["exact"]) == (name.partition("/")[0], "永", True)


def test_outputs_contain_no_personal_data(corpus_directory, tmp_path):
    (corpus_directory / "truncated.hcl").write_bytes(build_hcl_bytes()[:200])
    output_directory = tmp_path / "out"
    results = [
        run_command("writers", corpus_directory),
        run_command("write", corpus_directory / "hh001.hcl", "-o", output_directory / "copy.hcl"),
    ]
    results += [
        run_command("samples", corpus_directory, "-c", "永啊", "-o", output_directory / f"a.{suffix}")
        for suffix in ("txt", "csv", "json", "png")
    ]
    assert "truncated.hcl is truncated" in results[0].stderr
    assert not any(has_personal_data(result.output_bytes) for result in results)
    assert not any(has_personal_data(path.read_bytes()) for path in output_directory.iterdir())
    assert Image.open(output_directory / "a.png").width == 9 * 72


def test_csv_escapes_formula_and_non_utf8_file_names(corpus_directory):
    (corpus_directory / "hh001.hcl").rename(corpus_directory / "=cmd().hcl")
    (corpus_directory / "hh002.hcl").rename(corpus_directory / os.fsdecode(b"\xd5\xc5.hcl"))
    rows = csv.DictReader(io.StringIO(run_command("writers", corpus_directory, "--format", "csv").stdout))
    assert [row["writer"] for row in rows] == ["'=cmd()", "1001-c", "xx001", "??"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("index .", "1 of the files cannot be read"),
        ("writers missing", "does not exist"),
        ("writers truncated.hcl", "truncated.hcl is truncated"),
        ("writers . --age old", "Labels need a code table"),
        ("writers . -o hh001.hcl", "named like a corpus file"),
        ("samples . --charset list.txt -o list.txt", "would overwrite the input"),
        ("samples . -c 龘 -o sheet.png", "nothing to draw"),
        ("who . list.txt", "not a readable image"),
        ("write hh001.hcl -o hh001.hcl", "would overwrite the input"),
        ("report . --train hh* --test hh002", "same samples as a training writer"),
        ("report . --train *", "No writer is left"),
        ("report . --plot plot.doc", "must end in .png"),
        ("report . --model list.txt", "not a recogniser file"),
        ("train . -c 永 -o model.npz", "fewer than two characters"),
    ],
)
def test_invalid_arguments_raise_input_error_and_modify_no_file(corpus_directory, monkeypatch, arguments, message):
    monkeypatch.chdir(corpus_directory)
    (corpus_directory / "truncated.hcl").write_bytes(build_hcl_bytes()[:200])
    (corpus_directory / "list.txt").write_text("永", encoding="utf-8")
    original_mtimes = {path: path.stat().st_mtime_ns for path in corpus_directory.iterdir()}
    with pytest.raises(InputError, match=message):
        run_command(*arguments.split())
    assert {path: path.stat().st_mtime_ns for path in corpus_directory.iterdir()} == original_mtimes


def test_report_on_custom_split_writes_plot_and_curve(synthetic_corpus_directory, tmp_path):
    plot_options = "--plot", tmp_path / "plot.svg", "--curve", tmp_path / "curve.csv"
    rows = query_rows("report", synthetic_corpus_directory, "--train", "hh00[1-5]", *plot_options)
    assert {row["by"] for row in rows} == {"all", "education", "age", "occupation"}
    assert (rows[0]["writers"], rows[0]["data"]) == (7, "synthetic")
    assert all(row["low"] <= row["error_percent"] <= row["high"] for row in rows)
    assert "Synthetic data" in (tmp_path / "plot.svg").read_text()
    assert (
        (tmp_path / "curve.csv").read_text(encoding="utf-8-sig").startswith("data,dimensions,lda,lpp,mfa\nsynthetic,8,")
    )


def test_score_covers_style_and_writer_samples(synthetic_corpus_directory, tmp_path):
    run_command("train", synthetic_corpus_directory, "-c", SMALL_CHARSET[:30], "-o", tmp_path / "model.npz")
    style_options = "--style", "demo", "--repository", ROOT / "model_repository"
    rows = query_rows(
        "score", synthetic_corpus_directory / "xx001.hcl", "--model", tmp_path / "model.npz", *style_options
    )
    assert {(row["handwriting"], row["samples"]) for row in rows} == {("own", 30), ("style demo", 30)}
    assert max(row["errors"] for row in rows) <= 6

    (token_path := tmp_path / "tokens").write_text("secret")
    with ServerProcess(ROOT / "model_repository", "--token-file", token_path) as server:
        server_options = "--style", "demo", "--server", server.address, "--token-file", token_path
        assert (
            query_rows(
                "score", synthetic_corpus_directory / "xx001.hcl", "--model", tmp_path / "model.npz", *server_options
            )
            == rows
        )


def test_image_directory_converts_to_a_loadable_corpus_file(synthetic_corpus_directory, tmp_path):
    run_command(
        "samples", synthetic_corpus_directory, "-w", "xx002", "-c", SMALL_CHARSET[:12], "--images", tmp_path / "images"
    )
    run_command("write", tmp_path / "images/xx002", "-o", tmp_path / "new.hcl", "--age", 30)
    assert open_file(tmp_path / "new.hcl").traits.age == 30
    assert load_glyph_set([tmp_path / "new.hcl"]).samples.characters == SMALL_CHARSET[:12]
