import pytest

from glyphfill_service.local import LocalGlyphs
from tests.service.toy_styles import publish_toy_style


@pytest.fixture(autouse=True)
def isolated_user_directories(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture
def repository(tmp_path):
    publish_toy_style(tmp_path / "styles", "plain")
    return tmp_path / "styles"


@pytest.fixture
def glyph_source(repository):
    with LocalGlyphs(repository) as local_glyphs:
        yield local_glyphs
