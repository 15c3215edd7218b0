"""The network's last stage, which sharpens the corners and terminals of the brush's coarse output."""

import torch
from torch import Tensor, nn

from glyphfill_training.networks.unet import ResidualBlock
from glyphfill_training.tensors import GlyphTensor

_WIDTH, _BLOCK_COUNT = 32, 2


class Finisher(nn.Module):
    """Its receptive field is 25 pixels, so it trains on patches and cannot move a stroke."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(4, _WIDTH, 3, padding=1)
        self.blocks = nn.ModuleList(ResidualBlock(_WIDTH) for _ in range(_BLOCK_COUNT))
        self.head = nn.Conv2d(_WIDTH, 4, 3, padding=1)
        nn.init.kaiming_normal_(self.stem.weight, nonlinearity="linear")
        nn.init.zeros_(self.head.weight)

    def forward(self, coarse: GlyphTensor, style: Tensor | None) -> Tensor:
        """Map `coarse` coverage to ink logits. Both are pixel-unshuffled: each 2x2 block is four channels."""
        x = self.stem(coarse.contiguous(memory_format=torch.channels_last))
        for block in self.blocks:
            x = block(x, style)
        return self.head(x).float()
