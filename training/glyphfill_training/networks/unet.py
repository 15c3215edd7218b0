"""A small U-Net conditioned on a style vector by FiLM, and its conversion for inference."""

import copy
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphfill_training.grids import create_identity_grid

STYLE_WIDTH = 128


class ResidualBlock(nn.Module):
    """`style` scales and shifts the output of `conv1`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.conv2 = nn.Conv2d(width, width, 3, padding=1, bias=False)
        self.film = nn.Linear(STYLE_WIDTH, 2 * width)
        nn.init.kaiming_normal_(self.conv1.weight, nonlinearity="linear")
        for tensor in (self.conv2.weight, self.film.weight, self.film.bias):
            nn.init.zeros_(tensor)

    def forward(self, x: Tensor, style: Tensor | None) -> Tensor:
        if style is None:
            hidden = self.conv1(x)
        elif len(style) == 1:
            # Scaling the weights is much cheaper than scaling the activations.
            hidden = F.conv2d(x, *self._modulate_weights(style), padding=1)
        else:
            scale, shift = self.film(style)[:, :, None, None].chunk(2, 1)
            hidden = torch.addcmul(shift, self.conv1(x), 1 + scale)
        return self.conv2(hidden.relu_()).add_(x)

    @torch.no_grad()
    def fold_style(self, style: Tensor) -> None:
        """Fold `style` into the weights of `conv1`. Afterwards, call the block with `style=None`."""
        self.conv1.weight, self.conv1.bias = map(nn.Parameter, self._modulate_weights(style))
        del self.film

    def _modulate_weights(self, style: Tensor) -> tuple[Tensor, Tensor]:
        scale, shift = self.film(style)[0].float().chunk(2)
        return self.conv1.weight * (1 + scale)[:, None, None, None], shift.clone()


class PixelShuffleUpsample(nn.Module):
    """A 2x2 transposed convolution as a 1x1 convolution and a shuffle, which ONNX Runtime can run in int8."""

    def __init__(self, upsampler: nn.ConvTranspose2d, size: int) -> None:
        super().__init__()
        self.size, self.width = size, upsampler.out_channels
        self.conv = nn.Conv2d(upsampler.in_channels, 4 * self.width, 1, bias=False)
        self.conv.weight.data = upsampler.weight.data.permute(2, 3, 1, 0).reshape(self.conv.weight.shape)

    def forward(self, x: Tensor) -> Tensor:
        # Shuffled with channels last, so that the outer transposes cancel against the runtime's own.
        rows = self.conv(x).permute(0, 2, 3, 1).reshape(-1, self.size, 2, 2 * self.width).transpose(1, 2)
        return rows.reshape(-1, 2 * self.size, 2 * self.size, self.width).permute(0, 3, 1, 2)


class UNet(nn.Module):
    """Encodes an input of `size` pixels through one level for each of `widths`, and decodes up to `output_level`."""

    position_grid: Tensor

    def __init__(
        self, in_channels: int, out_channels: int, size: int, widths: tuple[int, ...], output_level: int = 0
    ) -> None:
        super().__init__()
        self.size = size
        self.register_buffer("position_grid", create_identity_grid(size), persistent=False)
        self.stem = nn.Conv2d(in_channels + 2, widths[0], 3, padding=1)
        self.encoder_blocks = nn.ModuleList(ResidualBlock(width) for width in widths)
        self.downsamplers = nn.ModuleList(nn.Conv2d(a, b, 2, 2, bias=False) for a, b in pairwise(widths))
        self.bottleneck = ResidualBlock(widths[-1])
        decoder_widths = widths[output_level:][::-1]
        self.upsamplers = nn.ModuleList(nn.ConvTranspose2d(a, b, 2, 2, bias=False) for a, b in pairwise(decoder_widths))
        self.decoder_blocks = nn.ModuleList(ResidualBlock(width) for width in decoder_widths[1:])
        self.head = nn.Conv2d(decoder_widths[-1], out_channels, 3, padding=1)
        for conv in (self.stem, *self.downsamplers):
            nn.init.kaiming_normal_(conv.get_parameter("weight"), nonlinearity="linear")
        for tensor in self.head.parameters():
            nn.init.zeros_(tensor)

    def forward(self, x: Tensor, style: Tensor | None) -> Tensor:
        x = torch.cat([x, self.position_grid.expand(x.shape[0], -1, -1, -1)], 1)
        x = self.stem(x.contiguous(memory_format=torch.channels_last))
        skips = []
        for block, downsampler in zip(self.encoder_blocks, self.downsamplers, strict=False):
            skips.append(block(x, style))
            x = downsampler(skips[-1])
        x = self.bottleneck(self.encoder_blocks[-1](x, style), style)
        for upsampler, block in zip(self.upsamplers, self.decoder_blocks, strict=True):
            x = block(upsampler(x) + skips.pop(), style)
        return self.head(x).float()


def fold_style(module: nn.Module, style: Tensor) -> nn.Module:
    """Return a copy of `module` that computes the same output for `style`, and is called with `style=None`."""
    net = copy.deepcopy(module)
    for block in list(net.modules()):
        if isinstance(block, ResidualBlock):
            block.fold_style(style)
    if isinstance(net, UNet):
        for level, upsampler in enumerate(net.upsamplers):
            assert isinstance(upsampler, nn.ConvTranspose2d)
            net.upsamplers[level] = PixelShuffleUpsample(upsampler, net.size >> (len(net.downsamplers) - level))
    return net
