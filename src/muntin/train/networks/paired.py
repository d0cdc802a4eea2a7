"""Our network with a second opinion. A transformer and a small convolutional one err apart."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from muntin.segment.manifest import Backbone
from muntin.train.networks.backbone import Place
from muntin.train.networks.decoder import Decoder

SECOND = "second."
"""How the names of the second network's tensors start."""

_SECOND_SHARE = 0.25
_SECOND_MULTIPLE = 32


class Paired(Decoder):
    """A weighted mean of the logits. The second network stays as it was trained."""

    def __init__(self, backbone: Backbone, bands: int, outputs: int, second: nn.Module) -> None:
        super().__init__(backbone, bands, outputs)
        self.second = second.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """The second network's batch statistics stay too."""
        super().train(mode)
        self.second.eval()
        return self

    def forward(self, picture: Tensor, tokens: Tensor | Sequence[Place] = ()) -> Tensor:
        """As the decoder's."""
        first = super().forward(picture, tokens)
        # A step is added before rounding down, so that no side comes to nothing.
        size = [(side // _SECOND_MULTIPLE + 1) * _SECOND_MULTIPLE for side in picture.shape[2:]]
        second = self.second(functional.interpolate(picture, size, mode="bilinear"))
        second = functional.interpolate(second, first.shape[2:], mode="bilinear")
        return torch.lerp(first, second.to(first), _SECOND_SHARE)
