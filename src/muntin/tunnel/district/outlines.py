"""Walls as the straight runs of outlines, and the walls of blocks of touching buildings."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from muntin.arrays import Bools, Floats, Ints
from muntin.compiled import compiled
from muntin.footprints.groups import clusters
from muntin.io.crs import Geometries

STRAIGHT_M = 0.25
"""An outline that strays less than this from a line is one wall."""
TOUCHING_M = 0.1
MAX_VERTICES = 20_000
_MIN_COURTYARD_M2 = 1.0
_SAME_LINE_M = 2 * STRAIGHT_M + TOUCHING_M
_PARALLEL = math.cos(math.radians(20))


@dataclass(frozen=True)
class Walls:
    """Straight walls, ordered by owner. Seen from outside, each runs from left to right."""

    start: Floats
    end: Floats
    owner: Ints

    @cached_property
    def length(self) -> Floats:
        """In metres."""
        return np.asarray(np.hypot(*(self.end - self.start).T))

    @cached_property
    def unit(self) -> Floats:
        """The direction from start to end."""
        return (self.end - self.start) / self.length[:, None]

    @cached_property
    def outward(self) -> Floats:
        """The direction in which each wall looks."""
        return self.unit[:, ::-1] * (1, -1)

    @cached_property
    def azimuth_deg(self) -> Floats:
        """Where each wall looks, clockwise from north."""
        return np.asarray(np.degrees(np.arctan2(*self.outward.T)).round(6) % 360)

    def lines(self, rows: Ints) -> Geometries:
        """Some walls, for Shapely."""
        return np.asarray(shapely.linestrings(np.stack([self.start[rows], self.end[rows]], axis=1)))

    def of(self, owner: int) -> Ints:
        """The rows of one building's walls."""
        return np.arange(*np.searchsorted(self.owner, [owner, owner + 1]))


@dataclass(frozen=True)
class Frontages:
    """Buildings' walls that are part of a different wall of their block.

    Attributes:
        wall: The row of the building's own wall.
        block_walls: The block's wall for each.
        span: From where to where along the block's wall the building's runs.
    """

    wall: Ints
    block_walls: Walls
    span: Floats


def straight_runs(outlines: Geometries) -> Walls:
    """The walls of polygons and multipolygons, those of courtyards included."""
    parts, owners = shapely.get_parts(shapely.orient_polygons(outlines), return_index=True)
    rings, part_of_ring = shapely.get_rings(parts, return_index=True)
    points, ring_of_point = shapely.get_coordinates(rings, return_index=True)
    bounds = np.searchsorted(ring_of_point, np.arange(len(rings) + 1))
    following = _link_corners(points, bounds)
    starts = np.flatnonzero(following >= 0)
    starts = starts[(points[starts] != points[following[starts]]).any(axis=1)]
    owner = owners[part_of_ring[ring_of_point[starts]]]
    return Walls(points[starts], points[following[starts]], owner)


@compiled
def _link_corners(points: Floats, bounds: Ints) -> Ints:
    """For each corner the next one, and -1 for other points.

    The vertex whose removal bends the outline least goes first. Vertices added along an edge cost
    nothing, so they all go before any other, and the rest proceeds as if they had never been there.
    """
    following, before = np.full(len(points), -1), np.full(len(points), -1)
    cost = np.full(len(points), math.inf)
    for ring in range(len(bounds) - 1):
        first, last = bounds[ring], bounds[ring + 1] - 1
        twice_area = 0.0
        for point in range(first, last):
            x, y = points[point, 0] - points[first, 0], points[point, 1] - points[first, 1]
            twice_area += x * (points[point + 1, 1] - points[point, 1])
            twice_area -= y * (points[point + 1, 0] - points[point, 0])
        if -2 * _MIN_COURTYARD_M2 < twice_area <= 0:
            continue
        for point in range(first, last):
            following[point] = point + 1 if point + 1 < last else first
            before[following[point]] = point
        for point in range(first, last):
            cost[point] = _stray(points, before[point], following[point], first, last)
        for _ in range(last - first - 3):
            cheapest = first + np.argmin(cost[first:last])
            if cost[cheapest] >= STRAIGHT_M:
                break
            left, right = before[cheapest], following[cheapest]
            following[left], before[right] = right, left
            following[cheapest], cost[cheapest] = -1, math.inf
            cost[left] = _stray(points, before[left], right, first, last)
            cost[right] = _stray(points, left, following[right], first, last)
    return following


@compiled
def _stray(points: Floats, start: int, end: int, first: int, last: int) -> float:
    """How far the ring's points between two of them lie from the line that joins those."""
    x, y = points[start, 0], points[start, 1]
    dx, dy = points[end, 0] - x, points[end, 1] - y
    squared, most, point = max(dx * dx + dy * dy, 1e-18), 0.0, start
    while point != end:
        px, py = points[point, 0] - x, points[point, 1] - y
        t = min(max((px * dx + py * dy) / squared, 0.0), 1.0)
        most = max(most, (px - t * dx) ** 2 + (py - t * dy) ** 2)
        point = point + 1 if point + 1 < last else first
    return math.sqrt(most)


def frontages(outlines: Geometries, walls: Walls, wanted: Bools) -> Frontages:
    """Join touching buildings into blocks, and find the ``wanted`` buildings' place in them."""
    block_of = clusters(outlines, TOUCHING_M)
    is_joined = (np.bincount(block_of) > 1) & (np.bincount(block_of, wanted) > 0)
    members = np.flatnonzero(is_joined[block_of])
    members = members[np.argsort(block_of[members], kind="stable")]
    block_ids, block_of_member = np.unique(block_of[members], return_inverse=True)
    groups = shapely.geometrycollections(outlines[members], indices=block_of_member)
    margin = TOUCHING_M * 0.51
    grown = shapely.buffer(groups, margin, join_style="mitre")
    blocks = straight_runs(np.atleast_1d(shapely.buffer(grown, -margin, join_style="mitre")))

    rows = np.flatnonzero((is_joined[block_of] & wanted)[walls.owner])
    tree = shapely.STRtree(blocks.lines(np.arange(len(blocks.owner))))
    found, run = tree.query(walls.lines(rows), "dwithin", _SAME_LINE_M)
    own = rows[found]
    span = np.column_stack(
        [
            np.vecdot(at[own] - blocks.start[run], blocks.unit[run])
            for at in (walls.start, walls.end)
        ]
    )
    whole = np.column_stack([np.zeros(len(run)), blocks.length[run]])
    is_same = (np.abs(span - whole) < 0.01).all(axis=1)
    span = span.clip(0, whole[:, 1:])
    kept = (
        (block_ids[blocks.owner[run]] == block_of[walls.owner[own]])
        & (np.vecdot(walls.unit[own], blocks.unit[run]) > _PARALLEL)
        & (span[:, 1] - span[:, 0] > _SAME_LINE_M)
        & ~is_same
    )
    own, run = own[kept], run[kept]
    return Frontages(own, Walls(blocks.start[run], blocks.end[run], walls.owner[own]), span[kept])


def party_walls(outlines: Geometries, walls: Walls, rows: Ints) -> Bools:
    """Which of these walls have a neighbour against them from end to end."""
    shares = np.array([0.1, 0.5, 0.9])[:, None, None]
    probes = walls.start[rows] + shares * (walls.end - walls.start)[rows]
    probes = (probes + walls.outward[rows] * (STRAIGHT_M + TOUCHING_M)).reshape(-1, 2)
    is_covered = np.zeros(len(probes), bool)
    is_covered[shapely.STRtree(outlines).query(shapely.points(probes), "intersects")[0]] = True
    return np.asarray(is_covered.reshape(len(shares), -1).all(axis=0))
