"""A stroke-scale texture distance between two sets of glyphs. No training loss may use this network."""

from functools import cache

import torch
from torch import Tensor
from torch.nn import functional as F

from glyphfill.raster.canvas import Ink
from glyphfill_training.weights import download_weights, read_weights

# The mean and covariance of a set's early ResNet-18 features.
type FeatureStatistics = tuple[Tensor, Tensor]


def compute_style_gap(generated: FeatureStatistics, reference: FeatureStatistics) -> float:
    """Return the Fréchet distance between `generated` and `reference`.

    It ignores stroke position, and is sensitive to weight, terminals, corners, edge noise and blur.
    """
    (mean_a, cov_a), (mean_b, cov_b) = generated, reference
    cross_term = torch.linalg.eigvals(cov_a @ cov_b).real.clamp(min=0).sqrt().sum()
    return float((mean_a - mean_b).square().sum() + cov_a.trace() + cov_b.trace() - 2 * cross_term)


@cache
def load_resnet() -> dict[str, Tensor]:
    return read_weights(download_weights("timm/resnet18.a1_in1k"))


def compute_feature_statistics(glyphs: Ink) -> FeatureStatistics:
    features = torch.cat([_extract_features(chunk) for chunk in torch.from_numpy(glyphs).split(8)], 1).double()
    return features.mean(1), features.cov()


def _extract_features(glyphs: Tensor) -> Tensor:
    x = (2 - 4 * glyphs.float())[:, None].expand(-1, 3, -1, -1)
    x = F.max_pool2d(_apply_conv_norm(x, "conv1", "bn1", 1).relu(), 3, 2, 1)
    for block, stride in (("layer1.0", 1), ("layer1.1", 1), ("layer2.0", 2), ("layer2.1", 1)):
        skip = x if stride == 1 else _apply_conv_norm(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = _apply_conv_norm(x, f"{block}.conv1", f"{block}.bn1", stride).relu()
        x = (_apply_conv_norm(x, f"{block}.conv2", f"{block}.bn2", 1) + skip).relu()
    return x.transpose(0, 1).flatten(1)


def _apply_conv_norm(x: Tensor, conv_name: str, norm_name: str, stride: int) -> Tensor:
    weights = load_resnet()
    kernel = weights[f"{conv_name}.weight"]
    mean, variance, scale, shift = (
        weights[f"{norm_name}.{key}"] for key in ("running_mean", "running_var", "weight", "bias")
    )
    return F.batch_norm(F.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2), mean, variance, scale, shift)
