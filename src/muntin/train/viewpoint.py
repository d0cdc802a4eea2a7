"""A facade photo as another camera would have taken it."""

import zlib

import cv2
import numpy as np
from numpy.typing import NDArray

from muntin import homography
from muntin.arrays import Floats, Mask, Picture, Scores
from muntin.classes import BACKGROUND
from muntin.segment.manifest import Manifest
from muntin.segment.sizing import resize, working_size
from muntin.train.augment import in_the_open, recode, relight
from muntin.train.task import HINT_STRIDE, UNKNOWN, Example

_BORDERS = (cv2.BORDER_CONSTANT, cv2.BORDER_REPLICATE, cv2.BORDER_REFLECT)
_ALONE_SHARE = 0.35  # Of whole views. The sets hold few free-standing houses.
_ROUND_OF_VIEWS = 7
_WHOLE_VIEWS = 3  # The rest of a round show a part, which costs a backbone half as much.


class Viewpoint:
    """Number 0 is the photo as it is. The others are relit and turned, and odd ones mirrored.

    Attributes:
        pixel: The width of the view's pixels, in those of ``size``.
    """

    def __init__(self, name: str, number: int, size: tuple[int, ...], manifest: Manifest) -> None:
        self._number, (self._width, self._height) = number, size
        self._rng = rng = np.random.default_rng([zlib.crc32(name.encode()), number])
        camera, frame = _camera(self._width, self._height, number, rng)
        pixels = manifest.working_pixels * (rng.uniform(0.7, 1.1) if number else 1)
        self._is_part = number % _ROUND_OF_VIEWS >= _WHOLE_VIEWS
        if self._is_part:
            camera, frame = _part_of(camera, frame, rng)
            pixels *= 0.62
        self._is_alone = number > 0 and not self._is_part and rng.random() < _ALONE_SHARE
        if self._is_alone:
            before = rng.uniform((0, 0), (0.25, 0.1)) * frame
            after = rng.uniform((0, 0.1), (0.25, 0.4)) * frame
            camera = homography.scaling(1, 1, *before) @ camera
            frame = frame[0] + before[0] + after[0], frame[1] + before[1] + after[1]
        self._size = working_size(*frame, pixels, manifest.size_multiple)
        self._to_view = homography.scaling(*np.divide(self._size, frame)) @ camera
        self.pixel = frame[0] / self._size[0]

    def example(self, photo: Picture, allowed: NDArray[np.uint16], flags: Mask) -> Example:
        """The view of a photo and of its labels, which may have any resolution."""
        rng, size = self._rng, self._size
        if self._number:
            lit = relight(resize(photo, _enough(self._width, self._height, 1 / self.pixel)), rng)
        else:
            lit = resize(photo, size)
        lit = recode(lit, rng) if self._is_part else lit
        border = _BORDERS[0 if self._is_alone else rng.integers(len(_BORDERS))]
        # A mirrored margin looks like a neighbour; a black or smeared one is nothing.
        allowed_outside, flags_outside = (0, UNKNOWN) if border == cv2.BORDER_REFLECT else (1, 0)
        to_view = self._from(allowed.shape)
        picture = homography.warp(lit, self._from(lit.shape), size, border=border)
        allowed = homography.warp(allowed, to_view, size, smooth=False, fill=allowed_outside)
        flags = homography.warp(flags, to_view, size, smooth=False, fill=flags_outside)
        if self._is_alone:
            picture = recode(in_the_open(picture, allowed == 1 << BACKGROUND, rng), rng)
        return Example(picture, allowed, flags)

    def hints(self, grid: Scores, allowed: NDArray[np.uint16]) -> Scores:
        """Features on any grid that spans the photo, for the example that has these labels."""
        shrink = homography.scaling(1 / HINT_STRIDE, 1 / HINT_STRIDE)
        size = self._size[0] // HINT_STRIDE, self._size[1] // HINT_STRIDE
        hints = homography.warp(grid, shrink @ self._from(grid.shape), size, fill=np.nan)
        if self._is_alone:  # Its background is painted over.
            centres = slice(HINT_STRIDE // 2, None, HINT_STRIDE)
            hints[allowed[centres, centres] == 1 << BACKGROUND] = np.nan
        return hints

    def _from(self, shape: tuple[int, ...]) -> Floats:
        return self._to_view @ homography.scaling(self._width / shape[1], self._height / shape[0])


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
