"""The layout moves the source's strokes, the brush redraws them in the style, and the finisher sharpens them."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from glyphfill.raster.canvas import CANVAS_SIZE
from glyphfill.sources.registry import SOURCE_EMBEDDING_ROW_COUNT
from glyphfill.styles.manifest import Proportions
from glyphfill_training.grids import create_proportions_grid, resample_glyphs
from glyphfill_training.networks.edge_smoother import EdgeSmoother
from glyphfill_training.networks.finisher import Finisher
from glyphfill_training.networks.unet import STYLE_WIDTH, UNet, fold_style
from glyphfill_training.networks.warping import Warp
from glyphfill_training.tensors import GlyphTensor, enable_mixed_precision

_MAX_DISPLACEMENT_PIXELS = 16
# A larger logit rounds to coverage 0 or 255. Clipping reserves the int8 range for edge pixels.
_LOGIT_LIMIT = 6.3


class LayoutBrush(nn.Module):
    """`aligner` takes the target as an input, so it is used only in training and is not exported."""

    def __init__(self, font_count: int) -> None:
        super().__init__()
        # A style vector is the sum of a font embedding, a source embedding and the projected deltas of `augment_style`.
        self.font_embedding = nn.Embedding(font_count, STYLE_WIDTH)
        self.source_embedding = nn.Embedding(SOURCE_EMBEDDING_ROW_COUNT, STYLE_WIDTH)
        self.augmentation_projection = nn.Linear(4, STYLE_WIDTH, bias=False)
        self.layout = UNet(4, 2, CANVAS_SIZE // 4, (32, 64, 96, 128), output_level=1)
        self.aligner = UNet(8, 2, CANVAS_SIZE // 4, (32, 64, 96, 128), output_level=1)
        self.brush = UNet(4, 4, CANVAS_SIZE // 2, (32, 48, 64, 96))
        self.finisher = Finisher()
        self.warp = Warp()
        for embedding in (self.font_embedding, self.source_embedding):
            nn.init.normal_(embedding.weight, std=0.3)

    def predict_displacement(self, source: GlyphTensor, style: Tensor) -> Tensor:
        with enable_mixed_precision(source.device):
            return _compute_displacement(self.layout, source, style)

    def predict_correction(
        self, source: GlyphTensor, target: GlyphTensor, displacement: Tensor, style: Tensor
    ) -> Tensor:
        """Return the residual to add to `displacement` to align `source` with `target`."""
        pairs = torch.cat([self.warp(source, displacement.detach()), target], 1)
        with enable_mixed_precision(source.device):
            return _compute_displacement(self.aligner, pairs, style)

    def predict_coarse_logits(self, warped: GlyphTensor, style: Tensor) -> Tensor:
        with enable_mixed_precision(warped.device):
            return F.pixel_shuffle(self.brush(F.pixel_unshuffle(warped, 2), style), 2)

    def predict_refined_logits(self, coarse: GlyphTensor, style: Tensor) -> Tensor:
        with enable_mixed_precision(coarse.device):
            return F.pixel_shuffle(self.finisher(F.pixel_unshuffle(coarse, 2), style), 2)


class LayoutBrushInferenceModel(nn.Module):
    """The exported modules, with `style` folded into their weights."""

    rigid_offset: Tensor

    def __init__(self, net: LayoutBrush, style: Tensor, proportions: Proportions, edge_smoother: EdgeSmoother) -> None:
        super().__init__()
        self.layout, self.brush, self.finisher = (
            fold_style(module, style) for module in (net.layout, net.brush, net.finisher)
        )
        self.warp, self.edge_smoother = Warp(), edge_smoother
        self.register_buffer("rigid_offset", create_proportions_grid(proportions) - self.warp.identity)

    def forward(self, source: GlyphTensor, rigid: Tensor) -> tuple[GlyphTensor, Tensor, GlyphTensor]:
        grid = self.warp.compute_grid(_compute_displacement(self.layout, source, None) * (1 - rigid))
        warped = resample_glyphs(source, grid + rigid * self.rigid_offset)
        coarse = _to_coverage(self.brush(F.pixel_unshuffle(warped, 2), None))
        return (
            self.edge_smoother(F.pixel_shuffle(_to_coverage(self.finisher(coarse, None)), 2)),
            coarse.mean(1, keepdim=True),
            warped,
        )


def _to_coverage(logits: Tensor) -> Tensor:
    return logits.clamp(-_LOGIT_LIMIT, _LOGIT_LIMIT).sigmoid()


def _compute_displacement(network: nn.Module, glyphs: GlyphTensor, style: Tensor | None) -> Tensor:
    logits = network(F.pixel_unshuffle(F.avg_pool2d(glyphs, 2), 2), style)
    return _MAX_DISPLACEMENT_PIXELS * torch.tanh(logits / (2 * _MAX_DISPLACEMENT_PIXELS))
