"""Layers as polylines in a DXF drawing, with attributes as extended data."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from ezdxf import units, zoom
from ezdxf.filemanagement import new, readfile
from ezdxf.lldxf.const import DXFError

from muntin.errors import OutputError
from muntin.io.crs import to_ground, utm_crs
from muntin.io.vectors.layer import Layer

_APPLICATION = "MUNTIN"
_TEXT = 1000
_LONGEST_TEXT = 255
_LARGEST_SCALE_ERROR = 0.005
_UNITS = {"metre": units.M, "foot": units.FT, "US survey foot": 21}


def write(
    draft: Path, layers: Mapping[str, Layer], existing: Path, is_stale: Callable[[str], bool]
) -> None:
    """Write ``existing``'s content, if any, with what Muntin drew on these layers replaced."""
    layers = _true_to_scale(layers)
    crs = next(iter(layers.values())).crs
    unit = _UNITS.get(crs.axis_info[0].unit_name, 0) if crs else 0
    try:
        drawing = readfile(existing) if existing.exists() else new("R2013", units=unit)
    except (OSError, DXFError) as error:
        raise OutputError(f"{existing} is not a drawing that can be added to: {error}") from None
    if drawing.dxfversion < "AC1015" or (unit and drawing.units not in (0, unit)):
        raise OutputError(f"{existing} has other units or is older than R2000. Use a new file.")
    if _APPLICATION not in drawing.appids:
        drawing.appids.add(_APPLICATION)
    if crs and "CRS" not in dict(drawing.header.custom_vars):
        drawing.header.custom_vars.append("CRS", crs.to_string()[:_LONGEST_TEXT])
    space: Any = drawing.modelspace()
    for entity in list(space):
        if entity.has_xdata(_APPLICATION) and (
            entity.dxf.layer in layers or is_stale(entity.dxf.layer)
        ):
            entity.destroy()
    space.purge()
    for name, layer in layers.items():
        if name not in drawing.layers:
            drawing.layers.add(name)
        _draw(space, name, layer)
        if len(shapely.get_coordinates(layer.geometries[:1])):
            zoom.window(space, *shapely.total_bounds(layer.geometries).reshape(2, 2).tolist())
    drawing.saveas(draft)


def _true_to_scale(layers: Mapping[str, Layer]) -> Mapping[str, Layer]:
    """In degrees or Web Mercator, a wall measured in the drawing would have the wrong length."""
    for layer in layers.values():
        point = shapely.get_coordinates(layer.geometries)[:1]
        if not (layer.crs and len(point)):
            continue
        scales = np.hypot(*to_ground(point, layer.crs)[0])
        unit_m = layer.crs.axis_info[0].unit_conversion_factor
        if layer.crs.is_geographic or not np.allclose(scales, unit_m, rtol=_LARGEST_SCALE_ERROR):
            zone = utm_crs(layer.geometries, layer.crs)
            return {name: each.to_crs(zone) for name, each in layers.items()}
    return layers


def _draw(space: Any, name: str, layer: Layer) -> None:
    columns = {key: column.to_pylist() for key, column in layer.arrow_columns().items()}
    for part, row in zip(*shapely.get_parts(layer.geometries, return_index=True), strict=True):
        cells = [f"{key}={each[row]}" for key, each in columns.items() if each[row] is not None]
        tags = [(_TEXT, re.sub(r"[\x00-\x1f]", " ", cell)[:_LONGEST_TEXT]) for cell in cells]
        is_area = isinstance(part, shapely.Polygon)
        for line in shapely.get_rings(part) if is_area else [part]:
            points = shapely.get_coordinates(line).tolist()
            if len(points) == 1:
                entity = space.add_point(points[0], dxfattribs={"layer": name})
            elif points:
                corners = points[:-1] if is_area else points
                entity = space.add_lwpolyline(corners, close=is_area, dxfattribs={"layer": name})
            else:
                continue
            entity.set_xdata(_APPLICATION, tags)
