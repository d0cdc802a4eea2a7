"""Openings made fit for formats that are strict about geometry."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from muntin.arrays import Floats
from muntin.records.geometry import polygons_of

GRID_M = 0.001
_LEAST_WIDTH_M = 0.03
_Key = TypeVar("_Key")


def fit_openings(
    wall: BaseGeometry, shapes: Iterable[tuple[_Key, BaseGeometry]], margin_m: float = 0
) -> list[tuple[_Key, shapely.Polygon]]:
    """Clip shapes in metres to a wall, ``margin_m`` inside its edge, so that none overlap.

    Where two overlap, the earlier keeps the place. A shape may fall into several parts; slivers
    are dropped.
    """
    keyed = list(shapes)
    if not keyed:
        return []
    room = _inside(wall, margin_m)
    clipped = shapely.intersection([shape for _, shape in keyed], room, grid_size=GRID_M)
    clipped = [shapely.MultiPolygon(polygons_of(shape)) for shape in clipped]
    free = list(clipped)
    for later, earlier in shapely.STRtree(clipped).query(clipped, "intersects").T:
        if earlier < later:
            rest = shapely.difference(free[later], clipped[earlier], grid_size=GRID_M)
            free[later] = shapely.MultiPolygon(polygons_of(rest))
    return [
        (key, part.simplify(GRID_M / 10))
        for (key, _), shape in zip(keyed, free, strict=True)
        for part in shape.geoms
        if 2 * part.area / part.length >= _LEAST_WIDTH_M
    ]


def four_cornered(
    wall: BaseGeometry, shapes: Sequence[shapely.Polygon], margin_m: float
) -> list[list[shapely.Polygon]]:
    """Each fitted opening as convex pieces of at most four corners, which is all EnergyPlus takes.

    An arch or ellipse becomes the rectangle of the same area and proportions. A shape that has
    holes, or no room for that rectangle, becomes triangles.
    """
    stand_ins = [shape if _is_plain(shape) else _rectangle_for(shape) for shape in shapes]
    others = shapely.STRtree([*shapes, *stand_ins])
    room = _inside(wall, margin_m - GRID_M)

    def pieces(index: int, shape: shapely.Polygon, stand_in: shapely.Polygon) -> list[BaseGeometry]:
        if stand_in is shape:
            return [shape]
        touched = set(others.query(stand_in, "intersects") % len(shapes))
        if not shape.interiors and touched == {index} and room.contains(stand_in):
            return [stand_in]
        return polygons_of(shapely.constrained_delaunay_triangles(shape))

    return [pieces(n, *pair) for n, pair in enumerate(zip(shapes, stand_ins, strict=True))]


def _inside(wall: BaseGeometry, margin_m: float) -> BaseGeometry:
    return wall.buffer(-margin_m, join_style="mitre") if margin_m else wall


def _is_plain(shape: shapely.Polygon) -> bool:
    return bool(shapely.get_num_coordinates(shape) <= 5 and shape.convex_hull.equals(shape))


def _rectangle_for(shape: shapely.Polygon) -> shapely.Polygon:
    factor = math.sqrt(shape.area / shape.envelope.area)
    return affinity.scale(shape.envelope, factor, factor)


def rings_of(polygon: shapely.Polygon) -> list[Floats]:
    """The outer ring, anticlockwise with y up, then the holes the other way round."""
    oriented = shapely.orient_polygons(polygon)
    rings = shapely.get_rings(oriented) if shapely.get_num_interior_rings(oriented) else [oriented]
    return [shapely.get_coordinates(ring)[:-1] for ring in rings]


def slit_open(polygon: shapely.Polygon) -> Floats:
    """One ring that reaches each hole through a slit of no width, for formats without holes."""
    ring, *holes = rings_of(polygon)
    for hole in holes:
        corner = np.linalg.norm(ring - hole[0], axis=1).argmin()
        ring = np.concatenate([ring[: corner + 1], hole, hole[:1], ring[corner:]])
    return ring
