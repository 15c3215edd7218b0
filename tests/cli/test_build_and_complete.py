"""`build` and `complete` as real processes, against a real service."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from functools import partial

import psutil
import pytest
import trustme
from click.testing import CliRunner
from fontTools.ttLib import TTFont

from glyphfill.charsets import get_gb2312_level_1, get_gb18030_2000
from glyphfill.errors import GlyphfillError
from glyphfill_cli.main import glyphfill
from tests.resources import ROOT, passes_sanitizer
from tests.service.server_process import ServerProcess, wait_until
from tests.service.toy_styles import publish_toy_style

SAMPLE_FONT = ROOT / "demo/sample.ttf"
GLYPHFILL_COMMAND = [sys.executable, "-m", "glyphfill_cli"]
LONG_CHARSET = get_gb2312_level_1()[:900]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable, name in (("XDG_CACHE_HOME", "cache"), ("XDG_DATA_HOME", "data"), ("TMPDIR", "temporary")):
        (tmp_path / name).mkdir()
        monkeypatch.setenv(variable, str(tmp_path / name))
    (tmp_path / "short.txt").write_text("永和九年😀", "utf-8")
    (tmp_path / "long.txt").write_text(LONG_CHARSET, "utf-8")
    return tmp_path


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    root = tmp_path_factory.mktemp("styles")
    publish_toy_style(root, "plain")
    return root


@pytest.fixture(scope="module")
def server(repository):
    with ServerProcess(repository) as server_process:
        yield server_process


def invoke_command(*arguments):
    """Run `glyphfill` in this process, where a user error propagates as an exception."""
    return CliRunner().invoke(glyphfill, list(map(str, arguments)), catch_exceptions=False)


def create_build_arguments(address, charset):
    return ["build", "--style", "plain", "--server", address, "--charset", charset, "-o", "out/font.ttf"]


def read_characters(path="out/font.ttf"):
    return set(map(chr, TTFont(path).getBestCmap()))


def count_checkpoint_glyphs(working_directory):
    for path in working_directory.glob("cache/**/*.sqlite"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
            return database.execute("SELECT count(*) FROM glyphs").fetchone()[0]
    return 0


@contextmanager
def start_long_build(address, working_directory):
    """Yield a `build` process with two workers, once its checkpoint contains a glyph."""
    command = [*GLYPHFILL_COMMAND, *create_build_arguments(address, "long.txt"), "--workers", "2"]
    # A shell's background job inherits SIGINT as ignored.
    restore_sigint = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=restore_sigint
    ) as process:
        try:
            wait_until(lambda: count_checkpoint_glyphs(working_directory) or process.poll() is not None)
            yield process
        finally:
            process.kill()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_build_extends_font_and_reports_unsupported_characters(server):
    result = invoke_command(
        *create_build_arguments(server.address, "short.txt"), "--into", SAMPLE_FONT, "--family", "测试体"
    )
    assert read_characters() == read_characters(SAMPLE_FONT) | set("永和九年")
    assert "1 omitted, because no source font has them: 😀 (U+1F600)" in result.stdout
    assert "测试体" in result.stdout
    assert "\r" not in result.stderr
    assert passes_sanitizer("out/font.ttf")


def test_build_joins_repeated_charsets_and_requires_force_for_third_party_font(server, working_directory):
    (working_directory / "more.txt").write_text("春", "utf-8")
    (working_directory / "out").mkdir()
    shutil.copy(SAMPLE_FONT, "out/font.ttf")
    arguments = [*create_build_arguments(server.address, "short.txt"), "--charset", "more.txt", "--into", SAMPLE_FONT]
    with pytest.raises(GlyphfillError, match="--force"):
        invoke_command(*arguments)
    invoke_command(*arguments, "--force")
    assert read_characters() == read_characters(SAMPLE_FONT) | set("永和九年春")


def test_build_prints_one_line_error_for_unknown_style_or_unreachable_server(server, working_directory):
    with pytest.raises(GlyphfillError, match="no style named 'unknown'"):
        invoke_command(*create_build_arguments(server.address, "short.txt"), "--style", "unknown")
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        command = [
            *GLYPHFILL_COMMAND,
            *create_build_arguments(f"127.0.0.1:{non_listening_socket.getsockname()[1]}", "short.txt"),
        ]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "not available" in result.stderr
    assert not (working_directory / "out").exists()


def test_build_uses_mutual_tls_and_a_token(repository, working_directory):
    authority = trustme.CA()
    authority.cert_pem.write_to_path("ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path("key_and_cert.pem")
    (working_directory / "token").write_text("# A comment\nsecret\n")
    tls_arguments = ["--tls-cert", "key_and_cert.pem", "--tls-key", "key_and_cert.pem"]
    with ServerProcess(repository, *tls_arguments, "--tls-client-ca", "ca.pem", "--token-file", "token") as server:
        command = [
            *create_build_arguments(server.address, "short.txt"),
            "--into",
            SAMPLE_FONT,
            *tls_arguments,
            "--tls-ca",
            "ca.pem",
        ]
        with pytest.raises(GlyphfillError, match="token"):
            invoke_command(*command)
        invoke_command(*command, "--token-file", "token")
    assert "永" in read_characters()


def test_build_keeps_style_version_after_server_restart(working_directory):
    publish_toy_style(working_directory / "styles", "plain")
    with (
        ServerProcess(working_directory / "styles") as first_server,
        start_long_build(first_server.address, working_directory) as process,
    ):
        process.send_signal(signal.SIGSTOP)
        first_server.process.kill()
        first_server.process.wait()
        publish_toy_style(working_directory / "styles", "plain", agreement=0)
        process.send_signal(signal.SIGCONT)
        with ServerProcess(working_directory / "styles", "--port", first_server.ports["grpc"]) as second_server:
            assert process.wait(240) == 0
            assert second_server.fetch_metric("glyphs_total") > 0
    # The newer version generates only damaged glyphs.
    assert set(LONG_CHARSET) <= read_characters()


def test_build_retries_while_service_is_overloaded(repository):
    with ServerProcess(repository, "--max-streams", 1) as server:
        blocking_stream = server.stream_glyphs("plain", get_gb18030_2000(), encoding="ENCODING_COVERAGE")
        next(blocking_stream)
        with subprocess.Popen(
            [*GLYPHFILL_COMMAND, *create_build_arguments(server.address, "short.txt"), "--into", SAMPLE_FONT]
        ) as process:
            try:
                wait_until(lambda: server.fetch_metric("errors_total"))
            finally:
                blocking_stream.cancel()
            assert process.wait(240) == 0
    assert "永" in read_characters()


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGINT])
def test_interrupted_build_leaves_no_process_or_font_and_resumes(server, working_directory, signal_number):
    with start_long_build(server.address, working_directory) as process:
        children = psutil.Process(process.pid).children(recursive=True)
        # A terminal sends Ctrl-C to the entire process group.
        (os.killpg if signal_number == signal.SIGINT else os.kill)(process.pid, signal_number)
        assert len(children) >= 2
        wait_until(lambda: not any(map(is_alive, children)))
        assert process.wait(60) != 0
        assert "Traceback" not in process.stderr.read()
    assert not (working_directory / "out").exists()
    assert "Resuming" in invoke_command(*create_build_arguments(server.address, "long.txt"), "--workers", 1).stderr
    assert set(LONG_CHARSET) <= read_characters()


def test_complete_writes_font_and_discards_style(working_directory):
    command = [
        *GLYPHFILL_COMMAND,
        "complete",
        SAMPLE_FONT,
        "-o",
        "out/font.ttf",
        "--charset",
        "short.txt",
        "--steps",
        "5",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert read_characters() == read_characters(SAMPLE_FONT) | set("永和九年")
    assert sorted(path.name for path in (working_directory / "out").iterdir()) == ["font.proof.html", "font.ttf"]
    assert not list(working_directory.rglob("*.onnx"))


@pytest.mark.usefixtures("mock_training")
def test_complete_publishes_style_to_repository(working_directory):
    result = invoke_command(
        "complete", SAMPLE_FONT, "-o", "a.ttf", "--charset", "short.txt", "--style", "mine", "--repository", "styles"
    )
    assert (working_directory / "styles/mine/1/model.onnx").exists()
    assert "Wrote version 1 of mine" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "in.ttf"], "overwrite"),
        (["-o", "source.ttf", "--source", "source.ttf"], "overwrite"),
        (["-o", "new/../in.ttf", "--force"], "overwrite"),
        (["-o", "source.ttf"], "--force"),
        (["-o", "out.svg"], "font format"),
        (["-o", "in.ttf/out.ttf"], "cannot be written"),
        (["-o", "out.ttf", "--charset", "big5"], "character set"),
        (["-o", "out.ttf", "--charset", "huge.txt"], "65,535"),
        (["-o", "out.ttf", "--proof", "in.ttf"], "proof"),
        (["-o", "out.ttf", "--style", "../x", "--repository", "styles"], "style name"),
    ],
)
def test_complete_rejects_invalid_arguments_before_training(working_directory, forbid_training, arguments, message):
    for name in ("in.ttf", "source.ttf"):
        shutil.copy(SAMPLE_FONT, name)
    (working_directory / "huge.txt").write_text("".join(map(chr, range(0x20000, 0x30100))), "utf-8")
    with pytest.raises(GlyphfillError, match=message):
        invoke_command("complete", "in.ttf", *arguments)
    assert (working_directory / "in.ttf").read_bytes() == SAMPLE_FONT.read_bytes()


def test_complete_skips_training_when_no_character_is_missing(working_directory, forbid_training):
    (working_directory / "own.txt").write_text(max(read_characters(SAMPLE_FONT)), "utf-8")
    assert (
        "nothing to generate"
        in invoke_command("complete", SAMPLE_FONT, "-o", "out/font.ttf", "--charset", "own.txt").stderr
    )
    assert read_characters() == read_characters(SAMPLE_FONT)


@pytest.mark.parametrize("arguments", [["--style", "a"], ["--source-face", "0"], ["--proof", "a.html", "--no-proof"]])
def test_complete_reports_inconsistent_flags_as_usage_error(forbid_training, arguments):
    result = invoke_command("complete", SAMPLE_FONT, "-o", "a.ttf", *arguments)
    assert result.exit_code == 2
    assert arguments[0] in result.stderr
