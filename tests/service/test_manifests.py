"""`style.json` with edited or corrupted content."""

import codecs
import json
import random
import shutil

import pytest

from glyphfill.errors import BrokenStyleError
from glyphfill.fonts.glyph_compiler import GlyphCompiler
from glyphfill.opentype.outline import CurveType
from glyphfill.styles.postprocessing import inspect_glyph
from glyphfill.styles.repository import Repository
from glyphfill.styles.style import MAX_MANIFEST_BYTES
from glyphfill.tracing import trace
from glyphfill_service.messages import create_placement_message, create_style_message
from tests.resources import ROOT

VALID_MANIFEST = (ROOT / "model_repository/demo/1/style.json").read_bytes()
EDGE_CASE_VALUES = (
    0,
    -1,
    1,
    0.5,
    7,
    2**32,
    -1e308,
    1e308,
    1e-308,
    float("nan"),
    "",
    "own",
    "\ud800",
    None,
    [],
    {},
    True,
)


def load_and_use_manifest(directory, content):
    """Store `content` as a manifest, and run every build step that reads one of its fields."""
    (directory / "a/1").mkdir(parents=True, exist_ok=True)
    (directory / "a/1/style.json").write_bytes(content)
    style, compiler = Repository(directory).open_style("a"), GlyphCompiler(CurveType.QUADRATIC, 1000)
    create_style_message(style).SerializeToString()
    for glyph in filter(None, map(style.render_source_glyph, "一g。")):
        assert 0 <= inspect_glyph(glyph.coverage, glyph.coverage, 255, style.manifest.blob_ratio).confidence <= 1
        create_placement_message(placement := style.compute_placement(glyph))
        compiler.compile_glyph(
            "一", trace(glyph.coverage, compiler.convert_placement(placement), style.manifest.squareness)
        )
    return style.manifest


def list_json_entries(value):
    """Return (container, key) for every value nested in `value`."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [entry for key in keys for entry in ((value, key), *list_json_entries(value[key]))]


def test_manifest_with_edge_case_value_is_usable_or_raises_broken_style_error(tmp_path):
    rng, outcomes = random.Random(0), set()
    for _ in range(300):
        manifest = json.loads(VALID_MANIFEST)
        container, key = rng.choice(list_json_entries(manifest))
        container[key] = rng.choice(EDGE_CASE_VALUES)
        try:
            load_and_use_manifest(tmp_path, json.dumps(manifest).encode())
            outcomes.add("used")
        except BrokenStyleError as error:
            assert str(tmp_path) not in str(error)
            outcomes.add("rejected")
    assert outcomes == {"used", "rejected"}


def test_manifest_with_bom_and_crlf_parses_identically(tmp_path):
    windows_content = codecs.BOM_UTF8 + VALID_MANIFEST.replace(b"\n", b"\r\n")
    assert load_and_use_manifest(tmp_path, windows_content) == load_and_use_manifest(tmp_path, VALID_MANIFEST)


def test_manifest_over_size_limit_is_rejected(tmp_path):
    with pytest.raises(BrokenStyleError, match="over 1 MB"):
        load_and_use_manifest(tmp_path, VALID_MANIFEST + b" " * MAX_MANIFEST_BYTES)


def test_directory_above_max_version_is_ignored(tmp_path):
    load_and_use_manifest(tmp_path, VALID_MANIFEST)
    shutil.copytree(tmp_path / "a/1", tmp_path / "a/20270104120000")
    assert Repository(tmp_path).list_versions("a") == [1]
