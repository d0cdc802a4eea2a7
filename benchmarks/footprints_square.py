"""Squaring real predictions, beside buildingregulariser (pip install buildingregulariser)."""

import time

import numpy as np
import shapely

from benchmarks.common import DATA, print_table
from muntin.evaluate.buildings import tally
from muntin.footprints.squaring import square
from muntin.io.vectors import read_layer


def peer(layer):
    import geopandas
    from buildingregulariser import regularize_geodataframe

    frame = geopandas.GeoDataFrame(geometry=layer.geometries, crs=layer.crs)
    return np.array(regularize_geodataframe(frame, num_cores=1).geometry)


METHODS = {
    "raw": lambda layer: layer.geometries,
    "Muntin": lambda layer: square(layer.geometries, layer.crs).geometries,
    "buildingregulariser": peer,
    "du": lambda layer: square(layer.geometries, layer.crs, method="du").geometries,
    "pan": lambda layer: square(layer.geometries, layer.crs, method="pan").geometries,
}


def corners(polygons):
    rings = shapely.get_rings(shapely.get_parts(polygons))
    return (shapely.get_num_coordinates(rings) - 1).sum() / len(polygons)


def overlap_m2(polygons):
    first, second = shapely.STRtree(polygons).query(polygons)
    first, second = first[first < second], second[first < second]
    return float(shapely.area(shapely.intersection(polygons[first], polygons[second])).sum())


def main():
    truth = read_layer(DATA / "aerial/scenes/test/atlanta.geojson")
    rows = []
    for path in sorted((DATA / "aerial/predicted").iterdir()):
        layer = read_layer(path)
        raw = shapely.make_valid(layer.geometries)
        for name, method in METHODS.items():
            method(layer.take(range(20)))
            started = time.process_time()
            made = method(layer)
            seconds, made = time.process_time() - started, shapely.make_valid(made)
            true = shapely.make_valid(truth.to_crs(layer.crs).geometries)
            f1 = tally(true, made).f1 if "atlanta" in path.stem else "–"
            kept = tally(raw, made).pixel_iou
            area = shapely.area(made).sum() / shapely.area(raw).sum()
            figures = [seconds * 1000, corners(made), overlap_m2(made), area, kept, f1]
            rows.append([path.stem, name, *figures])
    print_table(
        [
            "file",
            "method",
            "processor ms",
            "corners",
            "overlap m²",
            "area / raw",
            "IoU with raw",
            "F1",
        ],
        rows,
    )


if __name__ == "__main__":
    main()
