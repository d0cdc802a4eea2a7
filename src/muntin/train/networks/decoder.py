"""Our network: a small decoder over DINOv2's tokens and the picture itself."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from muntin.segment.manifest import Backbone
from muntin.train.networks.backbone import Place, TunedBackbone

TOKEN_WIDTH = 384


def convolution(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    """Convolution, batch norm and ReLU. The output is exactly 1 / ``stride`` of the input."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride) // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _widen(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(convolution(inputs, 4 * outputs, 1), nn.PixelShuffle(2))


class Decoder(nn.Module):
    """Tokens say what is there, the picture says exactly where. 8 × 8 answers a 14 px patch."""

    def __init__(self, backbone: Backbone, bands: int, outputs: int, width: int = 160) -> None:
        super().__init__()
        self.backbone = TunedBackbone(backbone) if backbone.rank else None
        token_channels = TOKEN_WIDTH * len(backbone.blocks)
        self.reduce = nn.Sequential(nn.Dropout2d(0.1), convolution(token_channels, width, 1))
        self.context = nn.ModuleList(
            nn.Sequential(convolution(width, width), nn.Dropout2d(0.1)) for _ in range(2)
        )
        self.fine_stem = nn.Sequential(convolution(bands, 24, 6, 4), convolution(24, 24))
        self.coarse_stem = convolution(24, 32, 4, 2)
        self.to_coarse = _widen(width, 64)
        self.coarse = convolution(64 + 32, 64)
        self.coarse_again = convolution(64, 64)
        self.to_fine = _widen(64, 24)
        self.fine = convolution(24 + 24, 40)
        self.fine_again = convolution(40, 40)
        self.head = nn.Conv2d(40, 4 * outputs, 1)

    def forward(self, picture: Tensor, tokens: Tensor | Sequence[Place] = ()) -> Tensor:
        """Logits from a normalised picture and its (batch, rows, columns, channels) tokens.

        A tuned backbone makes the tokens itself, from the places of the crops.
        """
        if not isinstance(tokens, Tensor):
            assert self.backbone
            tokens = self.backbone.forward(picture, tokens)
        meaning = self.reduce(tokens.permute(0, 3, 1, 2))
        for block in self.context:
            meaning = meaning + block(meaning)
        size = (tokens.shape[1] * 16, tokens.shape[2] * 16)
        detail = self.fine_stem(functional.interpolate(picture, size, mode="bilinear"))
        coarse = self.coarse(torch.cat([self.to_coarse(meaning), self.coarse_stem(detail)], 1))
        coarse = coarse + self.coarse_again(coarse)
        fine = self.fine(torch.cat([self.to_fine(coarse), detail], 1))
        return functional.pixel_shuffle(self.head(fine + self.fine_again(fine)), 2)
