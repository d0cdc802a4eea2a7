"""Random crops of views, as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from muntin.segment.manifest import Manifest
from muntin.segment.runtime import normalise
from muntin.train.networks.backbone import Place
from muntin.train.task import HINT_STRIDE
from muntin.train.views import View

_LABELS_PER_PIXEL = 4 / 7  # The decoder's own grid; finer would cost more than the network.


@dataclass(frozen=True)
class Batch:
    """A network's arguments, and the labels on the loss's grid."""

    inputs: list[Any]
    allowed: Tensor
    flags: Tensor
    emphasis: Tensor
    hints: Tensor | None = None


def inputs_of(view: View, manifest: Manifest, device: torch.device) -> list[Tensor]:
    """A network's arguments for one whole view."""
    arrays = [normalise(view.example.picture, manifest)]
    if (tokens := view.tokens) is not None:
        arrays.append(tokens[None].astype(np.float32))
    return [torch.from_numpy(array).to(device) for array in arrays]


def crop_batch(
    views: Sequence[View],
    crop: int,
    manifest: Manifest,
    rng: np.random.Generator,
    device: torch.device,
) -> Batch:
    """One crop of each view: ``crop`` pixels square, or as large as the smallest view allows."""
    examples = [view.example for view in views]
    crop = min(crop, *(side for example in examples for side in example.allowed.shape))
    crop = max(crop // manifest.size_multiple, 1) * manifest.size_multiple
    # Crops must start on the grid of tokens or hints.
    step = 1 if examples[0].hints is None else HINT_STRIDE
    step = manifest.size_multiple if manifest.backbone else step
    cells = round(crop * _LABELS_PER_PIXEL)
    centres = ((np.arange(cells) + 0.5) * crop / cells).astype(int)
    pictures, tokens, allowed, flags, emphasis, places, hints = [], [], [], [], [], [], []
    for view, example in zip(views, examples, strict=True):
        row, column = (_start(side // step, crop // step, rng) for side in example.allowed.shape)
        window = np.s_[row * step : row * step + crop, column * step : column * step + crop]
        pictures.append(normalise(example.picture[window], manifest)[0])
        allowed.append(example.allowed[window][centres][:, centres].astype(np.int32))
        flags.append(example.flags[window][centres][:, centres].transpose(2, 0, 1))
        if example.emphasis is not None:
            emphasis.append(example.emphasis[window][centres][:, centres])
        on_grid = np.s_[row : row + crop // step, column : column + crop // step]
        if example.hints is not None:
            hints.append(example.hints[on_grid].transpose(2, 0, 1))
        if (grid := view.tokens) is not None:
            tokens.append(grid[on_grid])
        elif manifest.backbone:
            places.append(_place(row, column, example.allowed.shape, manifest, rng))

    def stack(arrays: Sequence[NDArray[Any]]) -> Tensor:
        return torch.from_numpy(np.stack(arrays)).to(device)

    inputs: list[Any] = [stack(pictures).contiguous(memory_format=torch.channels_last)]
    if manifest.backbone:
        inputs.append(stack(tokens).float() if tokens else places)
    counts = stack(emphasis).float() if emphasis else torch.ones(1, 1, 1, device=device)
    return Batch(inputs, stack(allowed), stack(flags), counts, stack(hints) if hints else None)


def _place(
    row: int, column: int, shape: tuple[int, ...], manifest: Manifest, rng: np.random.Generator
) -> Place:
    """A view smaller than the pictures that the model will see is placed within a larger one."""
    grid = np.array(shape) // manifest.size_multiple
    growth = max(manifest.working_pixels / np.prod(shape), 1) ** rng.uniform(0.2, 0.55)
    whole = np.rint(grid * growth).astype(int)
    top, left = rng.integers(whole - grid + 1).tolist()
    return row + top, column + left, int(whole[0]), int(whole[1])


def _start(length: int, crop: int, rng: np.random.Generator) -> int:
    """Drawn past both ends and clipped, or a picture's borders would hardly ever be seen."""
    return int(np.clip(rng.integers(-crop // 4, length - crop + crop // 4 + 1), 0, length - crop))
