"""The SQLite index of a corpus. It stores trait codes and entries, but no names, addresses or pixels."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs

from glyphfill.errors import InputError
from glyphfill_handwriting.corpus.formats import FORMATS, open_file
from glyphfill_handwriting.corpus.traits import Traits
from glyphfill_handwriting.corpus.writer_file import ENTRY_DTYPE, LARGE_FILE_ENTRY_DTYPE, CorpusFileError, Entries

# Increment when the schema, a fingerprint or a file limit changes: each version has its own file.
_INDEX_VERSION = 2
_SCHEMA = """
PRAGMA page_size = 8192;
PRAGMA mmap_size = 1073741824;
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE NOT NULL, stamp TEXT NOT NULL, problem TEXT,
    samples INTEGER, digest TEXT, synthetic INTEGER, gender INTEGER, age INTEGER, occupation INTEGER, education INTEGER
);
CREATE TABLE IF NOT EXISTS contents (id INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE, entries BLOB NOT NULL);
PRAGMA foreign_keys = ON;
"""
_LOCK_TIMEOUT_S = 600
_STORAGE_ERROR_CODES = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
)


@dataclass(frozen=True, slots=True)
class IndexedFile:
    id: int
    # Relative to the corpus directory, with "/" as the separator.
    path: str
    sample_count: int
    digest: str
    synthetic: bool
    traits: Traits


class CorpusIndex:
    """Stored in the user's cache directory, since corpora are often read-only, or in memory if that is unwritable."""

    def __init__(self, corpus_path: Path) -> None:
        """`corpus_path` is a directory or a single file."""
        self._corpus_path = corpus_path
        self.directory = corpus_path if corpus_path.is_dir() else corpus_path.parent
        cache_directory = platformdirs.user_cache_path("glyphfill", appauthor=False)
        # If this fails, so does the connection.
        with suppress(OSError):
            cache_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = (
            cache_directory
            / f"corpus-{hashlib.sha256(bytes(corpus_path.resolve())).hexdigest()[:16]}-{_INDEX_VERSION}.sqlite"
        )
        # False if `path` could not be written, so that the index is lost on `close`.
        self.is_persistent = True
        with self._translate_errors():
            try:
                self._database = _connect_database(self.path)
            except sqlite3.DatabaseError as error:
                # A corrupt index in a read-only directory cannot be deleted either.
                if not _is_storage_error(error) and os.access(cache_directory, os.W_OK):
                    raise
                self._database, self.is_persistent = _connect_database(":memory:"), False

    def close(self) -> None:
        self._database.close()

    def refresh_files(self) -> None:
        """Index new, changed and moved files, and remove the rows of deleted files."""
        if self._corpus_path.is_dir():
            current_stamps = dict(_collect_stamps(os.fspath(self._corpus_path), "", set()))
        else:
            current_stamps = {self._corpus_path.name: _format_stamp(self._corpus_path.stat())}
        with self._translate_errors():
            try:
                self._update_files(current_stamps)
            except sqlite3.DatabaseError as error:
                if not _is_storage_error(error):
                    raise
                self._move_to_memory()
                self._update_files(current_stamps)

    def _move_to_memory(self) -> None:
        """Continue with an in-memory copy of the index, so that only changed files are read."""
        with closing(self._database) as stored_database:
            self._database, self.is_persistent = _connect_database(":memory:"), False
            with suppress(sqlite3.OperationalError):
                stored_database.backup(self._database)

    def _update_files(self, current_stamps: dict[str, str]) -> None:
        """Make the index match `current_stamps`, which maps each file's path to its stamp."""
        with self._database as database:
            indexed_stamps = {
                os.fsdecode(path): stamp for path, stamp in database.execute("SELECT path, stamp FROM files")
            }
            for path in sorted(indexed_stamps.keys() | current_stamps.keys()):
                if indexed_stamps.get(path) != current_stamps.get(path):
                    database.execute("DELETE FROM files WHERE path = ?", (os.fsencode(path),))
                    if path in current_stamps:
                        self._add_file(path, current_stamps[path])

    def list_files(self) -> list[IndexedFile]:
        rows = self._database.execute(
            "SELECT id, path, samples, digest, synthetic, gender, age, occupation, education"
            " FROM files WHERE problem IS NULL ORDER BY path"
        )
        return [
            IndexedFile(row[0], os.fsdecode(row[1]), row[2], row[3], bool(row[4]), Traits(*row[5:])) for row in rows
        ]

    def list_file_errors(self) -> list[str]:
        """Return an error message for each unreadable file."""
        rows = self._database.execute("SELECT path, problem FROM files WHERE problem IS NOT NULL ORDER BY path")
        return [f"{self.directory / os.fsdecode(path)} {file_error}" for path, file_error in rows]

    def read_entries(self, file: IndexedFile) -> Entries:
        with self._translate_errors(), self._database.blobopen("contents", "entries", file.id, readonly=True) as blob:
            return np.frombuffer(
                blob.read(),
                ENTRY_DTYPE if len(blob) == file.sample_count * ENTRY_DTYPE.itemsize else LARGE_FILE_ENTRY_DTYPE,
            )

    def _add_file(self, path: str, stamp: str) -> None:
        try:
            file = open_file(self.directory / path)
            entries = file.entries
        except CorpusFileError as error:
            self._add_file_error(path, stamp, error.cause)
        except OSError as error:
            # The error may be transient, so store a stamp that never matches, which forces a retry.
            self._add_file_error(path, "", f"cannot be read: {error.strerror}.")
        else:
            cursor = self._database.execute(
                "INSERT INTO files VALUES (NULL, ?, ?, NULL, ?, ?, ?, ?, ?, ?, ?)",
                (os.fsencode(path), stamp, len(entries), file.digest, file.synthetic, *file.traits),
            )
            self._database.execute("INSERT INTO contents VALUES (?, ?)", (cursor.lastrowid, entries.tobytes()))

    def _add_file_error(self, path: str, stamp: str, file_error: str) -> None:
        self._database.execute(
            "INSERT INTO files (path, stamp, problem) VALUES (?, ?, ?)", (os.fsencode(path), stamp, file_error)
        )

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise InputError(f"The index {self.path} cannot be used: {error}. Delete it, and it is rebuilt.") from error


def _connect_database(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_LOCK_TIMEOUT_S)
    try:
        database.executescript(_SCHEMA)
    except sqlite3.DatabaseError:
        database.close()
        raise
    return database


def _is_storage_error(error: sqlite3.DatabaseError) -> bool:
    # The low byte of an extended result code is the primary code.
    return error.sqlite_errorcode & 0xFF in _STORAGE_ERROR_CODES


def _collect_stamps(directory: str, prefix: str, visited: set[str]) -> Iterator[tuple[str, str]]:
    """Yield the relative path and the stamp of each corpus file under `directory`."""
    if (real_path := os.path.realpath(directory)) in visited:  # symbolic links can form a cycle
        return
    visited.add(real_path)
    try:
        entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
    except PermissionError:
        if prefix:  # such as lost+found
            return
        raise
    for entry in entries:
        if entry.name.startswith("."):  # macOS leaves ._hh001.hcl beside hh001.hcl
            continue
        if entry.is_dir():
            yield from _collect_stamps(entry.path, f"{prefix}{entry.name}/", visited)
        elif entry.name.lower().endswith(tuple(FORMATS)):
            try:
                file_stat = entry.stat()
            except OSError:  # a broken link, which `_add_file` reports
                file_stat = entry.stat(follow_symlinks=False)
            yield prefix + entry.name, _format_stamp(file_stat)


def _format_stamp(file_stat: os.stat_result) -> str:
    """Return a stamp that changes on any write or replacement, even one that preserves size and mtime."""
    return f"{file_stat.st_ino} {file_stat.st_size} {file_stat.st_mtime_ns} {file_stat.st_ctime_ns}"
