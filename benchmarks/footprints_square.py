"""Squaring real predictions, beside buildingregulariser.

Install that apart (pip install --target), since its pandas would slow the start of every command.
"""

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
    "auto": lambda layer: square(layer.geometries, layer.crs).geometries,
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


def measured(method, path, truth):
    """Processor milliseconds, corners, F1, overlap, and the change in area."""
    layer = read_layer(path)
    method(layer.take(range(20)))
    started = time.process_time()
    made = method(layer)
    ms, made = (time.process_time() - started) * 1000, shapely.make_valid(made)
    f1 = truth and tally(shapely.make_valid(truth.to_crs(layer.crs).geometries), made).f1
    gain = shapely.area(made).sum() / shapely.area(shapely.make_valid(layer.geometries)).sum() - 1
    return ms, corners(made), f1, overlap_m2(made), abs(gain)


def main():
    truth = read_layer(DATA / "aerial/scenes/test/atlanta.geojson")
    folder, rows = DATA / "aerial/predicted", []
    for name, method in METHODS.items():
        atlanta = [measured(method, path, truth) for path in sorted(folder.glob("atlanta*"))]
        (australia,) = (measured(method, path, None) for path in folder.glob("australia*"))
        means = np.mean(atlanta, axis=0)[:2].tolist()
        scores = ", ".join(f"{each[2]:.3f}" for each in atlanta)
        overlap, change = np.max([each[3:] for each in (*atlanta, australia)], axis=0).tolist()
        rows.append([name, *means, scores, *australia[:2], overlap, f"{change:.2%}"])
    columns = ["Atlanta: ms", "corners", "F1 of the four networks", "Australia: ms", "corners"]
    print_table(["Method", *columns, "most overlap, m²", "most change in area"], rows)


if __name__ == "__main__":
    main()
