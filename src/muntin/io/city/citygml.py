"""Buildings from CityGML 1.0 to 3.0, read one at a time."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, iterparse

import numpy as np

from muntin.arrays import Floats
from muntin.errors import InputError
from muntin.io.city.model import CityBuilding, CityModel, Surface, checked_points, city_crs

_KINDS = {"GroundSurface", "WallSurface", "RoofSurface", "ClosureSurface", "Window", "Door"}
_KINDS |= {"OuterCeilingSurface", "OuterFloorSurface"}
_NOT_THE_SHELL = {"BuildingInstallation", "IntBuildingInstallation", "Room", "BuildingRoom"}
_NOT_THE_SHELL |= {"Appearance", "Address"}


def read_citygml(path: Path) -> CityModel | None:
    """The model in a file, or ``None`` if it is other XML."""
    buildings: list[CityBuilding] = []
    system = None
    try:
        with path.open("rb") as file:
            events = iterparse(file, ("start", "end"))
            if _name(next(events)[1]) != "CityModel":
                return None
            for event, element in events:
                if event == "start":
                    system = system or element.get("srsName")
                elif _name(element) == "Building":
                    buildings.append(_building(element, len(buildings) + 1))
                    element.clear()
                elif _name(element) in ("cityObjectMember", "appearanceMember"):
                    element.clear()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None
    except (ParseError, ValueError, LookupError, RecursionError) as error:
        raise InputError(f"{path} is not valid CityGML: {error}") from None
    crs = city_crs(system)
    if crs and crs.is_geographic:  # GML puts latitude first.
        for ring in (r for each in buildings for surface in each.surfaces for r in surface.rings):
            ring[:, :2] = ring[:, [1, 0]]
    return CityModel(buildings, crs)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _building(element: Element, number: int) -> CityBuilding:
    attributes = {}
    for child in element:
        is_generic = _name(child).endswith("Attribute")
        value = child.findtext(".//{*}value") if is_generic else child.text
        key = (child.get("name") or child.findtext(".//{*}name")) if is_generic else _name(child)
        if key and value and value.strip():
            attributes[key] = value.strip()
    by_lod = defaultdict(list)
    for lod, surface in _surfaces(element, "0", None):
        by_lod[lod].append(surface)
    lod = max(by_lod, default="0")
    ids = (value for key, value in element.attrib.items() if key.endswith("}id"))
    return CityBuilding(next(ids, f"#{number}"), attributes, by_lod[lod], lod)


def _surfaces(element: Element, lod: str, kind: str | None) -> Iterator[tuple[str, Surface]]:
    for child in element:
        name = _name(child)
        if name in ("Polygon", "PolygonPatch", "Triangle"):
            rings = [_ring(ring) for ring in child.iterfind(".//{*}LinearRing")]
            if rings and len(rings[0]) > 2:
                yield lod, Surface(kind, [ring for ring in rings if len(ring) > 2])
        elif name not in _NOT_THE_SHELL:
            own_lod = name[3] if name.startswith("lod") else lod
            yield from _surfaces(child, own_lod, name if name in _KINDS else kind)


def _ring(ring: Element) -> Floats:
    numbers = " ".join(ring.itertext()).replace(",", " ").split()
    points = checked_points(np.array(numbers, float).reshape(-1, 3))
    return points[:-1] if (points[0] == points[-1]).all() else points
