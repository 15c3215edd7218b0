from tests.handwriting.corpus.corpus_fixtures import corpus_directory, isolated_cache, synthetic_corpus_directory

__all__ = ["corpus_directory", "isolated_cache", "synthetic_corpus_directory"]
