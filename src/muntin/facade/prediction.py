"""What a model says about a photo, and how to look at it from any plane."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from muntin.arrays import Floats, Ints, Mask, Scores
from muntin.classes import WALL
from muntin.compiled import compiled
from muntin.homography import inverse, project, scaling, warp

Size = tuple[int, int]
"""Width and height."""

_UNSETTLED = 255


@dataclass(frozen=True)
class Prediction:
    """Logits on a grid of any size that spans the whole picture.

    Attributes:
        logits: (rows, columns, 6), by class id. Logarithms of chances will do.
        flags: Chances from 0 to 1, each (rows, columns). A model may have none. ``subject``:
            part of the building that the photo is of. ``opening``: a window or door, seen or
            behind a balcony. ``seam``: a facade's border.
    """

    logits: Scores
    flags: dict[str, Scores] = field(default_factory=dict)

    @property
    def size(self) -> Size:
        """Of the grid."""
        return self.logits.shape[1], self.logits.shape[0]

    @cached_property
    def classes(self) -> Mask:
        """The likeliest class of each cell."""
        return np.asarray(self.logits.argmax(axis=2), np.uint8)

    @cached_property
    def settled(self) -> Mask:
        """A cell's class if those right of it and below agree: so does all between them."""
        padded = np.pad(self.classes, (0, 1), "edge")
        others = (padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:])
        return np.where((self.classes == others).all(axis=0), self.classes, np.uint8(_UNSETTLED))

    @cached_property
    def subject(self) -> Scores:
        """Each cell's chance of showing the building that the photo is of."""
        return (self.classes >= WALL) * self.flags.get("subject", np.float32(1))

    @cached_property
    def chances(self) -> Scores:
        """(6, rows, columns), summing to 1."""
        planes = np.ascontiguousarray(self.logits.transpose(2, 0, 1))
        odds = np.exp(planes - planes.max(axis=0))
        return np.asarray(odds / odds.sum(axis=0))


@dataclass(frozen=True)
class Canvas:
    """A pixel grid in some plane, onto which a prediction is resampled."""

    prediction: Prediction
    from_grid: Floats
    size: Size

    @classmethod
    def of_photo(cls, prediction: Prediction, size: Size) -> "Canvas":
        """The photo's own grid."""
        return cls(prediction, scaling(*np.divide(size, prediction.size)), size)

    def through(self, homography: Floats, size: Size) -> "Canvas":
        """The canvas that ``homography`` maps this one to."""
        return Canvas(self.prediction, homography @ self.from_grid, size)

    def reduced(self, pixels: int) -> "Canvas":
        """The same plane with at most about that many pixels."""
        shrink = min((pixels / (self.size[0] * self.size[1])) ** 0.5, 1)
        size = max(round(self.size[0] * shrink), 1), max(round(self.size[1] * shrink), 1)
        return self.through(scaling(*np.divide(size, self.size)), size)

    def classes(self) -> Mask:
        """The likeliest class of each pixel, by interpolated logits; 0 outside the photo."""
        mask = np.zeros(self.size[::-1], np.uint8)
        logits = np.ascontiguousarray(self.prediction.logits, np.float32)
        _sample(logits, self.prediction.settled, inverse(self.from_grid), mask)
        return mask

    def resample(self, values: Scores) -> Scores:
        """One value for each cell of the grid, as one for each pixel."""
        return warp(values, self.from_grid, self.size, border=cv2.BORDER_REPLICATE)

    def cells_in(self, boxes: Floats, columns: int, rows: int) -> tuple[Ints, Ints]:
        """Indices into the grid, (boxes, rows, columns), of points spread evenly over each box."""
        shares = np.meshgrid((np.arange(columns) + 0.5) / columns, (np.arange(rows) + 0.5) / rows)
        corners, sizes = (
            boxes[:, None, None, :2],
            boxes[:, None, None, 2:] - boxes[:, None, None, :2],
        )
        points = project(inverse(self.from_grid), corners + sizes * np.dstack(shares))
        cells = np.clip(points, 0, np.subtract(self.prediction.size, 1)).astype(np.int64)
        return cells[..., 1], cells[..., 0]


@compiled
def _sample(logits: Scores, settled: Mask, to_grid: Floats, mask: Mask) -> None:
    rows, columns = settled.shape
    xs, ys = np.empty(mask.shape[1], np.float32), np.empty(mask.shape[1], np.float32)
    for row in range(mask.shape[0]):
        _project_row(to_grid, row + 0.5, xs, ys)
        for column in range(mask.shape[1]):
            x, y = xs[column], ys[column]
            if 0 <= x <= columns and 0 <= y <= rows:
                x, y = max(x - 0.5, 0.0), max(y - 0.5, 0.0)
                best = settled[np.uint32(y), np.uint32(x)]
                mask[row, column] = _likeliest(logits, x, y) if best == _UNSETTLED else best


@compiled
def _project_row(to_grid: Floats, row: float, xs: Scores, ys: Scores) -> None:
    """In a loop of its own, which is vectorized. What is behind the horizon lands far outside."""
    step_x, step_y, step_depth = to_grid[0, 0], to_grid[1, 0], to_grid[2, 0]
    x = to_grid[0, 1] * row + to_grid[0, 2] + step_x / 2
    y = to_grid[1, 1] * row + to_grid[1, 2] + step_y / 2
    depth = to_grid[2, 1] * row + to_grid[2, 2] + step_depth / 2
    for column in range(len(xs)):
        nearness = 1 / max(1e-30, depth + step_depth * column)
        xs[column], ys[column] = (x + step_x * column) * nearness, (y + step_y * column) * nearness


@compiled
def _likeliest(logits: Scores, x: float, y: float) -> int:
    left, top = int(x), int(y)
    right, bottom = min(left + 1, logits.shape[1] - 1), min(top + 1, logits.shape[0] - 1)
    across, down, most, best = x - left, y - top, -np.inf, 0
    for each in range(logits.shape[2]):
        upper = logits[top, left, each] * (1 - across) + logits[top, right, each] * across
        lower = logits[bottom, left, each] * (1 - across) + logits[bottom, right, each] * across
        if upper + (lower - upper) * down > most:
            most, best = upper + (lower - upper) * down, each
    return best
