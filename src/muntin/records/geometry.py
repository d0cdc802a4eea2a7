"""Outlines as plain tuples, and their Shapely form."""

import functools
from collections.abc import Iterable
from typing import TypeAlias

import shapely
from shapely.geometry.base import BaseGeometry

Point: TypeAlias = tuple[float, float]
Ring: TypeAlias = tuple[Point, ...]
"""A closed outline. Its first point is not repeated."""
Region: TypeAlias = tuple[Ring, ...]
"""What lies inside an odd number of the rings: any number of parts, with holes."""
Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, right, bottom."""


def box_ring(left: float, top: float, right: float, bottom: float) -> Ring:
    """A box's corners, clockwise from the top left."""
    return ((left, top), (right, top), (right, bottom), (left, bottom))


def bounds_of(ring: Ring) -> Box:
    """The smallest box around a ring."""
    xs, ys = zip(*ring, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def polygons_of(geometry: BaseGeometry) -> list[shapely.Polygon]:
    """A geometry's parts that have an area, the largest first."""
    if isinstance(geometry, shapely.Polygon):
        return [geometry] if geometry.area > 0 else []
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return sorted((part for part in parts if part.area > 0), key=lambda part: -part.area)


def to_geometry(region: Iterable[Ring]) -> BaseGeometry:
    """A valid polygon or multipolygon, also of rings that touch or cross themselves."""
    parts = [shapely.polygons(ring) for ring in region if len(ring) > 2]
    parts = [
        part if part.is_valid else shapely.union_all(polygons_of(shapely.make_valid(part)))
        for part in parts
    ]
    return functools.reduce(shapely.symmetric_difference, parts) if parts else shapely.Polygon()


def to_region(geometry: BaseGeometry, digits: int = 3) -> Region:
    """The rings of a geometry's polygons; the largest polygon's outer ring comes first."""
    return tuple(
        tuple((x, y) for x, y in shapely.get_coordinates(ring)[:-1].round(digits).tolist())
        for polygon in polygons_of(geometry)
        for ring in shapely.get_rings(polygon)
    )
