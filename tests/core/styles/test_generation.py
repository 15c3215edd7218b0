import subprocess
import sys
import threading

import numpy as np
import pytest

from glyphfill.client.local import LocalGlyphs
from glyphfill.errors import BrokenStyleError
from glyphfill.inference.onnx_runtime import EmbeddedBackend
from glyphfill.raster.canvas import EM_SQUARE
from glyphfill.sources.library import Source
from glyphfill.styles.generation import generate_glyphs
from glyphfill.styles.manifest import Manifest, SourceRecord
from glyphfill.styles.postprocessing import inspect_glyph
from glyphfill.styles.style import InMemoryStyle
from tests.resources import ROOT
from tests.service.toy_styles import build_toy_model, compute_expected_coverage, publish_model, publish_toy_style

OWN_FONT = (ROOT / "demo" / "sample.ttf").read_bytes()
OWN_MANIFEST = Manifest(sources=[SourceRecord.from_sfnt("own", OWN_FONT)], placement=EM_SQUARE, sample_characters="掌")


def test_in_memory_styles_generate_from_own_source_with_their_own_graphs():
    backend, source = EmbeddedBackend(2, None), Source(OWN_FONT).draw("掌").coverage
    for shift in (1, 2):
        glyphs = generate_glyphs(InMemoryStyle(build_toy_model(shift), OWN_MANIFEST, OWN_FONT), "掌😀掌", backend)
        assert [glyph.status for glyph in glyphs] == ["ok", "unsupported", "ok"]
        expected = inspect_glyph(source, np.roll(source, shift, axis=1), 255, 1).coverage
        assert np.array_equal(glyphs[0].coverage, expected) and np.array_equal(glyphs[2].coverage, expected)


def test_in_memory_style_without_its_own_source_is_broken():
    with pytest.raises(BrokenStyleError, match=r"source\.otf is missing"):
        generate_glyphs(InMemoryStyle(build_toy_model(0), OWN_MANIFEST), "掌", EmbeddedBackend(1, None))


def test_local_glyphs_falls_back_to_newest_valid_version_and_logs_error_once(tmp_path, caplog):
    publish_toy_style(tmp_path, "a", shift=1)
    publish_model(tmp_path, "a", b"not a graph")
    with LocalGlyphs(str(tmp_path)) as glyphs:
        assert [glyphs.describe("a").version for _ in range(2)] == [1, 1]
        with pytest.raises(BrokenStyleError, match="Version 2"):
            glyphs.describe("a", 2)
    assert [record.levelname for record in caplog.records].count("ERROR") == 1


def test_local_glyphs_reloads_replaced_version(tmp_path):
    directory = publish_toy_style(tmp_path / "served", "a", shift=1).directory
    with LocalGlyphs(tmp_path / "served") as glyphs:
        assert np.array_equal(next(glyphs.stream("a", "永")).coverage, compute_expected_coverage("永", 1))
        directory.rename(tmp_path / "old")
        publish_toy_style(tmp_path / "backup", "a", shift=2).directory.rename(directory)
        assert np.array_equal(next(glyphs.stream("a", "永")).coverage, compute_expected_coverage("永", 2))


def test_local_glyphs_runs_one_batch_on_each_worker_concurrently(tmp_path, monkeypatch):
    publish_toy_style(tmp_path, "a")
    barrier, run_inference = threading.Barrier(3, timeout=30), EmbeddedBackend.run_inference

    def run_after_barrier(*arguments):
        barrier.wait()
        return run_inference(*arguments)

    with LocalGlyphs(tmp_path, workers=3) as glyphs:
        glyphs.describe("a")
        monkeypatch.setattr(EmbeddedBackend, "run_inference", run_after_barrier)
        assert "".join(glyph.character for glyph in glyphs.stream("a", "永和九年岁在")) == "永和九年岁在"


def test_local_glyphs_imports_neither_protobuf_nor_grpc():
    program = "import sys, glyphfill_service.local; print(sorted({'google.protobuf', 'grpc'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
