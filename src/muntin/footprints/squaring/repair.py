"""Make polygons valid."""

import numpy as np
import shapely

from muntin.io.crs import Geometries


def repaired(shapes: Geometries) -> Geometries:
    """Valid polygons and multipolygons. Both halves of a bow tie are kept."""
    shapes = shapes.copy()
    is_mixed = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
    for row in np.flatnonzero(is_mixed | (shapely.is_geometry(shapes) & ~shapely.is_valid(shapes))):
        parts = shapely.get_parts(
            shapely.get_parts(shapely.make_valid(shapes[row], method="structure"))
        )
        shapes[row] = shapely.union_all(parts[shapely.area(parts) > 0])
    return shapes
