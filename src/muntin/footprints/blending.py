"""Read the chances that the tiles' answers hold, across the tiles' borders."""

from collections import defaultdict

import cv2
import numpy as np
import shapely

from muntin.arrays import Floats, Picture, Scores
from muntin.compiled import compiled
from muntin.footprints.answers import Answer, Answers
from muntin.footprints.instances import FIRST_KIND, ROOF
from muntin.footprints.tiling import Box, Tiling
from muntin.io.crs import Geometries
from muntin.raster import paint


def blend(answers: Answers, tiling: Tiling, box: Box) -> Picture | None:
    """The chances within a box of the grid; ``None`` if there is no roof near it."""
    blended = None
    for tile in tiling.touching(box):
        answer = answers(tile)
        if answer is None or (chances := answer.chances()) is None:
            continue
        if blended is None:
            blended = np.zeros((box[3] - box[1], box[2] - box[0], chances.shape[2]), np.uint8)
        left, top, _, _ = tiling.box(tile)
        enlarged = np.asarray(cv2.resize(chances, tiling.size), np.uint8)
        by_row, by_column = tiling.weights(tile)
        bands = chances.shape[2]
        total, added = (each.reshape(len(each), -1) for each in (blended, enlarged))
        _add(total, added, (left - box[0]) * bands, top - box[1], by_row, by_column.repeat(bands))
    return blended


def mean_chances(answers: Answers, tiling: Tiling, shapes: Geometries, pixel_m: float) -> Floats:
    """For shapes in metres from the grid's corner, the mean of each band from 0 to 1.

    It is NaN for a shape that holds no pixel's middle.
    """
    shapes = shapely.transform(shapes, lambda points: points / pixel_m)
    bounds, rows_of = shapely.bounds(shapes), defaultdict(list)
    for row in np.flatnonzero(shapely.area(shapes) > 0):
        for tile in tiling.touching(bounds[row]):
            rows_of[tile].append(row)
    sums, counts = np.zeros((len(shapes), FIRST_KIND)), np.zeros((len(shapes), 1))
    for tile, rows in rows_of.items():
        answer, share = answers(tile), np.reshape(tiling.share(tile), (2, 2))
        chances = answer.chances() if answer else None
        enlarged = None if chances is None else cv2.resize(chances, tiling.size)
        for row in rows:
            low, high = np.clip([bounds[row, :2], bounds[row, 2:] + 1], *share).astype(int)
            inside = np.zeros((high - low)[::-1], np.uint8)
            rings = shapely.get_rings(shapely.get_parts(shapes[row]))
            paint(inside, [shapely.get_coordinates(ring) - low for ring in rings], 1)
            counts[row] += np.count_nonzero(inside)
            if enlarged is not None:
                (left, top), (right, bottom) = np.subtract([low, high], tiling.box(tile)[:2])
                sums[row] += enlarged[top:bottom, left:right, :FIRST_KIND][inside > 0].sum(axis=0)
    return sums / np.where(counts > 0, 255 * counts, np.nan)


def unsure_share(answer: Answer) -> float:
    """The share of a tile of which the model cannot tell whether it is roof."""
    chances = answer.chances()
    return 0.0 if chances is None else float(np.mean(np.abs(chances[..., ROOF] - 127.5) < 77))


@compiled
def _add(
    total: Picture, tile: Picture, left: int, top: int, by_row: Scores, by_column: Scores
) -> None:
    """Of pictures whose rows are flat, so that the inner loop is vectorized."""
    start, end = max(-left, 0), min(tile.shape[1], total.shape[1] - left)
    for row in range(max(-top, 0), min(len(tile), len(total) - top)):
        target, source = total[row + top, start + left : end + left], tile[row, start:end]
        weights, weight = by_column[start:end], by_row[row]
        for index in range(len(source)):
            added = np.int32(np.float32(source[index]) * weights[index] * weight + np.float32(0.5))
            target[index] = min(target[index] + added, 255)
