"""The labelled photos that facade figures are measured on."""

import numpy as np
import shapely

from benchmarks.common import DATA
from muntin.classes import OPENINGS, WALL
from muntin.io.labels.reading import read_data_set
from muntin.train.facade_task import held_out


def labelled_sets(part):
    """``test``: the sets for reporting. ``validation``: the part of ``train`` that tunes."""
    if part == "test":
        return {
            name: read_data_set(DATA / "facade" / name)
            for name in ("cmp/test", "street/test", "ecp")
        }
    sets = {name: read_data_set(DATA / "facade" / name / "train") for name in ("cmp", "street")}
    return {name: held_out(each) for name, each in sets.items()}


def whole_facade(labels):
    """The outline and true opening ratio of a CMP photo with one facade and whole windows."""
    polygons = [(o.class_id, shapely.Polygon(o.points)) for o in labels.outlines or ()]
    walls = [polygon for class_id, polygon in polygons if class_id == WALL]
    if len(walls) != 1:
        return None
    openings = shapely.union_all(
        [polygon for class_id, polygon in polygons if class_id in OPENINGS]
    )
    return walls[0], (openings & walls[0]).area / walls[0].area


def mean_and_share(errors, limit=0.05):
    """Of ratio errors. A missing ratio counts as a miss."""
    known = [error for error in errors if error is not None]
    return float(np.mean(known)), f"{sum(error <= limit for error in known) / len(errors):.1%}"
