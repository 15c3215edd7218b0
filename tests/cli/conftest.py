import pytest

from glyphfill.styles.repository import Repository
from tests.resources import ROOT

_TRAIN_STYLE = "glyphfill_training.train.train_style"


@pytest.fixture
def mock_training(monkeypatch):
    """Make training return the bundled `demo` style. Return the list of the recipes that it receives."""
    from glyphfill_training.train import TrainedStyle

    style, recipes = Repository(ROOT / "model_repository").open_style("demo"), []
    graph = style.model_path.read_bytes()

    def train_style(samples, recipe, on_step):
        recipes.append(recipe)
        on_step()
        return TrainedStyle(graph, graph, style.manifest, recipe)

    monkeypatch.setattr(_TRAIN_STYLE, train_style)
    return recipes


@pytest.fixture
def forbid_training(monkeypatch):
    monkeypatch.setattr(_TRAIN_STYLE, lambda *_: pytest.fail("train_style was called"))
