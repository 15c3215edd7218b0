import os

import numpy as np
import pytest
from PIL import Image

from glyphfill.errors import InputError
from glyphfill_handwriting.corpus import CodeTable, Corpus, index
from glyphfill_handwriting.corpus.authorship import read_image, who_wrote
from glyphfill_handwriting.corpus.queries import load_glyphs
from tests.handwriting.corpus.corpus_fixtures import (
    SMALL_CHARSET,
    build_hcl_bytes,
    generate_random_bits,
    has_personal_data,
)


def list_writer_ids(corpus_directory, *patterns, **traits):
    with Corpus(corpus_directory) as corpus:
        return [writer.id for writer in corpus.writers(*patterns, **traits)]


def test_writers_are_filtered_by_name_and_traits(corpus_directory):
    assert list_writer_ids(corpus_directory) == ["1001-c", "hh001", "hh002", "xx001"]
    assert list_writer_ids(corpus_directory, "HH*") == ["hh001", "hh002"]
    assert list_writer_ids(corpus_directory, "casia/*", "xx001") == ["1001-c", "xx001"]
    assert list_writer_ids(corpus_directory, gender=2, education=2) == ["xx001"]
    assert list_writer_ids(corpus_directory, age="0-29", occupation=[9, 10]) == ["hh002"]
    assert list_writer_ids(corpus_directory, age="19,61") == ["hh001", "xx001"]
    assert list_writer_ids(corpus_directory, gender=0) == []
    assert list_writer_ids(corpus_directory / "hh002.hcl") == ["hh002"]


@pytest.mark.parametrize("pattern", ["hh003", "' OR 1=1 --", "hh00_", "%"])
def test_unmatched_writer_pattern_raises_input_error(corpus_directory, pattern):
    with pytest.raises(InputError, match="No writer"):
        list_writer_ids(corpus_directory, pattern)


def test_writers_are_filtered_by_label(corpus_directory):
    with Corpus(corpus_directory, CodeTable({("occupation", 9): "Doctors"})) as corpus:
        assert [writer.id for writer in corpus.writers(occupation="doctors")] == ["hh002", "xx001"]
        with pytest.raises(InputError, match="The labels are 'Doctors'"):
            corpus.writers(occupation="nurses")


def test_samples_are_filtered_by_character_and_writer(corpus_directory):
    with Corpus(corpus_directory) as corpus:
        samples = list(corpus.samples("啊"))
        assert [sample.writer.id for sample in samples] == ["1001-c", "hh001", "hh002", "xx001"]
        assert np.array_equal(np.packbits(load_glyphs(samples)[2]), generate_random_bits(2)[0])
        assert "".join(sample.character for sample in corpus.samples(None, corpus.writers("1001-c"))) == "永啊永="
        assert list(corpus.samples("𠀀")) == []


def test_index_is_updated_for_changed_moved_and_removed_files(corpus_directory):
    list_writer_ids(corpus_directory)
    original_state = (corpus_directory / "hh001.hcl").stat()
    (corpus_directory / "new").write_bytes(build_hcl_bytes(1, age=77))
    os.utime(corpus_directory / "new", ns=(original_state.st_atime_ns, original_state.st_mtime_ns))
    (corpus_directory / "new").replace(corpus_directory / "hh001.hcl")
    (corpus_directory / "hh002.hcl").rename(corpus_directory / "casia/xx001.hcl")
    (corpus_directory / "casia/1001-c.gnt").unlink()
    assert list_writer_ids(corpus_directory) == ["casia/xx001.hcl", "hh001", "xx001.hcl"]
    assert list_writer_ids(corpus_directory, age=77) == ["hh001"]
    assert list_writer_ids(corpus_directory.rename(corpus_directory.with_name("moved")), age=25) == ["casia/xx001.hcl"]


def test_unchanged_files_are_not_read_again(corpus_directory, monkeypatch):
    expected_ids = list_writer_ids(corpus_directory)
    monkeypatch.setattr(index, "open_file", None)
    assert list_writer_ids(corpus_directory) == expected_ids


def test_unreadable_files_are_reported_until_repaired(corpus_directory):
    (corpus_directory / "hh003.hcl").write_bytes(build_hcl_bytes()[:5000])
    (corpus_directory / "hh004.hcl").symlink_to("nowhere")
    (corpus_directory / "._hh001.hcl").write_bytes(b"left by macOS")
    (corpus_directory / "loop").symlink_to(corpus_directory)
    for _ in range(2):
        with Corpus(corpus_directory) as corpus:
            assert len(corpus.writers()) == 4
            truncated, broken_link = corpus.file_errors
            assert "hh003.hcl is truncated" in truncated
            assert "hh004.hcl cannot be read" in broken_link
    (corpus_directory / "hh003.hcl").write_bytes(build_hcl_bytes())
    assert "hh003" in list_writer_ids(corpus_directory)


def test_indexing_stores_no_personal_data_and_adds_no_corpus_files(corpus_directory):
    original_state = sorted(corpus_directory.rglob("*"))
    with Corpus(corpus_directory) as corpus:
        assert has_personal_data((corpus_directory / "hh001.hcl").read_bytes())
        assert not has_personal_data(corpus.index.path.read_bytes())
    assert sorted(corpus_directory.rglob("*")) == original_state


def test_corrupt_index_error_advises_deletion(corpus_directory):
    with Corpus(corpus_directory) as corpus:
        path = corpus.index.path
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(InputError, match="Delete it"):
        Corpus(corpus_directory)


@pytest.mark.parametrize("writer", ["hh002", "1001-c"])
def test_exact_match_returns_writer_and_character(corpus_directory, writer):
    with Corpus(corpus_directory) as corpus:
        sample = list(corpus.samples("永", corpus.writers(writer)))[-1]
        assert who_wrote(corpus, sample.image()) == [(sample, True, 1.0)]


@pytest.mark.parametrize(
    ("transform", "exact"),
    [
        (lambda image: image.resize((256, 256), Image.Resampling.NEAREST), True),
        (lambda image: image.point(lambda grey: 255 - grey), True),
        (lambda image: Image.merge("LA", [image.point(lambda _: 0), image.point(lambda grey: 255 - grey)]), True),
        (lambda image: Image.fromarray(np.pad(image, (5, 30), constant_values=255)).resize((170, 170)), False),
        (lambda image: image.point(lambda grey: 130 + grey // 3).rotate(1, fillcolor=215), False),
        (lambda image: Image.fromarray(np.uint16(image) * 200 + 9000), True),
    ],
    ids=["enlarged", "inverted", "transparent", "with margins", "faint", "16-bit"],
)
def test_sample_is_matched_after_image_transforms(synthetic_corpus_directory, tmp_path, transform, exact):
    with Corpus(synthetic_corpus_directory) as corpus:
        sample = next(corpus.samples(SMALL_CHARSET[7], corpus.writers("xx003")))
        transform(Image.fromarray(255 - sample.image())).save(tmp_path / "sample.png")
        best_match = who_wrote(corpus, read_image(tmp_path / "sample.png"))[0]
        assert (best_match.sample, best_match.exact) == (sample, exact)
