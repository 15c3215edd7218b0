import pytest
import torch

from glyphfill_training.networks.fcn8s import Fcn8s
from glyphfill_training.weights import write_weights


@pytest.fixture(scope="session")
def narrow_vgg_path(tmp_path_factory):
    """Random VGG-16 weights with an eighth of the channels."""
    torch.manual_seed(0)
    path = tmp_path_factory.mktemp("vgg") / "narrow.safetensors"
    write_weights(Fcn8s(width_divisor=8).state_dict(), path)
    return path
