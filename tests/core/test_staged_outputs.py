import errno
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from glyphfill.errors import InputError
from glyphfill.files import check_input_overwrite, require_empty_directory, require_writable_path, stage_output

STAGING_SCRIPT = """
import pathlib
from glyphfill.files import stage_output
with stage_output(pathlib.Path("other.txt")) as path:
    path.write_text("other")
    print(flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_file(destination, text="new", **options):
    with stage_output(Path(destination), **options) as path:
        path.write_text(text)


def write_directory(destination, names="ab", **options):
    with stage_output(Path(destination), **options) as path:
        path.mkdir()
        for name in names:
            (path / name).write_text(name)


def list_names(directory="."):
    return sorted(path.name for path in Path(directory).iterdir())


@contextmanager
def start_staging_process():
    with subprocess.Popen(
        [sys.executable, "-c", STAGING_SCRIPT], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


def run_with_mounts(mount_command, statement):
    """Run a Python `statement` in a private mount namespace, and return the completed process."""
    if sys.platform != "linux" or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("mount namespaces are unavailable")
    script = f"from pathlib import Path\nfrom glyphfill.files import *\n{statement}"
    command = ["unshare", "-rm", "sh", "-c", f'{mount_command} && "$0" -c "$1"', sys.executable, script]
    return subprocess.run(command, capture_output=True, text=True)


def backdate_mtime(path):
    os.utime(path, (time.time() - 2 * 24 * 3600,) * 2)


@pytest.mark.parametrize("target_exists", [True, False])
def test_symbolic_links_are_kept_and_their_targets_written(target_exists):
    if target_exists:
        write_file("real/file", "old")
        Path("real/directory").mkdir()
    for name in ("file", "directory"):
        Path(name).symlink_to(f"real/{name}")
        require_writable_path(Path(name))
    write_file("file")
    write_directory("directory")
    assert Path("file").is_symlink() and Path("directory").is_symlink()
    assert (Path("real/file").read_text(), list_names("real/directory")) == ("new", ["a", "b"])


def test_working_directory_keeps_its_inode():
    inode = Path.cwd().stat().st_ino
    require_empty_directory(Path())
    write_directory(".")
    assert (Path.cwd().stat().st_ino, list_names()) == (inode, ["a", "b"])


def test_new_volume_counts_as_empty():
    Path("volume/lost+found").mkdir(parents=True)
    write_directory("volume")
    assert list_names("volume") == ["a", "b", "lost+found"]


def test_mounted_directory_and_file_are_written():
    Path("host").mkdir()
    Path("volume").mkdir()
    write_file("host.txt", "old")
    write_file("mounted.txt", "hidden")
    result = run_with_mounts(
        "mount --bind host volume && mount --bind host.txt mounted.txt",
        "with stage_output(Path('volume')) as a, stage_output(Path('mounted.txt')) as b:\n"
        "    a.mkdir(); (a / 'a').touch(); b.write_text('new')",
    )
    assert result.returncode == 0, result.stderr
    assert (list_names("host"), Path("host.txt").read_text()) == (["a"], "new")


def test_read_only_mount_is_rejected_before_staging():
    Path("volume").mkdir()
    result = run_with_mounts("mount -t tmpfs -o ro none volume", "require_empty_directory(Path('volume'))")
    assert "InputError: volume cannot be written" in result.stderr


def test_full_disk_error_names_the_destination():
    Path("volume").mkdir()
    result = run_with_mounts(
        "mount -t tmpfs -o size=16k none volume",
        "with stage_output(Path('volume/font.ttf')) as path: path.write_bytes(bytes(99999))",
    )
    assert result.stderr.endswith("No space left on device: 'volume/font.ttf'\n")


def test_error_names_the_destination_unless_it_concerns_another_file():
    with pytest.raises(FileNotFoundError) as raised, stage_output(Path("font.ufo")) as path:
        (path / "absent/file").touch()
    assert raised.value.filename == "font.ufo"
    with pytest.raises(FileNotFoundError) as raised, stage_output(Path("font.ufo")):
        Path("input.ttf").read_bytes()
    assert raised.value.filename == "input.ttf"


@pytest.mark.parametrize("output", ["loop", "fifo", "file/child", "new/" + "x" * 300])
def test_unwritable_output_is_rejected_without_side_effects(output):
    Path("loop").symlink_to("loop")
    os.mkfifo("fifo")
    Path("file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        require_writable_path(Path(output))
    assert list_names() == ["fifo", "file", "loop"]


def test_path_through_a_missing_directory_is_resolved():
    write_file("mine.ttf")
    with pytest.raises(InputError, match="overwrite the input"):
        check_input_overwrite(Path("new/../mine.ttf"), Path("mine.ttf"))
    with pytest.raises(InputError, match="not an empty directory"):
        require_empty_directory(Path("new/.."))
    write_file("new/../other.ttf")
    assert Path("new/../other.ttf").read_text() == "new"


def test_directory_populated_during_staging_and_staged_output_are_both_kept():
    with pytest.raises(InputError, match="saved as") as raised, stage_output(Path("samples")) as path:
        write_directory(path)
        write_file("samples/a", "user")
    assert (list_names("samples"), Path("samples/a").read_text()) == (["a"], "user")
    assert list_names(str(raised.value).partition("saved as ")[2]) == ["a", "b"]


def test_replace_directory_keeps_only_hidden_entries():
    write_directory("font.ufo", ["a", "old", ".git"])
    write_directory("font.ufo", replace_directory=True)
    assert list_names("font.ufo") == [".git", "a", "b"]


def test_failed_directory_replacement_is_rolled_back(monkeypatch):
    write_directory("font.ufo", "xy")
    rename = Path.rename

    def fail_on_b(source, destination):
        if source.name == "b":
            raise OSError(errno.EIO, "Input/output error")
        return rename(source, destination)

    monkeypatch.setattr(Path, "rename", fail_on_b)
    with pytest.raises(OSError, match=r"font\.ufo"):
        write_directory("font.ufo", "abc", replace_directory=True)
    assert list_names("font.ufo") == ["x", "y"]


def test_staging_directory_has_default_permissions():
    """Python maps the mode 0o700 to an owner-only access list on Windows, which entries keep after a rename."""
    Path("reference").mkdir()
    with stage_output(Path("file")) as path:
        path.touch()
        assert path.parent.stat().st_mode == Path("reference").stat().st_mode


def test_staging_directory_is_removed_only_after_its_process_terminates():
    with start_staging_process() as process:
        (staging_directory,) = Path().iterdir()
        backdate_mtime(staging_directory)
        write_file("file")
        assert (staging_directory / "other.txt").exists()
        os.utime(staging_directory)
        process.kill()
        process.wait()
    write_file("file")
    assert list_names() == ["file"]


def test_staging_directory_of_another_host_is_removed_only_when_old(monkeypatch):
    with start_staging_process():
        (staging_directory,) = Path().iterdir()
    monkeypatch.setattr("platform.node", lambda: "another-host")
    write_file("file")
    assert staging_directory.exists()
    backdate_mtime(staging_directory)
    write_file("file")
    assert list_names() == ["file"]


def test_staging_directory_without_a_lock_file_is_removed_only_when_old():
    write_file(".glyphfill-k2x_9qpz/font.ttf", "partial")
    write_file("font.ttf")
    assert list_names() == [".glyphfill-k2x_9qpz", "font.ttf"]
    backdate_mtime(".glyphfill-k2x_9qpz")
    write_file("font.ttf")
    assert list_names() == ["font.ttf"]


def test_user_directories_with_the_staging_prefix_are_kept():
    for name in (".glyphfill-settings", ".glyphfill-notes"):
        write_directory(name)
        backdate_mtime(name)
    write_file("file")
    assert list_names(".glyphfill-settings") == list_names(".glyphfill-notes") == ["a", "b"]
