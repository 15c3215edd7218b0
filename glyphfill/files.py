"""Size-limited reads, output path validation, and staged writes that survive an interruption."""

import errno
import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from glyphfill.errors import InputError
from glyphfill.staging import STAGING_PREFIX, create_staging_directory, is_staging_directory

# A directory with only these counts as empty. The first is in the root of a new ext4 volume.
_SYSTEM_ENTRY_NAMES = frozenset({"lost+found", ".DS_Store"})


@contextmanager
def stage_output(
    destination: Path, *, check: Callable[[], object] = lambda: None, replace_directory: bool = False
) -> Iterator[Path]:
    """Yield a path at which to write a file or a directory, and move the result to `destination` on success.

    Symbolic links are followed. An existing file is replaced. An existing directory keeps its inode and receives
    the new entries; it must be empty unless `replace_directory` is set, which removes all but its hidden entries.
    `check` runs just before the move and raises `InputError` to prevent it. A finished output that cannot be moved
    is kept under another name, which the error states. An `OSError` names `destination`, not the staging path.
    """
    target = _resolve_output(destination)
    # Inside an existing directory, since its parent may be read-only or on another file system.
    parent = target if target.is_dir() else target.parent
    parent.mkdir(parents=True, exist_ok=True)
    name = "output" if destination.name in ("", "..") else destination.name
    with translate_staging_errors(destination, parent), create_staging_directory(parent, name) as staging_directory:
        staged_path = staging_directory / name
        yield staged_path
        try:
            check()
            if not target.is_dir():
                _replace_path(staged_path, target)
            else:
                _require_directory_destination(staged_path, destination, replace_directory)
                _replace_entries(staged_path, target)
        except (InputError, PermissionError) as error:
            recovered_path = parent / f"{staged_path.stem[:40]}.recovered-{secrets.token_hex(3)}{staged_path.suffix}"
            staged_path.rename(recovered_path)
            cause = f"{destination} cannot be replaced ({error.strerror})." if isinstance(error, OSError) else error
            raise InputError(f"{cause} The finished output was saved as {recovered_path}") from error
    # `new/../font.ttf` can be opened only if `new` exists.
    for ancestor in destination.parents if ".." in destination.parts else ():
        with suppress(OSError):
            ancestor.resolve().mkdir(parents=True, exist_ok=True)


@contextmanager
def translate_staging_errors(destination: Path, parent: Path) -> Iterator[None]:
    """Make an `OSError` name `destination` if it names no file, or one in a staging directory in `parent`."""
    try:
        yield
    except OSError as error:
        if error.filename is not None and not str(error.filename).startswith(str(parent / STAGING_PREFIX)):
            raise
        raise OSError(error.errno, error.strerror or str(error), str(destination)) from error


def check_input_overwrite(output: Path, *inputs: Path) -> None:
    """Raise `InputError` if `output` is one of `inputs` under any name, or a directory that contains one."""
    target = _resolve_output(output)
    if not target.exists():
        return
    for path in inputs:
        if path.exists() and any(map(target.samefile, (path, *path.resolve().parents))):
            raise InputError(f"{output} would overwrite the input {path}. Choose another output path.")


def require_empty_directory(directory: Path) -> None:
    """Raise `InputError` unless `directory` is absent or empty, and writable."""
    target = _resolve_output(directory)
    if target.exists() and not is_empty_directory(target):
        raise InputError(f"{directory} already exists and is not an empty directory. Choose another, or remove it.")
    require_writable_path(directory)


def require_writable_path(output: Path) -> None:
    """Raise `InputError` if `stage_output` would fail to write `output`. The check leaves no files behind."""
    target = _resolve_output(output)
    # `output` too, since a link such as /dev/stdout resolves to no real path.
    if any(path.exists() and not (path.is_file() or path.is_dir()) for path in (output, target)):
        raise InputError(f"{output} cannot be written: it is not a regular file. Choose another output path.")
    if target.is_file() and not os.access(target, os.W_OK):
        raise InputError(f"{output} cannot be written: it is read-only. Choose another output path.")
    directory = next((path for path in (target, *target.parents) if path.is_dir()), target)
    try:
        with create_staging_directory(directory) as staging_directory:
            # The file system may also reject a name, for its length or its characters.
            (staging_directory / target.relative_to(directory)).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{output} cannot be written in {directory} ({error.strerror}). Choose another output path."
        ) from error


def require_replaceable_file(output: Path, is_replaceable: Callable[[Path], bool], error_message: str) -> None:
    """Raise `InputError` unless `output` is writable, and is absent, empty or a file that `is_replaceable` accepts.

    `error_message` continues the message "`output` already exists and ".
    """
    target = _resolve_output(output)
    if target.is_dir():
        raise InputError(f"{output} cannot be written: it is a directory. Choose another output path.")
    require_writable_path(output)
    if target.exists() and target.stat().st_size and not is_replaceable(target):
        raise InputError(f"{output} already exists and {error_message}")


def is_empty_directory(path: Path) -> bool:
    return path.is_dir() and not _list_entries(path)


def read_prefix(path: Path, byte_count: int) -> bytes:
    with path.open("rb") as file:
        return file.read(byte_count)


def read_limited(path: Path, max_bytes: int, file_description: str) -> bytes:
    """Return the content of `path`. Raise `InputError` if it exceeds `max_bytes`, without reading the remainder."""
    content = read_prefix(path, max_bytes + 1)
    if len(content) > max_bytes:
        raise InputError(f"{path} is over {max_bytes >> 20} MB, the limit for {file_description}.")
    return content


def _resolve_output(output: Path) -> Path:
    """Return the absolute path without links or `..`. Missing components are allowed, but link loops are not."""
    try:
        return Path(os.path.realpath(output, strict=os.path.ALLOW_MISSING))
    except OSError as error:
        raise InputError(f"{output} cannot be written ({error.strerror}). Choose another output path.") from error


def _require_directory_destination(staged_path: Path, destination: Path, replace_directory: bool) -> None:
    if not staged_path.is_dir():
        raise InputError(f"{destination} cannot be written: it is a directory.")
    if not replace_directory:
        require_empty_directory(destination)


def _replace_path(staged_path: Path, target: Path) -> None:
    if staged_path.is_dir() and target.exists():
        raise InputError(f"{target} cannot be written: it is a file, and the output is a directory.")
    try:
        # Not `Path.move`, whose fallback to copying is not atomic.
        staged_path.replace(target)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        # A bind-mounted file cannot be renamed over.
        shutil.copyfile(staged_path, target)


def _replace_entries(staged_path: Path, target: Path) -> None:
    """Swap the entries of `target` for those of `staged_path`, and roll back on failure.

    `target` itself may be a mount point or a shell's working directory, and Windows renames nothing onto a directory.
    """
    backup_directory = staged_path.with_name(secrets.token_hex(8))
    backup_directory.mkdir()
    with ExitStack() as rollback:

        def move_entries(entries: Iterable[Path], directory: Path) -> None:
            for entry in entries:
                rollback.callback(entry.rename(directory / entry.name).rename, entry)

        move_entries((entry for entry in _list_entries(target) if not entry.name.startswith(".")), backup_directory)
        move_entries(_list_entries(staged_path), target)
        rollback.pop_all()


def _list_entries(directory: Path) -> list[Path]:
    return [
        entry
        for entry in directory.iterdir()
        if entry.name not in _SYSTEM_ENTRY_NAMES and not is_staging_directory(entry)
    ]
