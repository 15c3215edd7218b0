import struct

import numpy as np
import pytest

from glyphfill.errors import InputError
from glyphfill_handwriting.corpus import Corpus, gnt, open_file
from glyphfill_handwriting.corpus.authorship import who_wrote
from glyphfill_handwriting.corpus.glyph_set import load_corpus_glyph_set
from glyphfill_handwriting.corpus.queries import load_glyphs
from glyphfill_handwriting.recognisers import training
from glyphfill_handwriting.references import render_reference
from tests.handwriting.corpus.corpus_fixtures import SMALL_CHARSET, build_gnt_record, generate_random_image


def encode_writer(writer, characters):
    handwriting = writer.open_file().handwriting(characters)
    return b"".join(map(build_gnt_record, handwriting.characters, 255 - handwriting.glyphs, strict=True))


def test_file_with_the_samples_of_many_writers_is_queried(tmp_path):
    filler = build_gnt_record("啊", np.zeros((1, 1), np.uint8))
    (tmp_path / "train.gnt").write_bytes(filler * 250_000 + build_gnt_record("永", 255 - render_reference("永")))
    with Corpus(tmp_path) as corpus:
        assert [writer.file.sample_count for writer in corpus.writers()] == [250_001]
        (sample,) = corpus.samples("永")
        assert who_wrote(corpus, render_reference("永")) == [(sample, True, 1.0)]


def test_inexact_image_is_found_among_repeated_characters(tmp_path):
    records = [
        build_gnt_record(character, 255 - render_reference(character, 48, ("hei",))) for character in "永东国口日人"
    ] * 5
    (tmp_path / "train.gnt").write_bytes(b"".join(records) + build_gnt_record("永", 255 - render_reference("永")))
    with Corpus(tmp_path) as corpus:
        assert who_wrote(corpus, np.pad(render_reference("永"), (3, 40)))[0].sample == list(corpus.samples("永"))[-1]


def test_sample_beyond_4_gb_is_read(tmp_path):
    record_size = 10 + 4096 * 4096
    with (tmp_path / "train.gnt").open("wb") as file:
        for index in range(257):
            file.write(struct.pack("<I2sHH", record_size, "啊".encode("gbk"), 4096, 4096))
            file.seek((index + 1) * record_size)
        file.write(build_gnt_record("永", generate_random_image(0)))
    (tmp_path / "small.gnt").write_bytes(build_gnt_record("永", generate_random_image(0)))
    with Corpus(tmp_path) as corpus:
        reference, sample = corpus.samples("永")
        assert sample.offset == 257 * record_size > 1 << 32
        assert np.array_equal(sample.image(), 255 - generate_random_image(0))
        assert np.array_equal(*load_glyphs([reference, sample]))


def test_sample_limit_is_enforced(tmp_path, monkeypatch):
    monkeypatch.setattr(gnt, "MAX_SAMPLES", 2)
    (tmp_path / "train.gnt").write_bytes(build_gnt_record("永", generate_random_image(0)) * 3)
    with pytest.raises(InputError, match=r"over 2 samples.*Split it"):
        open_file(tmp_path / "train.gnt").select_entries()


def test_training_on_a_concatenated_file_matches_per_writer_files(synthetic_corpus_directory, tmp_path, monkeypatch):
    with Corpus(synthetic_corpus_directory) as corpus:
        contents = [encode_writer(writer, SMALL_CHARSET[:10]) for writer in corpus.writers("hh*")]
    for index, content in enumerate(contents):
        (tmp_path / f"writer{index}.gnt").write_bytes(content)
    (tmp_path / "all.gnt").write_bytes(b"".join(contents))
    block_sizes, completed_files = [], []
    with Corpus(tmp_path) as corpus:
        expected = training.train(corpus.writers("writer*"))
        monkeypatch.setattr(training, "MAX_BLOCK_SAMPLES", 30)
        add_block = training.MarginScatter.add_block

        def record_block(scatter, block):
            block_sizes.append(len(block.labels))
            add_block(scatter, block)

        monkeypatch.setattr(training.MarginScatter, "add_block", record_block)
        actual = training.train(corpus.writers("all"), on_writer=lambda: completed_files.append("all"))
    assert (block_sizes, completed_files) == ([27, 27, 26], ["all"])
    np.testing.assert_allclose(actual.cascade.means, expected.cascade.means, atol=1e-3)
    np.testing.assert_allclose(actual.two_stage.means, expected.two_stage.means, atol=1e-3)


@pytest.mark.parametrize(("writer_count", "note_count"), [(1, 0), (11, 1)])
def test_glyph_set_notes_a_concatenated_file(tmp_path, writer_count, note_count):
    records = b"".join(build_gnt_record(character, 255 - render_reference(character)) for character in "永东国")
    (tmp_path / "train.gnt").write_bytes(records * writer_count)
    notes = load_corpus_glyph_set(tmp_path / "train.gnt").notes
    assert sum("many writers" in note for note in notes) == note_count
