"""A scene's picture, on the grid that the page draws in."""

from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from muntin.homography import scaling
from muntin.io.imagery import Mosaic
from muntin.records.geometry import Box

GRID_M = 0.25
MAX_PICTURE_SIDE = 2048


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
