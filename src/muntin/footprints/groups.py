"""Which things belong together."""

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from muntin.arrays import Floats, Ints
from muntin.io.crs import Geometries


def groups_of(count: int, first: Ints, second: Ints) -> Ints:
    """A number from 0 for each of ``count`` things, the same for those that pairs link."""
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    groups: Ints = connected_components(links, directed=False)[1]
    return groups


def near_pairs(shapes: Geometries, margin: float) -> tuple[Ints, Ints]:
    """Each pair of shapes whose boxes come within ``margin``, once."""
    boxes = shapely.box(*(shapely.bounds(shapes) + np.array([-1, -1, 1, 1]) * margin).T)
    first, second = shapely.STRtree(shapes).query(boxes)
    return first[first < second], second[first < second]


def clusters(shapes: Geometries, distance: float) -> Ints:
    """A number for each shape, the same for those that steps of ``distance`` connect."""
    first, second = near_pairs(shapes, distance)
    is_near = shapely.dwithin(shapes[first], shapes[second], distance)
    return groups_of(len(shapes), first[is_near], second[is_near])


def best_pairs(pairs: Ints, strengths: Floats | Ints) -> Ints:
    """Of pairs in two rows, the strongest that each thing on either side is in."""
    pairs = pairs[:, np.argsort(-strengths, kind="stable")]
    best: Ints = pairs[:, np.union1d(*(np.unique(side, return_index=True)[1] for side in pairs))]
    return best
