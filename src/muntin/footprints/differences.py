"""Where two sets of outlines differ. All are valid polygons in ground metres."""

import numpy as np
import shapely

from muntin.arrays import Bools, Ints
from muntin.footprints.groups import best_pairs, near_pairs
from muntin.footprints.misfit import grown
from muntin.io.crs import Geometries

_LINKING_SHARE = 0.35
_SEEN_SHARE = 0.9
_SMALLEST_PART_M2 = 3.0
_SEAM_M = 0.6


def links_of(known: Geometries, found: Geometries) -> Ints:
    """Two rows: each building and the one it overlaps most, if that covers much of the smaller."""
    pairs = shapely.STRtree(found).query(known, predicate="intersects")
    first, second = known[pairs[0]], found[pairs[1]]
    shared = shapely.area(shapely.intersection(first, second))
    is_large = shared > _LINKING_SHARE * np.minimum(shapely.area(first), shapely.area(second))
    return best_pairs(pairs[:, is_large], shared[is_large])


def parts_beyond(shapes: Geometries, others: Geometries, slack_m: float) -> tuple[Geometries, Ints]:
    """The parts of shapes that lie further than the slack from all others, and their shapes."""
    shapes, others = shapes.copy(), grown(others, slack_m)
    first, second = shapely.STRtree(others).query(shapes, predicate="intersects")
    turns = np.arange(len(first)) - np.searchsorted(first, first)
    for turn in np.unique(turns):
        now = turns == turn
        shapes[first[now]] = shapely.difference(shapes[first[now]], others[second[now]])
    parts, owners = shapely.get_parts(shapes, return_index=True)
    matters = shapely.area(parts) > _SMALLEST_PART_M2
    return parts[matters], owners[matters]


def seams(
    parts: Geometries, wholes: Geometries, links: Ints, widest_m: float
) -> tuple[Ints, Geometries]:
    """Where two parts that link to one whole face each other: rows of the three, and the strips."""
    links = links[:, np.bincount(links[1])[links[1]] > 1]
    first, second = near_pairs(parts[links[0]], widest_m)
    rows = np.stack([links[0, first], links[0, second], links[1, first]])
    gaps = shapely.distance(parts[rows[0]], parts[rows[1]])
    are_near = (links[1, first] == links[1, second]) & (gaps < widest_m)
    pair = parts[rows[:2]]  # Registers list some buildings twice, or whole and in parts.
    shared = shapely.area(shapely.intersection(*pair))
    are_near &= shared <= _LINKING_SHARE * shapely.area(pair).min(axis=0)
    rows, reach = rows[:, are_near], gaps[are_near] + _SEAM_M
    strips = shapely.intersection(grown(parts[rows[0]], reach), grown(parts[rows[1]], reach))
    strips = shapely.intersection(strips, wholes[rows[2]])
    has_area = shapely.area(strips) > 2 * _SEAM_M
    return rows[:, has_area], strips[has_area]


def middles(shapes: Geometries) -> Geometries:
    """Without the rim, onto which a neighbour's roof may reach."""
    return grown(shapes, -np.minimum(shapely.area(shapes) / shapely.length(shapes) / 2, 1))


def are_seen(shapes: Geometries, seen: Geometries) -> Bools:
    """Whether nearly all of each shape lies on pieces that do not overlap."""
    pieces, rows = shapely.STRtree(shapes).query(seen, predicate="intersects")
    shown = shapely.area(shapely.intersection(shapes[rows], seen[pieces]))
    return np.asarray(np.bincount(rows, shown, len(shapes)) > _SEEN_SHARE * shapely.area(shapes))
