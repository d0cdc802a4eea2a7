"""Training on labelled facade photos."""

import copy
import zlib
from collections.abc import Sequence

import cv2
import numpy as np

from muntin import homography
from muntin.arrays import Floats, Scores
from muntin.classes import BACKGROUND, ELEMENTS, PLANT, WALL
from muntin.io.labels.dataset import DataSet, Entry
from muntin.io.photos import read_photo
from muntin.segment.manifest import Manifest
from muntin.segment.sizing import resize, working_size
from muntin.train.augment import recode, relight
from muntin.train.facade_targets import FLAGS, allowed_classes, flag_planes, with_open_sky
from muntin.train.task import UNKNOWN, Example

_BORDERS = (cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT)
ROUND_OF_VIEWS = 7
_WHOLE_VIEWS = 3  # The rest of a round show a part, which costs a backbone half as much.


def is_held_out(entry: Entry, share: float) -> bool:
    """Whether a photo validates. It depends on its name alone, so adding photos moves none."""
    return zlib.crc32(entry.group.encode()) % 1000 < share * 1000


class FacadeTask:
    """Facade data sets as a ``Task``."""

    scored_classes: Sequence[int] = ELEMENTS
    # Unlabelled pixels are sky, but also neighbours full of windows. A weak lesson is enough for
    # the sky, and loses against the labelled facades that a neighbour resembles.
    unlabelled_weight = 0.08

    def __init__(
        self, sets: Sequence[DataSet], manifest: Manifest, *, validation_share: float = 0.1
    ) -> None:
        self.manifest = manifest
        self._entries = {f"{s.name}/{e.name}": (e, s.hides) for s in sets for e in s.entries}
        held = {n for n, (e, _) in self._entries.items() if is_held_out(e, validation_share)}
        self.training: Sequence[str] = [name for name in self._entries if name not in held]
        self.validation: Sequence[str] = [name for name in self._entries if name in held]

    def for_model(self, manifest: Manifest) -> "FacadeTask":
        """The same pictures, at another model's size."""
        task = copy.copy(self)
        task.manifest = manifest
        return task

    def view(self, name: str, number: int) -> Example:
        """Odd views are mirrored; all but view 0 are relit, and seen by another camera."""
        entry, hides = self._entries[name]
        labels = entry.read_labels()
        picture = read_photo(entry.photo).pixels
        height, width = labels.mask.shape
        rng = np.random.default_rng([zlib.crc32(name.encode()), number])
        camera, frame = _camera(width, height, number, rng)
        pixels = self.manifest.working_pixels * (rng.uniform(0.7, 1.1) if number else 1)
        is_part = number % ROUND_OF_VIEWS >= _WHOLE_VIEWS
        if is_part:
            camera, frame = _part_of(camera, frame, rng)
            pixels *= 0.62
        size = working_size(*frame, pixels, self.manifest.size_multiple)
        to_view = homography.scaling(size[0] / frame[0], size[1] / frame[1]) @ camera
        reduced = size if number == 0 else _enough(width, height, size[0] / frame[0])
        lit = relight(resize(picture, reduced), rng) if number else resize(picture, reduced)
        lit = recode(lit, rng) if is_part else lit
        border = _BORDERS[rng.integers(len(_BORDERS))]
        from_lit = to_view @ homography.scaling(width / reduced[0], height / reduced[1])
        # A set that labels walls straight through trees does so through the sky as well.
        is_rough = PLANT in hides.get(WALL, ())
        mask = with_open_sky(labels.mask, picture) if is_rough else labels.mask
        flags = flag_planes(labels, hides, frame[0] / size[0])
        flags[(mask == BACKGROUND) & (labels.mask != BACKGROUND), FLAGS.index("subject")] = 0
        # A mirrored margin looks like a neighbour; a black or smeared one is nothing.
        allowed_outside, flags_outside = (0, UNKNOWN) if border == cv2.BORDER_REFLECT else (1, 0)
        allowed = allowed_classes(mask, hides)
        return Example(
            homography.warp(lit, from_lit, size, border=border),
            homography.warp(allowed, to_view, size, smooth=False, fill=allowed_outside),
            homography.warp(flags, to_view, size, smooth=False, fill=flags_outside),
        )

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


def _enough(width: int, height: int, scale: float) -> tuple[int, int]:
    """A size with a little more detail than the view, since warping blurs."""
    return round(width * min(1.3 * scale, 1)), round(height * min(1.3 * scale, 1))


def _camera(
    width: int, height: int, number: int, rng: np.random.Generator
) -> tuple[Floats, tuple[float, float]]:
    """A homography from the photo to a view, and the view's width and height."""
    if number == 0:
        return np.eye(3), (width, height)
    is_turned = rng.random() < (0.25 if number % 2 else 0.85)
    angles = rng.uniform((-35, -20, -3), (35, 12, 3)) if is_turned else np.zeros(3)
    focal_px = rng.uniform(0.9, 1.6) * max(width, height)
    stretch = np.exp(rng.uniform(-0.15, 0.15)) * (-1 if number % 2 else 1)
    view = homography.oblique_view(width, height, homography.rotation(*angles), focal_px)
    view = homography.scaling(stretch, 1) @ view
    corners = homography.project(view, homography.corners_of(0, 0, width, height))
    low, high = corners.min(axis=0), corners.max(axis=0)
    trim = rng.uniform(0, 0.3 if rng.random() < 0.35 else 0.05, (2, 2)) * (high - low) * 0.75
    low, high = low + trim[0], high - trim[1]
    return homography.scaling(1, 1, *-low) @ view, (high[0] - low[0], high[1] - low[1])


def _part_of(
    camera: Floats, frame: tuple[float, float], rng: np.random.Generator
) -> tuple[Floats, tuple[float, float]]:
    """A view's camera and frame, cut down. It leans to the ground floor, where labels are hard."""
    size = np.multiply(frame, np.minimum(rng.uniform(0.55, 0.95) * rng.uniform(0.85, 1.15, 2), 1))
    low = np.clip(rng.uniform((-0.2, -0.2), (1.2, 1.6)), 0, 1) * (frame - size)
    return homography.scaling(1, 1, *-low) @ camera, (size[0], size[1])
