from tests.handwriting.corpus.corpus_fixtures import isolated_cache, synthetic_corpus_directory

__all__ = ["isolated_cache", "synthetic_corpus_directory"]
