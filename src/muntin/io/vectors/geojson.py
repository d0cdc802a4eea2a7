"""GeoJSON, of which GDAL leaves out what it does not understand without a word."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from muntin.arrays import Ints
from muntin.errors import InputError
from muntin.io.crs import WGS84, is_on_earth
from muntin.io.documents import read_text, suggestion
from muntin.io.vectors import gdal
from muntin.io.vectors.layer import Layer

SUFFIXES = (".geojson", ".json")
_CHECKED = ("type", "features", "geometry")
_KINDS = [f"{many}{one}" for many in ("", "Multi") for one in ("Point", "LineString", "Polygon")]


def write(draft: Path, name: str, layer: Layer) -> None:
    """In longitude and latitude, if the layer is on the earth."""
    options = {}
    if is_on_earth(layer.crs):
        layer, options = layer.to_crs(WGS84), {"RFC7946": "YES", "COORDINATE_PRECISION": "11"}
    gdal.write(draft, name, layer, "GeoJSON", options)
    if gdal.tail(draft).splitlines()[-2:] != [b"]", b"}"]:
        raise OSError(gdal.CUT_SHORT)


def check_whole(path: Path, points_read: Ints) -> None:
    """Refuse a collection of which a feature, or a part of a geometry, was not read.

    ``points_read`` has a count for each feature that was.
    """
    text = read_text(path).lstrip("\x1e \t\r\n")
    try:
        content = json.JSONDecoder(object_hook=_counted, strict=False).raw_decode(text)[0]
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    features = _member(content, "features")
    if not isinstance(features, list):
        return
    if len(features) != len(points_read):
        for number, feature in enumerate(features, start=1):
            if (kind := _member(feature, "type")) != "Feature":
                raise InputError(f"{path}, feature {number}: its type is {kind!r}, not 'Feature'.")
        raise InputError(f"{path}: only {len(points_read)} of {len(features)} features are valid.")
    for number, (feature, read) in enumerate(zip(features, points_read, strict=True), start=1):
        if problem := _problem(_member(feature, "geometry", {}), read):
            raise InputError(f"{path}, feature {number}: {problem}")


def _problem(geometry: Any, points_read: int) -> str | None:
    written = _member(geometry, "coordinates", 0 if points_read else np.inf)
    if geometry is None or written <= points_read:
        return None
    kind = _member(geometry, "type")
    if kind is None:
        return "it has no 'geometry' with a 'type'."
    if kind == "GeometryCollection":
        return "one of its 'geometries' has a wrong type or wrong coordinates."
    if kind not in _KINDS:
        return f"{kind!r} is no type of geometry.{suggestion(str(kind), _KINDS)}"
    return f"its 'coordinates' are not those of a {kind}. Check the numbers and the brackets."


def _member(content: Any, name: str, default: Any = None) -> Any:
    return content.get(name, default) if isinstance(content, dict) else default


def _counted(content: dict[str, Any]) -> dict[str, Any]:
    """Only what is checked, with coordinates as their count: a large file stays small."""
    content = {name.lower(): value for name, value in content.items()}
    kept = {name: each for name, each in content.items() if name in _CHECKED}
    if "coordinates" in content:
        kept["coordinates"] = _points_in(content["coordinates"])
    elif isinstance(parts := content.get("geometries"), list):
        kept["coordinates"] = sum(_member(part, "coordinates", 1) for part in parts)
    return kept


def _points_in(nested: Any) -> int:
    if not isinstance(nested, list) or not nested:
        return int(bool(nested))
    if not isinstance(first := nested[0], list):
        return 1
    is_line = bool(first) and not isinstance(first[0], list)
    return len(nested) if is_line else sum(map(_points_in, nested))
