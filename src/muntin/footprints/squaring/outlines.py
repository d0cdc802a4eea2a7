"""Take polygons apart into rings in ground metres, square those, and put them together."""

import importlib
import itertools
from collections.abc import Sequence

import numpy as np
import shapely

from muntin.arrays import Floats, Ints
from muntin.footprints.squaring.arcs import Arc, Route, cut_into_arcs
from muntin.footprints.squaring.block import back_off, ring_of, settle
from muntin.footprints.squaring.repair import repaired
from muntin.footprints.squaring.walls import KIND, OBLIQUE
from muntin.io.crs import Geometries

_DETAIL_SHARE = 1 / 3
_LEAST_CLEARANCE_M = 1e-4


class Outlines:
    """Polygons as rings in ground metres. Those that touch share a frame, named by a leader."""

    def __init__(self, parts: Geometries, leaders: Ints, origins: Floats, frames: Floats) -> None:
        rings, self._owners = shapely.get_rings(shapely.orient_polygons(parts), return_index=True)
        points, on_ring = shapely.get_coordinates(
            shapely.remove_repeated_points(rings), return_index=True
        )
        on_part = self._owners[on_ring]
        metres = _turned(frames[on_part], points - origins[on_part])
        ends = np.cumsum(np.bincount(on_ring)).tolist()
        self._rings = [metres[start:end] for start, end in itertools.pairwise([0, *ends])]
        self._sizes_m = np.sqrt(
            shapely.area(shapely.polygons(rings)) * np.abs(np.linalg.det(frames))[self._owners]
        )
        self._first_rings = np.searchsorted(self._owners, np.arange(len(parts) + 1)).tolist()
        self._parts, self._leaders = parts, leaders
        self._origins, self._to_map = origins, np.linalg.inv(frames)

    def squared(self, tolerance_m: float, metre: float) -> tuple[Geometries, list[str]]:
        """Our method. A polygon that comes out invalid is tried again with more caution."""
        members: dict[int, list[int]] = {}
        for part, leader in enumerate(self._leaders.tolist()):
            members.setdefault(leader, []).append(part)
        details = np.minimum(tolerance_m * _DETAIL_SHARE, self._sizes_m / 7).tolist()
        routes: dict[int, Route] = {}
        for parts in members.values():
            rings = [ring for part in parts for ring in self._rings_of(part)]
            place = {ring: index for index, ring in enumerate(rings)}
            shells = [place[self._first_rings[self._owners[ring]]] for ring in rings]
            cut = cut_into_arcs(
                [self._rings[r] for r in rings], [details[r] for r in rings], shells
            )
            routes.update(zip(rings, cut, strict=True))

        def arcs_of(parts: Sequence[int]) -> list[Arc]:
            rings = (ring for part in parts for ring in self._rings_of(part))
            return list(dict.fromkeys(arc for ring in rings for arc, _ in routes[ring]))

        result, waiting = self._parts.copy(), list(members)
        while waiting:
            for leader in waiting:
                settle(arcs_of(members[leader]), tolerance_m)
            parts = sorted(part for leader in waiting for part in members[leader])
            result[parts] = self._polygons(
                parts, [ring_of(routes[r]) for p in parts for r in self._rings_of(p)]
            )
            made = result[parts]
            is_sound = shapely.is_valid(made) & shapely.is_ccw(shapely.get_exterior_ring(made))
            # A spike without width can be valid by rounding alone, and not after the next change.
            is_sound &= shapely.minimum_clearance(made) > _LEAST_CLEARANCE_M * metre
            broken = [part for part in np.array(parts)[~is_sound] if back_off(arcs_of([part]))]
            waiting = np.unique(self._leaders[broken]).tolist()
        return repaired(result), [_status(arcs_of([part])) for part in range(len(result))]

    def by_paper(self, method: str, tolerance_m: float) -> Geometries:
        """Du's or Pan's method, on each ring alone."""
        regularize_ring = importlib.import_module(f"muntin.shapes.{method}").regularize_ring
        rings = [regularize_ring(tuple(map(tuple, ring[:-1])), tolerance_m) for ring in self._rings]
        return repaired(
            self._polygons(range(len(self._parts)), [np.array([*r, r[0]]) for r in rings])
        )

    def _rings_of(self, part: int) -> range:
        return range(self._first_rings[part], self._first_rings[part + 1])

    def _polygons(self, parts: Sequence[int], rings: Sequence[Floats]) -> Geometries:
        rings = [r if len(r) > 3 else r[[0, 1, -1, -1]] for r in rings]  # Collapsed, so invalid.
        of_ring = np.repeat(np.arange(len(parts)), np.diff(self._first_rings)[parts])
        on_ring = np.repeat(np.arange(len(rings)), [len(ring) for ring in rings])
        on_part = np.asarray(parts)[of_ring[on_ring]]
        points = _turned(self._to_map[on_part], np.concatenate(rings)) + self._origins[on_part]
        polygons: Geometries = shapely.polygons(
            shapely.linearrings(points, indices=on_ring), indices=of_ring
        )
        return polygons


def _turned(matrices: Floats, points: Floats) -> Floats:
    return matrices[:, :, 0] * points[:, :1] + matrices[:, :, 1] * points[:, 1:]


def _status(arcs: Sequence[Arc]) -> str:
    if all(arc.walls is None for arc in arcs):
        return "kept"
    kinds = {
        k for arc in arcs for k in ([OBLIQUE] if arc.walls is None else arc.walls[:, KIND].tolist())
    }
    return (
        "simplified" if kinds == {OBLIQUE} else "partly squared" if OBLIQUE in kinds else "squared"
    )
