"""Buildings from CityJSON 1.0 to 2.0."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from muntin.arrays import Floats
from muntin.errors import InputError
from muntin.io.city.model import CityBuilding, CityModel, Surface, checked_points, city_crs
from muntin.io.documents import read_json

# How many lists lie around a geometry's surfaces.
_NESTING = {"MultiSurface": 1, "CompositeSurface": 1, "Solid": 2}
_NESTING |= {"MultiSolid": 3, "CompositeSolid": 3}


def read_cityjson(path: Path) -> CityModel | None:
    """The model in a file, or ``None`` if it is other JSON."""
    document = read_json(path)
    if not isinstance(document, dict) or document.get("type") != "CityJSON":
        return None
    try:
        vertices = vertices_of(document)
        objects = document["CityObjects"]
        buildings = [
            _building(name, objects, vertices)
            for name, each in objects.items()
            if each["type"] == "Building"
        ]
        crs = city_crs(document.get("metadata", {}).get("referenceSystem"))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"{path} is not valid CityJSON: {type(error).__name__} {error}") from None
    return CityModel(buildings, crs, document)


def vertices_of(document: dict[str, Any]) -> Floats:
    """A document's vertices, with its transform applied."""
    transform = document.get("transform", {"scale": 1, "translate": 0})
    vertices = np.array(document["vertices"], float).reshape(-1, 3)
    scale, shift = (np.array(transform[key], float) for key in ("scale", "translate"))
    with np.errstate(all="ignore"):
        return checked_points(vertices * scale + shift)


def _building(name: str, objects: dict[str, Any], vertices: Floats) -> CityBuilding:
    family, seen = [name], {name}
    for member in family:
        for child in objects[member].get("children", ()):
            if child not in seen and objects[child]["type"] == "BuildingPart":
                family.append(child)
                seen.add(child)
    # Each part's most detailed shape. A parent's flat outline would only cover its parts again.
    shapes = [
        max(usable, key=lambda shape: float(shape["lod"]))
        for member in family
        if (usable := [g for g in objects[member].get("geometry", ()) if g["type"] in _NESTING])
    ]
    shapes = [shape for shape in shapes if float(shape["lod"]) >= 1] or shapes
    surfaces = [surface for shape in shapes for surface in _surfaces(shape, vertices)]
    lod = max((str(shape["lod"]) for shape in shapes), default="0")
    return CityBuilding(name, {**(objects[name].get("attributes") or {})}, surfaces, lod)


def _surfaces(shape: dict[str, Any], vertices: Floats) -> Iterator[Surface]:
    semantics = shape.get("semantics") or {}
    pairs = [(shape["boundaries"], semantics.get("values"))]
    for _ in range(_NESTING[shape["type"]]):
        pairs = [
            (part, values[index] if values else None)
            for parts, values in pairs
            for index, part in enumerate(parts)
        ]
    for rings, value in pairs:
        if len(rings[0]) > 2:
            kind = None if value is None else semantics["surfaces"][value]["type"]
            yield Surface(kind, [vertices[ring] for ring in rings if len(ring) > 2])
