"""Muon for the hidden convolutions and Adam for the other parameters, with one learning rate schedule."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from glyphfill_training.tensors import enable_mixed_precision

_ADAM_BETAS = (0.9, 0.99)
_MAX_GRADIENT_NORM = 1.0
_WARM_UP_FRACTION, _DECAY_FRACTION = 0.03, 0.7
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
_NEWTON_SCHULZ_ITERATIONS = 4


@dataclass(frozen=True)
class LearningRates:
    adam: float
    # With 0, Adam updates the hidden convolutions too.
    muon: float = 0


class Optimizer:
    def __init__(self, parameter_groups: Sequence[tuple[Iterable[tuple[str, nn.Parameter]], LearningRates]]) -> None:
        """Each of `parameter_groups` holds a module's named parameters and their peak learning rates."""
        self._weights: list[nn.Parameter] = []
        adam_groups, muon_groups = [], []
        for named_parameters, rates in parameter_groups:
            hidden_by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
            adam_weights: list[Tensor] = []
            for name, weight in named_parameters:
                self._weights.append(weight)
                is_hidden = rates.muon and weight.ndim == 4 and not name.startswith(("stem", "head"))
                (hidden_by_shape[weight.shape] if is_hidden else adam_weights).append(weight)
            adam_groups.append({"params": adam_weights, "peak_lr": rates.adam})
            muon_groups += [{"params": kernels, "peak_lr": rates.muon} for kernels in hidden_by_shape.values()]
        self._optimizers: dict[str, torch.optim.Optimizer] = {
            "adam": torch.optim.Adam(adam_groups, betas=_ADAM_BETAS, fused=True),
            "muon": _ConvolutionMuon(muon_groups, defaults={}),
        }

    def update_weights(self, loss: Tensor, progress: float) -> None:
        """Run one step on `loss`. Learning rates warm up, hold and decay linearly as `progress` goes from 0 to 1."""
        rate_factor = min(progress / _WARM_UP_FRACTION + 1e-3, 1, (1 - progress) / _DECAY_FRACTION + 0.01)
        for optimizer in self._optimizers.values():
            optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._weights, _MAX_GRADIENT_NORM, foreach=True)
        for optimizer in self._optimizers.values():
            for group in optimizer.param_groups:
                group["lr"] = rate_factor * group["peak_lr"]
            optimizer.step()

    def get_state(self) -> dict[str, Tensor]:
        """Return the state as a flat mapping for safetensors, with keys such as `adam.3.exp_avg`."""
        return {
            f"{name}.{index}.{key}": tensor
            for name, optimizer in self._optimizers.items()
            for index, weight in enumerate(self._weights)
            for key, tensor in optimizer.state.get(weight, {}).items()
        }

    def load_state(self, state: Mapping[str, Tensor]) -> None:
        """Restore what `get_state` returned."""
        for flat_key, tensor in state.items():
            name, index, key = flat_key.split(".")
            weight = self._weights[int(index)]
            # Fused Adam requires each moment in the memory format of its weight, which `load_state_dict` ignores.
            template = weight if tensor.shape == weight.shape else tensor
            self._optimizers[name].state[weight][key] = torch.empty_like(template, device=weight.device).copy_(tensor)


class _ConvolutionMuon(torch.optim.Optimizer):
    """`torch.optim.Muon` accepts only matrices. Here a group is kernels of one shape, updated as one batch."""

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            kernels = group["params"]
            # Channels last is the kernels' memory format.
            gradients = torch.stack([kernel.grad.permute(0, 2, 3, 1) for kernel in kernels]).flatten(2)
            # The group's momentum is one tensor, stored under its first kernel.
            if not (state := self.state[kernels[0]]):
                state["momentum"] = torch.zeros_like(gradients)
            updates = _orthogonalize_matrices(gradients.lerp_(state["momentum"].lerp_(gradients, 0.1), 0.9))
            for kernel, update in zip(kernels, updates, strict=True):
                channels_last = kernel.permute(0, 2, 3, 1)
                channels_last.sub_(update.view_as(channels_last), alpha=group["lr"])


def _orthogonalize_matrices(x: Tensor) -> Tensor:
    a, b, c = _NEWTON_SCHULZ_COEFFICIENTS
    with enable_mixed_precision(x.device):
        x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
        for _ in range(_NEWTON_SCHULZ_ITERATIONS):
            gram = x @ x.mT
            x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
