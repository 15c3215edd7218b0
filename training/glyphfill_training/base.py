"""Loads and saves the base: the pretrained network that initialises every style."""

from collections.abc import Mapping
from pathlib import Path

import torch
from torch import Tensor

from glyphfill.errors import InputError
from glyphfill_training.losses.layout_brush import compute_generation_loss
from glyphfill_training.networks.layout_brush import LayoutBrush
from glyphfill_training.tensors import GlyphTensor, move_to_device
from glyphfill_training.weights import read_weights, write_weights

BUNDLED_BASE_PATH = Path(__file__).with_name("data") / "base.safetensors"


# Stored files use these keys. Each maps to the attribute of `LayoutBrush`, or of a module inside it, that it names.
_ATTRIBUTE_OF_KEY = {
    "font": "font_embedding",
    "source": "source_embedding",
    "jitter": "augmentation_projection",
    "layout": "layout",
    "aligner": "aligner",
    "brush": "brush",
    "finisher": "finisher",
    "stem": "stem",
    "encode": "encoder_blocks",
    "down": "downsamplers",
    "middle": "bottleneck",
    "up": "upsamplers",
    "decode": "decoder_blocks",
    "blocks": "blocks",
    "head": "head",
    "first": "conv1",
    "second": "conv2",
    "film": "film",
}
_KEY_OF_ATTRIBUTE = {attribute: key for key, attribute in _ATTRIBUTE_OF_KEY.items()}


def save_base(net: LayoutBrush, path: Path) -> None:
    weights = {name: weight.half() for name, weight in net.state_dict().items()}
    write_weights(_translate_names(weights, _KEY_OF_ATTRIBUTE), path)


def load_base(path: Path, device: torch.device) -> LayoutBrush:
    weights = read_weights(path)
    net = LayoutBrush(font_count=len(weights.get("font.weight", ())))
    try:
        net.load_state_dict(_translate_names(weights, _ATTRIBUTE_OF_KEY))
    except RuntimeError as error:
        raise InputError(f"{path} is not a base. `glyphfill pretrain` writes one.") from error
    return move_to_device(net, device)


@torch.no_grad()
def find_best_font_embedding(net: LayoutBrush, source: GlyphTensor, target: GlyphTensor, source_row: int) -> Tensor:
    """Return the font embedding of `net` with the lowest generation loss from `source` to `target`."""
    styles = net.font_embedding.weight + net.source_embedding.weight[source_row]
    losses = torch.stack([compute_generation_loss(net, source, target, style[None]) for style in styles])
    return net.font_embedding.weight[losses.argmin()]


def _translate_names(weights: Mapping[str, Tensor], table: Mapping[str, str]) -> dict[str, Tensor]:
    """Translate each part of each dotted name. Indices, `weight` and `bias` are in no `table`, and are kept."""
    return {".".join(table.get(part, part) for part in name.split(".")): weight for name, weight in weights.items()}
