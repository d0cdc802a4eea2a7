"""Shapes that someone drew on a photo, painted into labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import cv2
import numpy as np
from pydantic import Field

from muntin.arrays import Bools, Floats, Mask
from muntin.classes import BACKGROUND, BALCONY, DOOR, PLANT, UNLABELLED, WALL, WINDOW
from muntin.errors import InputError
from muntin.io.class_ids import MAX_PIXELS
from muntin.io.labels.dataset import Labels, Outline, Subclass
from muntin.io.labels.mapping import DECORATION, ClassMapping
from muntin.raster import paint

BACK_TO_FRONT = (BACKGROUND, WALL, WINDOW, DOOR, BALCONY, PLANT, UNLABELLED)
Coordinate = Annotated[float, Field(gt=-1e7, lt=1e7)]
Polygon = list[Floats]
"""An outer ring of (x, y) points, then its holes."""

_MOST_LABELS = 255
_BURIED_SHARE = 0.9


@dataclass(frozen=True)
class Drawn:
    """One labelled area."""

    subclass: Subclass
    polygon: Polygon


def has_area(ring: Floats) -> bool:
    """Whether the points are more than a line."""
    return len(ring) > 2 and cv2.contourArea(cv2.convexHull(ring.astype(np.float32))) > 0


def polygons_of(region: Bools, left: int = 0, top: int = 0) -> list[Polygon]:
    """Polygons along pixel edges that paint exactly this region, put at ``left`` and ``top``."""
    values = np.ascontiguousarray(region, np.uint8)
    x, y, width, height = cv2.boundingRect(values)
    if not width:
        return []
    # Contours run through pixels' centres; on a doubled grid those round to the edges.
    doubled = values[y : y + height, x : x + width].repeat(2, axis=0).repeat(2, axis=1)
    contours, links = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = [(each[:, 0] + 1) // 2 + np.array([left + x, top + y], float) for each in contours]
    polygons = {index: [rings[index]] for index, link in enumerate(links[0]) if link[3] < 0}
    for ring, link in zip(rings, links[0], strict=True):
        if link[3] >= 0:
            polygons[link[3]].append(ring)
    return list(polygons.values())


def unpainted_class(classes: Collection[int], mapping: ClassMapping) -> int:
    """What no shape covers. Where facades are outlined, it may be a neighbour full of windows."""
    return UNLABELLED if WALL in classes and not mapping.is_paper else BACKGROUND


def labels_of_indices(
    indices: Mask, subclasses: Sequence[Subclass], rest: int = UNLABELLED
) -> Labels:
    """Labels from each pixel's index into ``subclasses``; larger indices are ``rest``."""
    table = np.full(256, rest, np.uint8)
    table[: len(subclasses)] = [subclass.class_id for subclass in subclasses]
    return Labels(np.asarray(cv2.LUT(indices, table), np.uint8), None, indices, tuple(subclasses))


def paint_labels(
    shapes: Sequence[Drawn], size: tuple[int, int], rest: int, *, may_be_layered: bool = False
) -> Labels:
    """Paint shapes on (height, width), in the order of ``BACK_TO_FRONT``.

    Shapes that ``may_be_layered`` keep their own order, unless it buries one of them.
    """
    subclasses = list(dict.fromkeys(shape.subclass for shape in shapes))
    if len(subclasses) > _MOST_LABELS or not 0 < size[0] * size[1] <= MAX_PIXELS:
        raise InputError(f"{len(subclasses)} labels on {size[1]} × {size[0]} px are too many.")
    by_class = sorted(shapes, key=_depth)
    is_sorted = list(map(_depth, by_class)) == list(map(_depth, shapes))
    is_layered = may_be_layered and not is_sorted and not _buries_one(shapes, size)
    indices = np.full(size, _MOST_LABELS, np.uint8)
    for shape in shapes if is_layered else by_class:
        paint(indices, shape.polygon, subclasses.index(shape.subclass))
    outlines = tuple(
        Outline(shape.subclass.class_id, shape.polygon[0])
        for shape in shapes
        if shape.subclass.class_id != WALL or shape.subclass.name not in DECORATION
    )
    return replace(labels_of_indices(indices, subclasses, rest), outlines=outlines)


def _depth(shape: Drawn) -> int:
    return BACK_TO_FRONT.index(shape.subclass.class_id)


def _buries_one(shapes: Sequence[Drawn], size: tuple[int, int]) -> bool:
    """Whether a shape all but vanishes under later ones that belong behind it."""
    depths = np.zeros(size, np.uint8)
    for shape in shapes:
        paint(depths, shape.polygon, _depth(shape))
    for shape in shapes:
        low = np.floor(shape.polygon[0].min(axis=0)).clip(0, size[::-1]).astype(int)
        high = np.ceil(shape.polygon[0].max(axis=0)).clip(0, size[::-1]).astype(int)
        seen = depths[low[1] : high[1], low[0] : high[0]]
        own = np.zeros(seen.shape, np.uint8)
        paint(own, [ring - low for ring in shape.polygon], 1)
        if own.any() and (seen[own > 0] < _depth(shape)).mean() >= _BURIED_SHARE:
            return True
    return False
