"""Staging directories, in which outputs are written before they are renamed to their destination."""

import os
import platform
import re
import secrets
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

STAGING_PREFIX = ".glyphfill-"
_NAME_PATTERN = re.compile(re.escape(STAGING_PREFIX) + "[a-z0-9_]{8}")
# Locked while the owning process runs. It contains the owner's host name, written after the lock is acquired.
_LOCK_FILE_NAME = ".glyphfill-staging.lock"
# Applies without a lock file, and to other hosts, with which a network file system may not share locks.
_STALE_AGE_S = 24 * 3600


@contextmanager
def create_staging_directory(parent: Path, output_name: str = "") -> Iterator[Path]:
    """Yield a new hidden directory in `parent`, and remove it on exit. Stale ones in `parent` are removed first.

    Rename entries out of it, never the directory itself. Unlike one from `tempfile`, it inherits the permissions of
    `parent`: on Windows, an owner-only access list would stay on each entry after the rename.
    `output_name` identifies an old staging directory of the same output that has no lock file.
    """
    _remove_stale_directories(parent, output_name)
    directory = parent / f"{STAGING_PREFIX}{secrets.token_hex(4)}"
    directory.mkdir()
    try:
        with (directory / _LOCK_FILE_NAME).open("xb", buffering=0) as lock_file:
            # On a file system without locks, no other process can acquire this one and remove the directory.
            with suppress(OSError):
                _acquire_lock(lock_file, blocking=True)
                lock_file.write(platform.node().encode())
            yield directory
    finally:
        _remove_directory(directory)


def is_staging_directory(path: Path) -> bool:
    return bool(_NAME_PATTERN.fullmatch(path.name)) and (path / _LOCK_FILE_NAME).exists()


def _remove_stale_directories(parent: Path, output_name: str) -> None:
    for directory in parent.glob(f"{STAGING_PREFIX}*"):
        with suppress(OSError):
            if _NAME_PATTERN.fullmatch(directory.name) and _is_stale(directory, output_name):
                _remove_directory(directory)


def _is_stale(directory: Path, output_name: str) -> bool:
    stat_result = directory.lstat()
    if not stat.S_ISDIR(stat_result.st_mode):
        return False
    is_old = time.time() - stat_result.st_mtime > _STALE_AGE_S
    if not is_staging_directory(directory):
        return is_old and all(entry.name == output_name for entry in directory.iterdir())
    with (directory / _LOCK_FILE_NAME).open("r+b") as lock_file:
        return _acquire_lock(lock_file, blocking=False) and (is_old or lock_file.read(256) == platform.node().encode())


def _acquire_lock(file: BinaryIO, *, blocking: bool) -> bool:
    """Return whether `file` was locked. The lock is released when `file` is closed or the process terminates."""
    # Imported here because it loads asyncio, and `glyphfill --help` imports this module.
    from filelock import lock_descriptor

    return lock_descriptor(file.fileno(), blocking=blocking)


def _remove_directory(directory: Path) -> None:
    """Remove the lock file last, so that a later run completes an interrupted removal."""
    with suppress(OSError):
        for entry in sorted(os.scandir(directory), key=lambda entry: entry.name == _LOCK_FILE_NAME):
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry)
            else:
                Path(entry).unlink()
        directory.rmdir()
