"""Handwriting corpora: HCL2000 and CASIA files, an index of their writers, and a synthetic corpus."""

from glyphfill_handwriting.corpus.formats import open_file
from glyphfill_handwriting.corpus.hcl import write_hcl
from glyphfill_handwriting.corpus.queries import Corpus, Sample, Writer
from glyphfill_handwriting.corpus.traits import CodeTable, Traits
from glyphfill_handwriting.corpus.writer_file import Handwriting

__all__ = ["CodeTable", "Corpus", "Handwriting", "Sample", "Traits", "Writer", "open_file", "write_hcl"]
