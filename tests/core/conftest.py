import io
from functools import cache

import pytest
import ufo2ft
from fontTools.ttLib import TTFont

from tests.core.font_fixtures import FONT_FACTORIES, create_designer_ufo, save_font


@pytest.fixture(autouse=True)
def isolated_record_store(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(scope="session")
def get_font_path(tmp_path_factory):
    """Maps a key of `FONT_FACTORIES` to the path of that font, which no test may modify."""
    directory = tmp_path_factory.mktemp("fonts")
    return cache(lambda name: save_font(FONT_FACTORIES[name](), directory / name))


@pytest.fixture(scope="session")
def truetype_bytes():
    file = io.BytesIO()
    ufo2ft.compileTTF(create_designer_ufo()).save(file)
    return file.getvalue()


@pytest.fixture
def truetype_font(truetype_bytes):
    """A copy that the test may modify."""
    return TTFont(io.BytesIO(truetype_bytes))
