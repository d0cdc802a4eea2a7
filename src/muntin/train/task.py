"""What the training loop needs to know about a kind of picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from muntin.arrays import Picture, Scores
from muntin.segment.manifest import Manifest

UNKNOWN = 255
HINT_STRIDE, HINT_CHANNELS = 16, 96


@dataclass(frozen=True)
class Example:
    """A picture at the network's scale, with what is known about each pixel.

    ``allowed`` has bit k set where class k is a right answer, and is 0 where nothing is known.
    ``flags`` has one band for each of the manifest's flags: 0, 1 or ``UNKNOWN``.
    ``emphasis`` is how many times each pixel counts, if not all count once.
    ``hints`` are a teacher's features, one for each ``HINT_STRIDE`` pixels square; NaN if unknown.
    """

    picture: Picture
    allowed: NDArray[np.uint16]
    flags: NDArray[np.uint8]
    emphasis: NDArray[np.uint8] | None = None
    hints: Scores | None = None


class Task(Protocol):
    """Labelled pictures, and how to vary and score them."""

    manifest: Manifest
    scored_classes: Sequence[int]
    """The classes whose overlap the loss raises directly."""
    unlabelled_weight: float
    """How strongly pixels without a label are taught as class 0."""
    training: Sequence[str]
    validation: Sequence[str]

    def view(self, name: str, number: int) -> Example:
        """View 0 is the picture as inference sees it; each other number is a fixed variation.

        Its sides are multiples of the manifest's ``size_multiple``, and at least a crop long.
        """

    def score(self, logits: Scores, example: Example) -> float | None:
        """How good the (channels, rows, columns) answer is, higher being better."""
