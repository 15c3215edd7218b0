"""Glyph tensors, device selection and mixed precision."""

from contextlib import AbstractContextManager

import torch
from torch import Tensor, nn

from glyphfill.raster.canvas import Coverage

# Ink coverage from 0 to 1 as float32, shaped (N, 1, CANVAS_SIZE, CANVAS_SIZE). Logits have the same shape.
type GlyphTensor = Tensor


def to_glyph_tensor(coverage: Coverage | Tensor) -> GlyphTensor:
    return torch.as_tensor(coverage).float()[:, None] / 255


def select_training_device() -> torch.device:
    # Denormal gradients make CPU arithmetic many times slower.
    torch.set_flush_denormal(True)
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def enable_mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """Autocast to bfloat16 if `device` supports it natively. Emulated bfloat16 is slower than float32."""
    if device.type == "cuda":
        has_native_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # Apple's CPUs report bfloat16, but only oneDNN has fast kernels for it, and PyTorch for macOS lacks oneDNN.
        has_instructions = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16", "bf16")))
        has_native_bfloat16 = (
            has_instructions and torch.backends.mkldnn.is_available() and bool(torch.backends.mkldnn.enabled)
        )
    return torch.autocast(device.type, torch.bfloat16, enabled=has_native_bfloat16)


def move_to_device[Module: nn.Module](net: Module, device: torch.device) -> Module:
    return net.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def create_box_filter(size: int, radius: int) -> Tensor:
    """Return the matrix of a moving average over `radius` pixels along one axis. It is much faster than pooling."""
    return ((torch.arange(size)[:, None] - torch.arange(size)).abs() <= radius) / (2 * radius + 1)
