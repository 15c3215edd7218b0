"""The keys of `style.json` and of base weights are formats, which renaming a Python name must not change."""

import json

import torch

from glyphfill.styles.manifest import Manifest
from glyphfill_training.base import BUNDLED_BASE_PATH, load_base, save_base
from glyphfill_training.weights import read_weights
from tests.resources import ROOT

DATA_DIRECTORY = ROOT / "tests/released/data"


def test_manifest_round_trip_keeps_every_key_and_value():
    text = (DATA_DIRECTORY / "model_repository/demo/1/style.json").read_text("utf-8")
    # The released style has this field's default, which a lost key would also give.
    expected = json.loads(text) | {"pieces_ratio": 1.5, "file_sha256": {"model.gpu.onnx": "0"}, "inputs": ["source"]}
    assert json.loads(Manifest.model_validate_json(json.dumps(expected)).model_dump_json()) == expected


def test_base_weights_round_trip_has_the_released_keys_and_shapes(tmp_path):
    save_base(load_base(BUNDLED_BASE_PATH, torch.device("cpu")), tmp_path / "base.safetensors")
    weights, shipped_weights = read_weights(tmp_path / "base.safetensors"), read_weights(BUNDLED_BASE_PATH)
    expected_shapes = json.loads((DATA_DIRECTORY / "base-shapes.json").read_text("utf-8"))
    assert {key: list(weight.shape) for key, weight in weights.items()} == expected_shapes
    assert all(torch.equal(weight, shipped_weights[key]) for key, weight in weights.items())
