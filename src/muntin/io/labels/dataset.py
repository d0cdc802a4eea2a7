"""What every label reader returns."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from muntin.arrays import Floats, Mask
from muntin.classes import BACKGROUND, BALCONY, DOOR, NAMES, PLANT, UNLABELLED, WALL, WINDOW


@dataclass(frozen=True)
class Outline:
    """One labelled object, whole even where another covers it. Walls outline a facade."""

    class_id: int
    points: Floats


@dataclass(frozen=True)
class Subclass:
    """A label as the data set names it, such as "glass door", and the class that it counts as."""

    name: str
    class_id: int


@dataclass(frozen=True)
class Labels:
    """A photo's visible classes, and its objects where the format has them.

    ``subclass_mask`` holds indices into ``subclasses``. ``remarks`` tell of what was left out.
    """

    mask: Mask
    outlines: tuple[Outline, ...] | None = None
    subclass_mask: Mask | None = None
    subclasses: tuple[Subclass, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def is_empty(self) -> bool:
        """Whether no pixel is labelled."""
        return bool(self.mask.min() == UNLABELLED)

    def reduced(self, pixels: int) -> "Labels":
        """The mask and the outlines on a grid of about that many pixels."""
        shrink = (pixels / self.mask.size) ** 0.5
        size = [max(round(side * shrink), 1) for side in self.mask.shape[::-1]]
        scale = np.divide(size, self.mask.shape[::-1])
        mask = cv2.resize(self.mask, size, interpolation=cv2.INTER_NEAREST_EXACT)
        outlines = self.outlines and tuple(
            Outline(outline.class_id, outline.points * scale) for outline in self.outlines
        )
        return Labels(np.asarray(mask, np.uint8), outlines)


@dataclass(frozen=True)
class Entry:
    """One photo of a data set. Entries of one ``group`` are crops of the same photo.

    ``source`` is the file with its labels. In a set without photos, ``photo`` is that file too.
    """

    name: str
    group: str
    photo: Path
    read_labels: Callable[[], Labels]
    source: Path | None = None

    @property
    def has_photo(self) -> bool:
        """Whether ``photo`` is a photo."""
        return self.photo != self.source


@dataclass(frozen=True)
class Problem:
    """Something wrong with a file, in a sentence that names it. A bad file cannot be used."""

    message: str
    is_bad: bool = True


@dataclass(frozen=True)
class DataSet:
    """Labelled photos. ``hides`` names the classes that the set labels as another class."""

    name: str
    entries: tuple[Entry, ...]
    hides: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    format: str = ""
    problems: tuple[Problem, ...] = ()

    @property
    def classes(self) -> frozenset[int]:
        """The classes that the set tells apart."""
        return frozenset(range(len(NAMES))).difference(*self.hides.values())


def hides_of(classes: Collection[int]) -> dict[int, tuple[int, ...]]:
    """Where a set with only these classes puts the others.

    Each has one host: a class that were right everywhere would become a network's only answer.
    """
    surface = WALL if WALL in classes else BACKGROUND
    opening = WINDOW if WINDOW in classes else surface
    hosts = {PLANT: surface, WALL: surface, WINDOW: surface, DOOR: opening, BALCONY: surface}
    hides: dict[int, tuple[int, ...]] = {}
    for class_id, host in hosts.items():
        if class_id not in classes:
            hides[host] = (*hides.get(host, ()), class_id)
    return hides
