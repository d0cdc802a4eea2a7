"""Muon (Jordan et al. 2024): momentum whose update is made orthogonal.

torch's own takes only matrices, and works in bfloat16, which most processors only emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    """For kernels and matrices that start untrained. ``lr`` and decay are on AdamW's scale."""

    def __init__(self, groups: Iterable[dict[str, Any]], lr: float, weight_decay: float) -> None:
        super().__init__(groups, {"lr": lr, "weight_decay": weight_decay})

    def step(self, closure: Any = None) -> Any:
        """Apply the gradients."""
        for group in self.param_groups:
            for kernel in (each for each in group["params"] if each.grad is not None):
                momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
                momentum.lerp_(kernel.grad, 0.08)
                update = _orthogonal(kernel.grad.lerp(momentum, 0.92).flatten(1))
                size = 0.2 * max(update.shape) ** 0.5
                kernel.data.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.data.add_(update.reshape(kernel.shape), alpha=-group["lr"] * size)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps on the small Gram matrix, applied to the wide one once."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    gram = matrix @ matrix.T
    identity = torch.eye(len(gram), device=gram.device)
    product = identity
    for _ in range(4):
        factor = 3.4445 * identity - 4.775 * gram + 2.0315 * gram @ gram
        product, gram = factor @ product, factor @ gram @ factor
    return product @ matrix
