"""The small network while it learns a teacher's features (Romero et al. 2015, FitNets)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from muntin.train.networks.mobile import CHANNELS, Mobile
from muntin.train.task import HINT_CHANNELS


class Pupil(nn.Module):
    """Answers as ``network`` does. The layers that guess the hints are not exported."""

    def __init__(self, network: Mobile) -> None:
        super().__init__()
        self.network = network
        self.hint_head = nn.Sequential(
            nn.Conv2d(sum(CHANNELS[:2]), 256, 1), nn.GELU(), nn.Conv2d(256, HINT_CHANNELS, 1)
        )

    def forward(self, picture: Tensor) -> Tensor:
        """Logits from a normalised picture."""
        return self.network.forward(picture)

    def with_guess(self, picture: Tensor) -> tuple[Tensor, Tensor]:
        """The logits, and the encoder's guess at the hints."""
        levels = self.network.encode(picture)
        coarsest = functional.interpolate(levels[-1], scale_factor=2, mode="bilinear")
        return self.network.decode(levels), self.hint_head(torch.cat([levels[-2], coarsest], 1))
