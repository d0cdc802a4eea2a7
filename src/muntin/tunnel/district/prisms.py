"""Footprints raised to a height, as the surfaces of a city model."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import shapely

from muntin.arrays import Floats
from muntin.io.city import Surface
from muntin.io.crs import Geometries


def prisms(
    outlines: Geometries, heights: Iterable[float], origin: Floats
) -> Iterator[list[Surface]]:
    """Each outline's surfaces, measured from ``origin``. A height of 0 gives only the floor."""
    parts, owners = shapely.get_parts(shapely.orient_polygons(outlines), return_index=True)
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    points = shapely.get_coordinates(rings) - origin
    plans: list[dict[int, list[Floats]]] = [defaultdict(list) for _ in outlines]
    split = np.split(points, shapely.get_num_coordinates(rings).cumsum()[:-1])
    for part, ring in zip(part_of_ring.tolist(), split, strict=True):
        plans[owners[part]][part].append(ring)
    for plan, height in zip(plans, heights, strict=True):
        yield [surface for part in plan.values() for surface in _raised(part, height)]


def _raised(plan: list[Floats], height: float) -> list[Surface]:
    """A prism over a polygon's closed rings; without a height, only its floor."""
    floor = [np.column_stack([ring, np.zeros(len(ring))]) for ring in plan]
    if not height:
        return [Surface("GroundSurface", [ring[:-1] for ring in floor])]
    roof = [ring + np.array([0, 0, height]) for ring in floor]
    sides = [
        Surface("WallSurface", [side])
        for low, high in zip(floor, roof, strict=True)
        for side in np.stack([low[:-1], low[1:], high[1:], high[:-1]], axis=1)
    ]
    return [
        Surface("GroundSurface", [ring[:0:-1] for ring in floor]),
        Surface("RoofSurface", [ring[:-1] for ring in roof]),
        *sides,
    ]
