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
        elements = sorted(facade.elements, key=lambda element: element.order)
        names = [
            (facade.id, "wall", None),
            *((e.id, e.kind, e) for e in elements),
            (f"{facade.id}-hidden", "plant", None),
        ]
        shapes = [facade.geometry, *(e.geometry for e in elements), to_geometry(facade.hidden)]
        seen = shapely.intersection(_each_mapped(shapes, inverse(facade.homography)), frame)
        for (id_, label, element), shape in zip(names, seen, strict=True):
            if shape is not None and (parts := polygons_of(shape)):
                yield PhotoShape(id_, label, parts, facade, element)


def mapped(shape: BaseGeometry, homography: ArrayLike) -> BaseGeometry | None:
    """A shape under a homography; ``None`` if it crosses the horizon."""
    return _each_mapped([shape], homography)[0]


def _each_mapped(shapes: list[BaseGeometry], homography: ArrayLike) -> list[BaseGeometry | None]:
    matrix, moved = np.asarray(homography, float), np.array(shapes, object)
    points, owners = shapely.get_coordinates(moved, return_index=True)
    points = points @ matrix[:, :2].T + matrix[:, 2]
    least, most = np.full(len(moved), np.inf), np.full(len(moved), -np.inf)
    np.minimum.at(least, owners, points[:, 2])
    np.maximum.at(most, owners, points[:, 2])
    # A shape's depths must all have one sign, and none may vanish beside the others.
    is_seen = (least > _HORIZON * most) | (most < _HORIZON * least)
    points = points[is_seen[owners]]
    moved[~is_seen] = None
    shapely.set_coordinates(moved, points[:, :2] / points[:, 2:])
    is_broken = is_seen & ~shapely.is_valid(moved)
    moved[is_broken] = shapely.make_valid(moved[is_broken], method="structure")
    return list(moved)
