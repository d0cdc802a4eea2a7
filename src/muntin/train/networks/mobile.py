"""The small network: MobileNetV3 under a light pyramid decoder."""

import itertools

import timm
from torch import Tensor, nn
from torch.nn import functional

from muntin.train.networks.decoder import convolution

# At strides 32, 16, 8 and 4. Multiples of 16 keep ONNX Runtime in its blocked memory layout.
_WIDTHS = (96, 96, 48, 32)
CHANNELS = (160, 112, 40, 24)
"""Of the encoder, at the same strides."""


class Mobile(nn.Module):
    """Answers at a quarter of the picture's size."""

    def __init__(self, encoder: str, pretrained: bool, bands: int, outputs: int) -> None:
        super().__init__()
        whole = timm.create_model(encoder, pretrained=pretrained, in_chans=bands)
        parts = dict(whole.named_children())
        stages = list(parts["blocks"].children())
        # The last stage only widens the features for a classifier, and is left out.
        self.encoder = nn.ModuleList(
            [
                nn.Sequential(parts["conv_stem"], parts["bn1"], *stages[:2]),
                stages[2],
                nn.Sequential(*stages[3:5]),
                stages[5],
            ]
        )
        self.sideways = nn.ModuleList(
            convolution(channels, width, 1)
            for channels, width in zip(CHANNELS, _WIDTHS, strict=True)
        )
        self.merge = nn.ModuleList(convolution(width, width) for width in _WIDTHS)
        self.narrow = nn.ModuleList(
            nn.Conv2d(wide, narrow, 1, bias=False) for wide, narrow in itertools.pairwise(_WIDTHS)
        )
        self.head = nn.Conv2d(_WIDTHS[-1], outputs, 1)

    def forward(self, picture: Tensor) -> Tensor:
        """Logits from a normalised picture."""
        return self.decode(self.encode(picture))

    def encode(self, picture: Tensor) -> list[Tensor]:
        """The picture, then its features at ever larger strides."""
        levels = [picture]
        for stage in self.encoder:
            levels.append(stage(levels[-1]))
        return levels

    def decode(self, levels: list[Tensor]) -> Tensor:
        """Logits from the encoder's levels."""
        value = self.merge[0](self.sideways[0](levels[-1]))
        for index, narrow in enumerate(self.narrow, start=1):
            value = functional.interpolate(narrow(value), scale_factor=2, mode="bilinear")
            value = self.merge[index](value + self.sideways[index](levels[-1 - index]))
        logits: Tensor = self.head(value)
        return logits
