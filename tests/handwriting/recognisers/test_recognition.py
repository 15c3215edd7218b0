import shutil

import numpy as np
import pytest
from scipy.stats import binomtest

from glyphfill.errors import InputError
from glyphfill_handwriting.corpus import CodeTable, Corpus, Handwriting
from glyphfill_handwriting.recognisers import training
from glyphfill_handwriting.recognisers.evaluation import evaluate
from glyphfill_handwriting.recognisers.model import METHODS, Recognisers
from glyphfill_handwriting.recognisers.reports import compute_clustered_interval, compute_wilson_interval, error_rates
from glyphfill_handwriting.recognisers.scoring import compute_scores
from glyphfill_handwriting.recognisers.training import train
from tests.handwriting.corpus.corpus_fixtures import SMALL_CHARSET


@pytest.fixture
def corpus(synthetic_corpus_directory):
    with Corpus(synthetic_corpus_directory) as corpus:
        yield corpus


@pytest.fixture
def recognisers(corpus):
    return train(corpus.writers("hh*"))


def test_every_recogniser_generalises_to_another_font(corpus, recognisers, tmp_path):
    recognisers.save_npz(tmp_path / "saved")
    loaded, writers = Recognisers.load_npz(tmp_path / "saved"), corpus.writers("xx*")
    total = evaluate(loaded, writers).total
    assert total.sample_count == 4 * len(SMALL_CHARSET)
    for method in METHODS:
        predicted = "".join(loaded.recognise(writer.open_file().handwriting().glyphs, method) for writer in writers)
        assert (
            sum(a != b for a, b in zip(predicted, SMALL_CHARSET * 4, strict=True))
            == total.get_error_count(method)
            < 0.05 * total.sample_count
        )


def test_blockwise_training_preserves_means_and_accuracy(corpus, recognisers, monkeypatch):
    monkeypatch.setattr(training, "MAX_BLOCK_WRITERS", 3)
    streamed = train(corpus.writers("hh*"))
    np.testing.assert_allclose(streamed.cascade.means, recognisers.cascade.means, atol=1e-5)
    total = evaluate(streamed, corpus.writers("xx*")).total
    assert max(map(total.get_error_count, METHODS)) < 0.05 * total.sample_count


@pytest.mark.parametrize("characters", [SMALL_CHARSET[:2], SMALL_CHARSET])
def test_one_writer_is_enough_to_train(corpus, characters):
    result = evaluate(train(corpus.writers("hh001"), characters), corpus.writers("hh002"))
    assert max(map(result.total.get_error_count, METHODS)) <= 0.2 * len(characters)
    assert result.unknown_sample_count == len(SMALL_CHARSET) - len(characters)


def test_evaluation_rejects_a_renamed_training_file(synthetic_corpus_directory, recognisers, tmp_path):
    with Corpus(shutil.copy(synthetic_corpus_directory / "hh003.hcl", tmp_path / "xx009.hcl")) as copy:
        writers = copy.writers()
    with pytest.raises(InputError, match="xx009, have the same samples as a training writer"):
        evaluate(recognisers, writers)


def test_group_counts_sum_to_total_and_equal_labels_merge(corpus, recognisers):
    result = evaluate(recognisers, corpus.writers("xx*"))
    rows = error_rates(result, codes=CodeTable({("age", code): "any age" for code in range(256)}))
    assert {row.data for row in rows} == {"synthetic"}
    assert {(row.group, row.writers) for row in rows if row.by == "age"} == {("any age", 4)}
    for by in ("all", "education", "occupation"):
        groups = [(row.samples, row.errors) for row in rows if (row.by, row.recogniser) == (by, "mfa")]
        assert np.sum(groups, axis=0).tolist() == [result.total.sample_count, result.total.get_error_count("mfa")]


def test_wrong_and_missing_characters_count_as_errors(corpus, recognisers):
    own = corpus.writers("hh001")[0].open_file().handwriting()
    corrupted = Handwriting(own.characters[1] + own.characters[0] + own.characters[2:-3], own.glyphs[:-3])
    rows = compute_scores(recognisers, {"own": own, "corrupted": corrupted}, SMALL_CHARSET)
    assert {(row.handwriting, row.samples, row.missing, row.errors) for row in rows} == {
        ("own", len(SMALL_CHARSET), 0, 0),
        ("corrupted", len(SMALL_CHARSET), 3, 5),
    }


@pytest.mark.parametrize(("errors", "samples"), [(0, 10), (7, 100), (3755, 3755)])
def test_wilson_interval_matches_scipy(errors, samples):
    expected = binomtest(errors, samples).proportion_ci(method="wilson")
    assert compute_wilson_interval(errors / samples, samples) == pytest.approx(tuple(expected))


def test_clustered_interval_has_nominal_coverage():
    generator = np.random.default_rng(0)
    trials = generator.binomial(3755, generator.beta(4, 76, size=(400, 20)))
    intervals = [compute_clustered_interval(errors.tolist(), [3755] * 20) for errors in trials]
    assert 0.91 < np.mean([low < 0.05 < high for low, high in intervals]) < 0.99
    assert compute_clustered_interval([5], [100]) is None


def test_invalid_model_file_is_rejected(recognisers, tmp_path):
    recognisers.save_npz(tmp_path / "truncated.npz")
    (tmp_path / "truncated.npz").write_bytes((tmp_path / "truncated.npz").read_bytes()[:-100])
    np.savez(tmp_path / "pickle.npz", format=np.array({}, object))
    np.savez(tmp_path / "other.npz", weights=np.ones(3))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="not a recogniser file"):
            Recognisers.load_npz(path)
