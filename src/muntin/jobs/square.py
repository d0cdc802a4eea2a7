"""Square any file of polygons."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import shapely

from muntin.errors import UsageError
from muntin.footprints.squaring import TOLERANCE_M, check_settings, square
from muntin.io.crs import parse_crs
from muntin.io.vectors import check_output, read_buildings, write_layers

_TOO_SMALL_FOR_METRES = 1e-3


def square_file(
    source: Path,
    output: Path,
    *,
    layer: str | None = None,
    crs: str | None = None,
    tolerance_m: float = TOLERANCE_M,
    method: str = "auto",
) -> Counter[str]:
    """Write every feature with its attributes and a ``shape`` status, and count the statuses.

    Args:
        crs: The system of the coordinates, in place of the one that the file names or lacks.
    """
    check_settings(tolerance_m, method)
    check_output(output, [source])
    features = read_buildings(source, layer)
    if crs:
        features = replace(features, crs=parse_crs(crs))
    areas = shapely.area(features.geometries)
    if features.crs is None and (areas > 0).any() and np.nanmax(areas) < _TOO_SMALL_FOR_METRES:
        raise UsageError(f"{source} names no coordinate system and is not in metres. Give --crs.")
    squared = square(features.geometries, features.crs, tolerance_m=tolerance_m, method=method)
    result = replace(features, geometries=squared.geometries).with_columns(shape=squared.statuses)
    write_layers(output, {"buildings": result})
    return Counter(squared.statuses)
