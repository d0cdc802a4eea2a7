"""Training on labelled facade photos."""

import copy
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from muntin.arrays import Picture, Scores
from muntin.classes import BACKGROUND, ELEMENTS, PLANT, WALL
from muntin.io.labels.dataset import DataSet, Entry
from muntin.io.photos import read_photo
from muntin.segment.manifest import Manifest
from muntin.train.facade_targets import FLAGS, allowed_classes, flag_planes, with_open_sky
from muntin.train.roofs import Roofs, roof_pixels
from muntin.train.task import Example
from muntin.train.viewpoint import Viewpoint

_VALIDATION_SHARE = 0.1


def is_held_out(entry: Entry, share: float = _VALIDATION_SHARE) -> bool:
    """Whether a photo validates. It depends on its name alone, so adding photos moves none."""
    return zlib.crc32(entry.group.encode()) % 1000 < share * 1000


def held_out(data_set: DataSet) -> DataSet:
    """The photos that validate unless a split says otherwise."""
    return replace(data_set, entries=tuple(filter(is_held_out, data_set.entries)))


class FacadeTask:
    """Facade data sets as a ``Task``."""

    scored_classes: Sequence[int] = ELEMENTS
    # Unlabelled pixels are sky, but also neighbours full of windows. A weak lesson is enough for
    # the sky, and loses against the labelled facades that a neighbour resembles.
    unlabelled_weight = 0.08

    def __init__(
        self, sets: Sequence[DataSet], manifest: Manifest, roofs: Roofs | None = None
    ) -> None:
        self.manifest, self._roofs = manifest, roofs or {}
        self._entries = {f"{s.name}/{e.name}": (e, s.hides) for s in sets for e in s.entries}
        held = {n for n, (e, _) in self._entries.items() if is_held_out(e)}
        self.training: Sequence[str] = [name for name in self._entries if name not in held]
        self.validation: Sequence[str] = [name for name in self._entries if name in held]

    def for_model(self, manifest: Manifest) -> "FacadeTask":
        """The same pictures, at another model's size."""
        task = copy.copy(self)
        task.manifest = manifest
        return task

    def photo(self, name: str) -> Picture:
        """A picture as it is stored."""
        return read_photo(self._entries[name][0].photo).pixels

    def view(self, name: str, number: int) -> Example:
        """The picture and its labels from the ``Viewpoint`` of this number."""
        return self.view_of(self.photo(name), name, number)

    def view_of(self, picture: Picture, name: str, number: int) -> Example:
        """``view``, of a photo that is already read."""
        entry, hides = self._entries[name]
        labels = entry.read_labels()
        viewpoint = Viewpoint(name, number, labels.mask.shape[::-1], self.manifest)
        # A set that labels walls straight through trees does so through the sky as well.
        is_rough = PLANT in hides.get(WALL, ())
        mask = with_open_sky(labels.mask, picture) if is_rough else labels.mask
        is_roof = roof_pixels(self._roofs.get(entry.name, ()), mask.shape)
        mask = np.where(is_roof & (mask == WALL), np.uint8(BACKGROUND), mask)
        flags = flag_planes(labels, hides, viewpoint.pixel, is_roof)
        flags[(mask == BACKGROUND) & (labels.mask != BACKGROUND), FLAGS.index("subject")] = 0
        return viewpoint.example(picture, allowed_classes(mask, hides), flags)

    def score(self, logits: Scores, example: Example) -> float | None:
        """Element IoU, where a class that the labels hide counts as the label."""
        predicted = logits[: len(self.manifest.classes)].argmax(axis=0).astype(np.uint16)
        allowed = example.allowed
        label = allowed & (~allowed + np.uint16(1))  # The lowest bit; plants hide only in walls.
        elements = sum(1 << class_id for class_id in self.scored_classes)
        is_true = (label & elements) > 0
        is_found = (((1 << predicted) & elements) > 0) & (allowed > 0)
        hits = int((is_true & ((allowed >> predicted) & 1 > 0)).sum())
        union = int(is_true.sum() + is_found.sum()) - hits
        return hits / union if union else None
