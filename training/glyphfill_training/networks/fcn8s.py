"""FCN-8s on VGG-16, as in Xue, "Chinese font style transfer with neural network" (Dartmouth, 2017)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphfill_training.tensors import GlyphTensor

_STAGE_WIDTHS = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))
_CLASS_COUNT = 2
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Fcn8s(nn.Module):
    """Classifies each pixel as background or ink. `features` and `pre_logits` are named as in VGG-16's weights."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width_divisor: int = 1) -> None:
        """`width_divisor` divides every channel count: 1 gives the published network."""
        super().__init__()
        self.register_buffer("mean", torch.tensor(_IMAGENET_MEAN)[:, None, None], persistent=False)
        self.register_buffer("deviation", torch.tensor(_IMAGENET_STD)[:, None, None], persistent=False)
        self.features = nn.Sequential()
        width, fc_width = 3, 4096 // width_divisor
        for stage in _STAGE_WIDTHS:
            for in_channels, out_channels in pairwise((width, *(channels // width_divisor for channels in stage))):
                self.features.extend([nn.Conv2d(in_channels, out_channels, 3, padding=1), nn.ReLU()])
            self.features.append(nn.MaxPool2d(2))
            width = stage[-1] // width_divisor
        self.pre_logits = nn.ModuleDict(
            {"fc1": nn.Conv2d(width, fc_width, 7, padding=3), "fc2": nn.Conv2d(fc_width, fc_width, 1)}
        )
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
        self.score = nn.Conv2d(fc_width, _CLASS_COUNT, 1)
        self.to_pool4 = nn.ConvTranspose2d(_CLASS_COUNT, width, 4, 2, 1)
        self.to_pool3 = nn.ConvTranspose2d(width, width // 2, 4, 2, 1)
        self.to_pixels = nn.ConvTranspose2d(width // 2, _CLASS_COUNT, 16, 8, 4)
        for layer in (self.score, self.to_pool4, self.to_pool3):
            nn.init.normal_(layer.weight, std=0.02)
        nn.init.zeros_(self.to_pixels.weight)

    def forward(self, source: GlyphTensor) -> Tensor:
        """Return ink logits."""
        x = (1 - source - self.mean) / self.deviation
        pooled_features = []
        for layer in self.features:
            x = layer(x)
            if isinstance(layer, nn.MaxPool2d):
                pooled_features.append(x)
        for layer in self.pre_logits.values():
            x = F.dropout(F.relu(layer(x)), 0.15, self.training)
        x = self.to_pool3(self.to_pool4(self.score(x)) + pooled_features[3]) + pooled_features[2]
        background_logits, ink_logits = self.to_pixels(x).float().chunk(2, 1)
        return ink_logits - background_logits


class Fcn8sInferenceModel(nn.Module):
    def __init__(self, net: Fcn8s) -> None:
        super().__init__()
        self.net = net

    def forward(self, source: GlyphTensor, rigid: Tensor) -> tuple[GlyphTensor, Tensor, GlyphTensor]:
        generated = self.net(source).sigmoid()
        # This network has no warp, but the graph must use `rigid` to keep it as an input.
        return generated, F.avg_pool2d(generated, 2), source + 0 * rigid
