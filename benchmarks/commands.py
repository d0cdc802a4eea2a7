"""Every command and Python function on a small, a usual and a ten times larger input.

python -m benchmarks.commands [NAME...]

The inputs are generated, and no model or setting was tuned on them. The last columns set the
processor time that each further input costs beside a baseline's, on the usual input. These need
`pip install buildingregulariser`, and for the paper's pipeline the masks in MUNTIN_DATA.
"""

import json
import resource
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import rasterio
import shapely
from PIL import Image

import muntin
from benchmarks import baselines
from benchmarks.common import best_seconds, command, print_table
from benchmarks.footprints_synthetic import NORTH, SYSTEM, WEST, write_raster
from benchmarks.layouts import FAMILIES, as_result, disturbed, drawn
from benchmarks.literal_boxes import literal_regularize
from benchmarks.tunnel_speed import write_town
from examples import footprints_town
from examples.draw_facade import draw_house, photograph
from muntin.facade.segmenter import load_segmenter
from muntin.io.masks import write_mask
from muntin.io.results import write_result
from tests.tunnel import oracle

KINDS = 10  # Further inputs are copies; Muntin keeps nothing from one input for the next.
TUNNEL = {"origin": [0, 0], "heading_deg": 0, "z0": 18, "D": 8, "VL": 0.015, "K": 0.5}
WALL = {"start": [-25, 0], "end": [6.5, 0], "H": 5.6, "foundation_depth": 0, "opening_ratio": 0.2}


def house(seed):
    return draw_house(seed, 3 + seed % 3, 4 + seed % 4, border_m=3)


def files(folder, count, suffix, write):
    for number in range(count):
        path = folder / f"{number}{suffix}"
        if number < KINDS:
            write(path, number)
        else:
            shutil.copy(folder / f"{number % KINDS}{suffix}", path)
    return folder


def masks(folder, count):
    return files(folder, count, ".png", lambda path, seed: write_mask(path, house(seed)[1]))


def photos(folder, count):
    def write(path, seed):
        Image.fromarray(photograph(house(seed)[0], 20 - 4 * seed, -8)[0]).save(path, quality=92)

    return files(folder, count, ".jpg", write)


def results(folder, count):
    def write(path, seed):
        random = np.random.default_rng(seed)
        facade = disturbed(drawn(list(FAMILIES)[seed % len(FAMILIES)], random)[0], random)
        write_result(path, as_result(path.stem, facade))

    return files(folder, count, ".json", write)


def scene(folder, hectares):
    footprints_town.main(folder)
    with rasterio.open(folder / "scene.tif") as town:
        bands, side = town.read(), round(hectares**0.5 * 100 / town.res[0])
        missing = [(0, 0), *((0, max(side - each, 0)) for each in bands.shape[1:])]
        larger = np.pad(bands, missing, "wrap")[:, :side, :side]
        return write_raster(folder / "larger.tif", larger, town.transform, town.crs, tiled=True)


def outlines(folder, count):
    """Turned boxes with a ragged edge, as a network's tracing leaves them."""
    random = np.random.default_rng(1)
    ring = shapely.get_coordinates(shapely.box(-6, -4, 6, 4).segmentize(1.5))[:-1] @ (1, 1j)
    rows, columns = np.divmod(np.arange(count), 200)
    points = (
        ring * np.exp(2j * np.pi * random.random((count, 1))) + 20 * (columns + 1j * rows)[:, None]
    )
    corners = np.stack([points.real + WEST, points.imag + NORTH], axis=-1)
    polygons = shapely.polygons(corners + random.normal(0, 0.12, corners.shape))
    features = [{"type": "Feature", "geometry": each.__geo_interface__} for each in polygons]
    crs = {"type": "name", "properties": {"name": SYSTEM}}
    path = folder / "raw.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    return path


def district(folder, count):
    return write_town(folder, count, terraces=True)


# What is counted, the three sizes, the input, the output's ending, and further arguments.
COMMANDS = {
    "regularize": ("masks", (1, 100, 1000), masks, "", ()),
    "facade": ("photos", (1, 5, 50), photos, "", ()),
    "facade --model fast": ("photos", (1, 25, 250), photos, "", ()),
    "export --format dxf,schedule,coco": ("results", (1, 100, 1000), results, "", ()),
    "patterns": ("results", (10, 1000, 10_000), results, "", ()),
    "evaluate": ("masks", (2, 30, 300), masks, "", ("--predictions",)),
    "footprints": ("hectares", (1, 5, 50), scene, ".gpkg", ()),
    "footprints --model fast": ("hectares", (1, 50, 500), scene, ".gpkg", ()),
    "square": ("polygons", (10, 5000, 50_000), outlines, ".gpkg", ()),
    "risk": ("buildings", (200, 5000, 50_000), district, "", ()),
}
BASELINES = {
    "regularize": ("the literal Algorithm 1", baselines.literal_algorithm),
    "facade": ("the paper's pipeline", baselines.papers_pipeline),
    "facade --model fast": ("the paper's pipeline", baselines.papers_pipeline),
    "export --format dxf,schedule,coco": ("ezdxf's empty drawing", baselines.empty_drawing),
    "patterns": ("only parsing the JSON", baselines.parsing_json),
    "evaluate": ("scikit-learn's confusion matrix alone", baselines.confusion_matrix),
    "footprints": ("its network alone", lambda _: baselines.footprint_network("accurate")),
    "footprints --model fast": ("its network alone", lambda _: baselines.footprint_network("fast")),
    "square": ("buildingregulariser", baselines.buildingregulariser),
    "risk": ("a SciPy loop over the walls", baselines.scipy_loop),
}


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def milliseconds(seconds):
    return f"{seconds * 1000:,.0f} ms" if seconds > 0.1 else f"{seconds * 1000:.3g} ms"


def time_command(name):
    unit, sizes, make, ending, given_again = COMMANDS[name]
    baseline, time_baseline = BASELINES[name]
    small, usual, large = sizes
    cells, spent = {}, {}
    for size in (small, *sizes):  # The first run compiles.
        with tempfile.TemporaryDirectory() as work:
            path = make(Path(work), size)
            again = [word for option in given_again for word in (option, path)]
            before = children_seconds()
            seconds, peak_mb = command(*name.split(), path, *again, ending=ending)
            spent[size] = children_seconds() - before
            cells[size] = f"{size:,}: {seconds:.1f} s, {peak_mb} MB"
            if size == usual:
                try:
                    beside = f"{milliseconds(time_baseline(path))}: {baseline}"
                except ModuleNotFoundError as error:
                    beside = f"needs {error.name}"
    further = (spent[large] - spent[small]) / (large - small)
    return [f"`{name}`", unit, *cells.values(), milliseconds(further), beside]


def two_drives():
    """Each of two bores is driven with the other not begun, and finished."""
    for other in [[], [TUNNEL | {"face": None}]] * 2:
        oracle.strain_while_driving(TUNNEL, WALL, other)


def time_functions(folder):
    def row(name, unit, calls, baseline, seconds):
        cells = (f"{size}: {milliseconds(best_seconds(call, 2))}" for size, call in calls.items())
        return [f"`{name}`", unit, *cells, f"{milliseconds(seconds)}: {baseline}"]

    picture, mask = house(1)

    def at(array, megapixels):
        scale = (megapixels * 1e6 / mask.size) ** 0.5
        size = round(mask.shape[1] * scale), round(mask.shape[0] * scale)
        return np.asarray(Image.fromarray(array).resize(size, Image.Resampling.NEAREST))

    shapes = {size: at(mask, size) for size in (0.1, 1, 10)}
    pictures = {size: at(picture, size) for size in (0.3, 3, 30)}
    scenes = {}
    for size in (1, 10, 100):
        (folder / str(size)).mkdir()
        scenes[size] = scene(folder / str(size), size)
    cases = {n: {"tunnels": [TUNNEL] * n, "wall": WALL} for n in (1, 2, 4)}
    return [
        row(
            "regularize",
            "megapixels",
            {k: lambda v=v: muntin.regularize(v).elements for k, v in shapes.items()},
            "the literal Algorithm 1",
            best_seconds(lambda: literal_regularize(shapes[1]), 1),
        ),
        row(
            "parse_facade",
            "megapixels",
            {k: lambda v=v: muntin.parse_facade(v) for k, v in pictures.items()},
            "its network alone",
            best_seconds(lambda: load_segmenter("accurate").predict(pictures[3]), 2),
        ),
        row(
            "buildings_in, fast",
            "hectares",
            {k: lambda v=v: list(muntin.buildings_in(v, model="fast")) for k, v in scenes.items()},
            "its network alone, on one thread",
            10 * baselines.footprint_network("fast"),
        ),
        row(
            "assess_wall",
            "tunnels",
            {k: lambda v=v: muntin.assess_wall(v) for k, v in cases.items()},
            "a SciPy loop over each face's way",
            best_seconds(two_drives, 1),
        ),
    ]


if __name__ == "__main__":
    names = sys.argv[1:] or [*COMMANDS, "python"]
    header = ["Counted in", "Small", "Usual", "Ten times that"]
    rows = [time_command(name) for name in names if name != "python"]
    print_table(["Command", *header, "Each further one", "A baseline's, for one"], rows)
    if "python" in names:
        with tempfile.TemporaryDirectory() as scratch:
            print_table(
                ["Function, warm", *header, "A baseline, on the usual"],
                time_functions(Path(scratch)),
            )
