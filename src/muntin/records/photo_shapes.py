"""A result's shapes in the photo's own pixels, as labelling tools want them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.geometry.base import BaseGeometry

from muntin.homography import inverse
from muntin.records.element import Element
from muntin.records.facade import Facade
from muntin.records.geometry import polygons_of, to_geometry
from muntin.records.result import Result

_HORIZON = 1e-6


@dataclass(frozen=True)
class PhotoShape:
    """A wall, a whole element or what plants hide, cut to the photo. ``label`` is a class name."""

    id: str
    label: str
    parts: list[shapely.Polygon]
    facade: Facade
    element: Element | None = None


@dataclass(frozen=True, eq=False)
class Mark:
    """A shape from a labelling tool, with a class name and the id that it was exported with."""

    label: str
    id: str | None
    geometry: BaseGeometry


def photo_shapes(result: Result) -> Iterator[PhotoShape]:
    """Back to front, for each facade."""
    frame = shapely.box(0, 0, result.width, result.height)
    for facade in result.facades:
        to_photo = inverse(facade.homography)
        elements = sorted(facade.elements, key=lambda element: element.order)
        for id_, label, shape, element in (
            (facade.id, "wall", facade.geometry, None),
            *((e.id, e.kind, e.geometry, e) for e in elements),
            (f"{facade.id}-hidden", "plant", to_geometry(facade.hidden), None),
        ):
            seen = mapped(shape, to_photo)
            if seen is not None and (parts := polygons_of(seen & frame)):
                yield PhotoShape(id_, label, parts, facade, element)


def mapped(shape: BaseGeometry, homography: ArrayLike) -> BaseGeometry | None:
    """A shape under a homography; ``None`` if it crosses the horizon."""
    matrix = np.asarray(homography, float)
    points = shapely.get_coordinates(shape) @ matrix[:, :2].T + matrix[:, 2]
    depth = points[:, 2:]
    if depth.size and not (depth / (depth.flat[np.abs(depth).argmax()] or 1)).min() > _HORIZON:
        return None
    moved = shapely.transform(shape, lambda _: points[:, :2] / depth)
    return moved if moved.is_valid else shapely.make_valid(moved, method="structure")
