import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from glyphfill.errors import BrokenStyleError, InputError, StyleNotFoundError
from glyphfill.raster.canvas import EM_SQUARE
from glyphfill.sources.library import Source, bundled
from glyphfill.styles.manifest import Manifest, SourceRecord
from glyphfill.styles.repository import Repository
from tests.resources import ROOT

OWN_FONT = (ROOT / "demo" / "sample.ttf").read_bytes()


def create_manifest(*source_names):
    records = [SourceRecord.from_sfnt(name, OWN_FONT if name == "own" else bundled(name).sfnt) for name in source_names]
    return Manifest(sources=records, placement=EM_SQUARE, sample_characters="永")


def test_concurrent_publishers_get_distinct_versions(tmp_path):
    repository = Repository(tmp_path)
    with ThreadPoolExecutor(6) as pool:
        styles = list(
            pool.map(lambda index: repository.publish_style("楷体", bytes([index]), create_manifest("hei")), range(6))
        )
    assert [style.model_path.read_bytes()[0] for style in styles] == list(range(6))
    assert repository.list_versions("楷体") == [1, 2, 3, 4, 5, 6]
    assert [path.name for path in tmp_path.glob("*/")] == repository.list_names() == ["楷体"]


@pytest.mark.parametrize("name", ["", "..", "a/b", "../a", "a..b", "a\\b", ".a", "a\n", "a b", "x" * 65])
def test_invalid_style_name_is_rejected(tmp_path, name):
    with pytest.raises(InputError, match="not a style name"):
        Repository(tmp_path).publish_style(name, b"", create_manifest("hei"))
    assert not list(tmp_path.iterdir())


def test_missing_version_and_newer_format_raise_different_errors(tmp_path):
    repository = Repository(tmp_path)
    path = repository.publish_style("a", b"", create_manifest("hei")).directory / "style.json"
    for name, version in (("b", None), ("a", 2)):
        with pytest.raises(StyleNotFoundError):
            repository.open_style(name, version)
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | {"format_version": 3}))
    with pytest.raises(BrokenStyleError, match=r"later release.*Upgrade"):
        repository.open_style("a")


def test_character_is_rendered_from_first_source_that_has_it(tmp_path):
    style = Repository(tmp_path).publish_style("a", b"", create_manifest("own", "kai", "hei"), OWN_FONT)
    for character, source in (("掌", Source(OWN_FONT)), ("永", bundled("kai")), ("䞅", bundled("hei"))):
        assert (style.render_source_glyph(character).coverage == source.draw(character).coverage).all()
    assert style.render_source_glyph("😀") is None


def test_replaced_own_source_is_detected(tmp_path):
    style = Repository(tmp_path).publish_style("a", b"", create_manifest("own"), OWN_FONT + b"\0")
    with pytest.raises(BrokenStyleError, match="not the font"):
        style.render_source_glyph("掌")
