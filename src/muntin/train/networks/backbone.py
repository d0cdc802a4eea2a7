"""DINOv2 in torch, with a trained change of low rank to each layer (Hu et al. 2021, LoRA)."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from muntin.segment.backbone import published_tensors
from muntin.segment.dinov2 import HEAD_WIDTH, LAYERS
from muntin.segment.manifest import Backbone

Place = tuple[int, int, int, int]
"""A crop's first row and column, and its whole picture's rows and columns, all in patches."""


class TunedBackbone(nn.Module):
    """Gives the tokens of ``segment.dinov2``'s graph. Only the changes are its state."""

    def __init__(self, backbone: Backbone) -> None:
        super().__init__()
        tensors = {name: torch.tensor(each) for name, each in published_tensors(backbone).items()}
        self._taken = backbone.blocks
        self.embedding = _Embedding(tensors)
        self.blocks = nn.ModuleList(
            _Block(tensors, f"encoder.layer.{index}", backbone.rank)
            for index in range(max(backbone.blocks))
        )

    def forward(self, picture: Tensor, places: Sequence[Place] = ()) -> Tensor:
        """Tokens (batch, rows, columns, channels) of normalised pictures, or of crops of them."""
        value, grid = self.embedding(picture[:, :3], places)
        taken = []
        for number, block in enumerate(self.blocks, start=1):
            value = block(value)
            if number in self._taken:
                taken.append(functional.layer_norm(value[:, 1:], value.shape[-1:], eps=1e-6))
        return torch.unflatten(torch.cat(taken, dim=2), 1, grid)


class _Published(nn.Module):
    """Holds tensors that are neither trained nor saved."""

    def hold(self, **tensors: Tensor) -> None:
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor, persistent=False)


class _Embedding(_Published):
    kernel: Tensor
    bias: Tensor
    table: Tensor
    class_token: Tensor

    def __init__(self, tensors: dict[str, Tensor]) -> None:
        super().__init__()
        positions = tensors["embeddings.position_embeddings"]
        side = round((positions.shape[1] - 1) ** 0.5)
        self.hold(
            kernel=tensors["embeddings.patch_embeddings.projection.weight"],
            bias=tensors["embeddings.patch_embeddings.projection.bias"],
            table=positions[:, 1:].view(1, side, side, -1).permute(0, 3, 1, 2),
            class_token=tensors["embeddings.cls_token"] + positions[:, :1],
        )

    def forward(self, picture: Tensor, places: Sequence[Place]) -> tuple[Tensor, torch.Size]:
        patches = functional.conv2d(picture, self.kernel, self.bias, self.kernel.shape[2:])
        grid = patches.shape[2:]
        positions = [
            functional.interpolate(self.table, whole, mode="bicubic")
            .narrow(2, row, grid[0])
            .narrow(3, column, grid[1])
            for row, column, *whole in places or [(0, 0, grid[0], grid[1])]
        ]
        placed = patches + torch.cat(positions)
        first = self.class_token.expand(len(picture), -1, -1)
        return torch.cat([first, placed.flatten(2).transpose(1, 2)], dim=1).to(patches), grid


class _Block(_Published):
    gains: Tensor
    offsets: Tensor
    scales: Tensor

    def __init__(self, tensors: dict[str, Tensor], prefix: str, rank: int) -> None:
        super().__init__()

        def joined(names: tuple[str, ...], part: str) -> Tensor:
            return torch.cat([tensors[f"{prefix}.{name}.{part}"] for name in names])

        self.hold(
            gains=joined(("norm1", "norm2"), "weight").view(2, -1),
            offsets=joined(("norm1", "norm2"), "bias").view(2, -1),
            scales=joined(("layer_scale1", "layer_scale2"), "lambda1").view(2, -1),
        )
        self.layers = nn.ModuleDict(
            {
                name: _ChangedLinear(joined(parts, "weight"), joined(parts, "bias"), rank)
                for name, parts in LAYERS.items()
            }
        )

    def forward(self, value: Tensor) -> Tensor:
        gains, offsets, scales = (t.to(value) for t in (self.gains, self.offsets, self.scales))
        normal = functional.layer_norm(value, value.shape[-1:], gains[0], offsets[0], 1e-6)
        mixed = _attention(self.layers["attend"](normal))
        value = value.addcmul(self.layers["gather"](mixed), scales[0])
        normal = functional.layer_norm(value, value.shape[-1:], gains[1], offsets[1], 1e-6)
        hidden = functional.gelu(self.layers["widen"](normal))
        return value.addcmul(self.layers["narrow"](hidden), scales[1])


def _attention(joined: Tensor) -> Tensor:
    """Picture by picture, which on a CPU takes a third of the time of torch's fused kernel."""
    pictures = torch.unflatten(joined, 2, (3, -1, HEAD_WIDTH)).permute(0, 2, 3, 1, 4).contiguous()
    mixed = [
        (((query * HEAD_WIDTH**-0.5) @ key.mT).softmax(dim=-1) @ value).transpose(0, 1)
        for query, key, value in pictures
    ]
    return torch.stack(mixed).flatten(2)


class _ChangedLinear(_Published):
    weight: Tensor
    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor, rank: int) -> None:
        super().__init__()
        self.hold(weight=weight, bias=bias)
        outputs, inputs = weight.shape
        self.down = nn.Parameter(torch.randn(rank, inputs) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))

    def forward(self, value: Tensor) -> Tensor:
        parts = (value.flatten(0, -2), self.weight, self.bias, self.up, self.down)
        flat: Tensor = _Product.apply(*parts)
        return flat.view(*value.shape[:-1], -1)


class _Product(torch.autograd.Function):
    """One product with the changed weight, and no gradient of the weight's own size."""

    @staticmethod
    def forward(
        context: Any, value: Tensor, weight: Tensor, bias: Tensor, up: Tensor, down: Tensor
    ) -> Tensor:
        up, down = up.to(value), down.to(value)
        changed = torch.addmm(weight.to(value), up, down)
        context.save_for_backward(value, changed, up, down)
        return functional.linear(value, changed, bias.to(value))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        value, changed, up, down = context.saved_tensors
        (gradient,) = gradients
        of_value = gradient @ changed if context.needs_input_grad[0] else None
        return of_value, None, None, ((down @ value.T) @ gradient).T, (gradient @ up).T @ value
