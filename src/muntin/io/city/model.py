"""A city model's buildings, and the footprint and eaves height that their surfaces give."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import shapely
from pyproj import CRS

from muntin.arrays import Floats
from muntin.io.crs import parse_crs
from muntin.io.vectors import Layer
from muntin.records.geometry import polygons_of

EAVES_COLUMN = "eaves_height_m"
_FARTHEST = 1e9
_ABOVE_GROUND_M = 0.5
_STEEPEST_ROOF = 0.1  # The cosine of its pitch.
_ADV_SYSTEMS = {r"ETRS89_UTM(3[23])": 25800, r"DE_DHDN_3GK([2-5])": 31464}


class Surface(NamedTuple):
    """A polygon in space: its outer ring, then its holes, each of open (n, 3) points."""

    kind: str | None
    rings: list[Floats]

    @property
    def normal(self) -> Floats:
        """Points outward, and is as long as the outer ring's area."""
        x, y, z = (self.rings[0] - self.rings[0][0]).T
        pairs = (y, z), (z, x), (x, y)
        return np.array([(a[:-1] @ b[1:] - b[:-1] @ a[1:]) / 2 for a, b in pairs])


@dataclass(frozen=True)
class CityBuilding:
    """A building with all its parts. ``lod`` is the surfaces' level of detail."""

    id: str
    attributes: dict[str, Any]
    surfaces: list[Surface]
    lod: str

    @property
    def base(self) -> float:
        """The height of the lowest point."""
        return min((float(surface.rings[0][:, 2].min()) for surface in self.surfaces), default=0.0)


@dataclass(frozen=True)
class CityModel:
    """The buildings of a file. ``document`` is a CityJSON file's whole content."""

    buildings: list[CityBuilding]
    crs: CRS | None
    document: dict[str, Any] | None = None

    def footprints(self, crs: CRS | None) -> Layer:
        """Outlines with ids, attributes and eaves heights; ``crs`` gives the unit of length."""
        in_degrees = bool(crs and crs.is_geographic)
        shapes = [_footprint_and_eaves(each, in_degrees) for each in self.buildings]
        names = {name: None for each in self.buildings for name in each.attributes}
        columns: dict[str, Any] = {"id": [each.id for each in self.buildings]}
        for name in names:
            cells = (each.attributes.get(name) for each in self.buildings)
            columns.setdefault(name, [None if cell is None else str(cell) for cell in cells])
        unit_m = height_unit_m(crs)
        columns.setdefault(EAVES_COLUMN, [eaves and eaves * unit_m for _, eaves in shapes])
        return Layer(np.array([outline for outline, _ in shapes], object), crs, columns)


def checked_points(points: Floats) -> Floats:
    """The points, or a ``ValueError`` if they lie in no place."""
    if not (np.abs(points) < _FARTHEST).all():
        raise ValueError("a coordinate is too large, or not a number")
    return points


def height_unit_m(crs: CRS | None) -> float:
    """Heights share a map's unit, and are metres beside degrees."""
    return float(crs.axis_info[0].unit_conversion_factor) if crs and crs.is_projected else 1.0


def city_crs(name: object) -> CRS | None:
    """The horizontal system that an OGC address or a German cadastre's name stands for."""
    if not name:
        return None
    for pattern, first_code in _ADV_SYSTEMS.items():
        if found := re.search(pattern, str(name)):
            return parse_crs(first_code + int(found[1]))
    found = re.search(r"EPSG(?:/[\d.]+/|:[\d.]*:|:|\.xml#)(\d+)", str(name), re.IGNORECASE)
    return parse_crs(int(found[1])) if found else None


def _footprint_and_eaves(
    building: CityBuilding, in_degrees: bool
) -> tuple[shapely.Geometry | None, float | None]:
    """The eaves are the lowest edge of the largest roof surface, above the building's base."""
    stretch = np.array([1e5, 1e5, 1] if in_degrees else [1, 1, 1])
    lying = []
    for surface in building.surfaces:
        if surface.kind != "WallSurface":
            normal = Surface(None, [surface.rings[0] * stretch]).normal
            if abs(normal[2]) > _STEEPEST_ROOF * np.linalg.norm(normal):
                lying.append((abs(normal[2]), surface))
    if not lying:
        return None, None
    floors = [each for _, each in lying if each.kind == "GroundSurface"]
    plans = [
        shapely.Polygon(outer[:, :2], [hole[:, :2] for hole in holes])
        for _, (outer, *holes) in floors or [each for _, each in lying]
    ]
    outline = shapely.MultiPolygon(polygons_of(shapely.union_all(shapely.make_valid(plans))))
    base = building.base
    roofs = [
        (area, height)
        for area, each in lying
        if (height := float(each.rings[0][:, 2].min()) - base) > _ABOVE_GROUND_M
        and each.kind in (None, "RoofSurface")
    ]
    return outline, max(roofs)[1] if roofs else None
