import sqlite3

import pytest

from glyphfill_handwriting.corpus import Corpus, index
from tests.handwriting.corpus.corpus_fixtures import build_hcl_bytes


def query_writer_ids(corpus):
    return sorted({sample.writer.id for sample in corpus.samples("永")})


def test_corpus_is_queried_when_the_cache_directory_cannot_be_created(corpus_directory, tmp_path, monkeypatch):
    # Unlike permission bits, a regular file in the path also stops root.
    (tmp_path / "home").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home" / ".cache"))
    with Corpus(corpus_directory) as corpus:
        assert query_writer_ids(corpus) == ["1001-c", "hh001", "hh002", "xx001"]
        assert not corpus.index.is_persistent


@pytest.mark.parametrize("pragma", ["query_only = ON", "max_page_count = 1"], ids=["read-only", "disk full"])
def test_stale_unwritable_index_is_updated_in_memory(corpus_directory, monkeypatch, pragma):
    with Corpus(corpus_directory) as corpus:
        assert corpus.index.is_persistent
    (corpus_directory / "hh001.hcl").unlink()
    for name in ("hh003", "hh004"):
        (corpus_directory / f"{name}.hcl").write_bytes(build_hcl_bytes())
    connect, open_file, opened_names = sqlite3.connect, index.open_file, set()

    def connect_unwritable(path, **options):
        database = connect(path, **options)
        if path == corpus.index.path:
            database.execute(f"PRAGMA {pragma}")
        return database

    monkeypatch.setattr(sqlite3, "connect", connect_unwritable)
    monkeypatch.setattr(index, "open_file", lambda path: opened_names.add(path.stem) or open_file(path))
    with Corpus(corpus_directory) as updated_corpus:
        assert query_writer_ids(updated_corpus) == ["1001-c", "hh002", "hh003", "hh004", "xx001"]
        assert not updated_corpus.index.is_persistent
    assert opened_names == {"hh003", "hh004"}
