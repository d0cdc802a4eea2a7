"""A scene's buildings, on the grid that the page draws in."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from muntin.io.imagery import Mosaic
from muntin.io.vectors import read_layer
from muntin.records.geometry import to_region
from muntin.service.web.scene_pictures import GRID_M

MAX_DRAWN = 20_000
_SAME = ("found", "unchanged", "not seen")


def shapes_of(found: Path, mosaic: Mosaic, has_register: bool) -> dict[str, Any]:
    """The found buildings and the register's differing ones. Of too many, those that differ."""
    shapes = []
    for name in ("buildings", "register")[: 1 + has_register]:
        layer = read_layer(found, name)
        # Ours is the last: a register may have a column of that name already.
        own = [column for column in layer.columns if column.casefold().startswith("status")]
        statuses = (has_register and layer.values(own[-1])) or ["found"] * len(layer)
        shapes += [
            (name, status, geometry)
            for status, geometry in zip(statuses, layer.geometries, strict=True)
            if geometry and (name == "buildings" or status not in (*_SAME, "new"))
        ]
    drawn = sorted(shapes, key=lambda shape: shape[1] in _SAME)[:MAX_DRAWN]
    on_grid = mosaic.on_grid(np.array([shape[2] for shape in drawn], object))
    areas_m2 = shapely.area(on_grid) * GRID_M**2
    return {
        "left_out": len(shapes) - len(drawn),
        "shapes": [
            {"layer": name, "status": status, "area_m2": round(area), "rings": to_region(shape, 1)}
            for (name, status, _), shape, area in zip(drawn, on_grid, areas_m2, strict=True)
        ],
    }
