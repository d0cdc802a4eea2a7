"""A scene's picture and buildings, on one grid that the page draws in."""

import io
from contextlib import closing
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely
from PIL import Image

from muntin.homography import scaling
from muntin.io.imagery import Mosaic
from muntin.io.vectors import read_layer
from muntin.records.geometry import Box, to_region

GRID_M = 0.25
MAX_PICTURE_SIDE = 2048
MAX_DRAWN = 20_000
_SAME = ("found", "unchanged", "not seen")


def open_mosaic(raster: Path, resolution_m: float | None) -> Mosaic:
    """An uploaded raster, which may name no other file."""
    return Mosaic([raster], GRID_M, resolution_m=resolution_m, self_contained=True)


def picture_of(mosaic: Mosaic, box: Box, side: int) -> bytes:
    """A part of the grid as a JPEG whose longer side has ``side`` pixels."""
    extent = np.subtract(box[2:], box[:2])
    width, height = np.ceil(extent * side / extent.max()).astype(int).tolist()
    to_grid = scaling(extent[0] / width, extent[1] / height, box[0], box[1])
    with closing(mosaic):
        picture, _ = mosaic.read(to_grid, (width, height))
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()


def reduced(jpeg: Path, side: int) -> bytes:
    """A stored picture whose longer side has at most ``side`` pixels."""
    with Image.open(jpeg) as picture:
        picture.thumbnail((side, side))
        picture.save(content := io.BytesIO(), "JPEG", quality=90)
    return content.getvalue()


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
    drawn = sorted(shapes, key=lambda shape: (shape[1] in _SAME, shape[1] == "unsure"))[:MAX_DRAWN]
    on_grid = mosaic.on_grid(np.array([shape[2] for shape in drawn], object))
    areas_m2 = shapely.area(on_grid) * GRID_M**2
    return {
        "left_out": len(shapes) - len(drawn),
        "shapes": [
            {"layer": name, "status": status, "area_m2": round(area), "rings": to_region(shape, 1)}
            for (name, status, _), shape, area in zip(drawn, on_grid, areas_m2, strict=True)
        ],
    }
