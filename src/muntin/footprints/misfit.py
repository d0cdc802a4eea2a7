"""How imagery and a register differ where nothing was built or pulled down."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from muntin.arrays import Floats
from muntin.footprints.squaring import repaired
from muntin.io.crs import Geometries

MAX_SHIFT_M = 6.0
_NEIGHBOURS = 25
_OVERHANG_M = (-0.5, 1.2)
_LEAST_SLACK_M, _MOST_SLACK_M = 1.0, 2.0
_SLACK_IN_MISFITS = 2.5
_FEWEST_FOR_SLACK = 10


@dataclass(frozen=True)
class Misfit:
    """Measured on buildings that look alike on both sides.

    Attributes:
        shifts: From each known building to where the imagery has it, along x and y.
        overhang_m: How far roofs reach past the register's walls, typically.
        slack_m: How far an outline may stray besides, judged by how well the others fit.
    """

    shifts: Floats
    overhang_m: float = 0.0
    slack_m: float = _LEAST_SLACK_M

    @property
    def shift_m(self) -> tuple[float, float]:
        """The typical shift."""
        x, y = np.median(self.shifts, axis=0).tolist() if len(self.shifts) else (0.0, 0.0)
        return x, y


def misfit_of(known: Geometries, found: Geometries) -> Misfit:
    """Of valid polygons in ground metres, none empty."""
    centres, found_centres = (shapely.get_coordinates(shapely.centroid(e)) for e in (known, found))
    near = KDTree(centres).sparse_distance_matrix(
        KDTree(found_centres), MAX_SHIFT_M, output_type="ndarray"
    )
    near = near[np.argsort(near["v"], kind="stable")]
    first, second = known[near["i"]], found[near["j"]]
    # Eaves of width w add w times the mean of the two perimeters.
    perimeters = (shapely.length(first) + shapely.length(second)) / 2
    overhangs = (shapely.area(second) - shapely.area(first)) / perimeters
    is_alike = (_OVERHANG_M[0] <= overhangs) & (overhangs <= _OVERHANG_M[1])
    if not is_alike.any():
        return Misfit(np.zeros((len(known), 2)))
    near, overhangs = near[is_alike], overhangs[is_alike]
    steps = found_centres[near["j"]] - centres[near["i"]]
    # In a terrace the neighbour looks alike too; the true step is the one that most pairs share.
    sample = steps[_some(len(steps))]
    votes = KDTree(sample).query_ball_point(sample, _LEAST_SLACK_M, return_length=True)
    order = np.argsort(np.hypot(*(steps - sample[votes.argmax()]).T), kind="stable")
    best = order[np.unique(near["i"][order], return_index=True)[1]]
    # Sheets of one mosaic can be shifted differently, so each building follows its neighbours.
    count = min(_NEIGHBOURS, len(best))
    nearest = KDTree(centres[near["i"][best]]).query(centres, range(1, count + 1))[1]
    shifts = np.column_stack([np.median(axis[nearest], axis=1) for axis in steps[best].T])
    overhang_m = float(np.median(overhangs[best]))
    if len(best) < _FEWEST_FOR_SLACK:
        return Misfit(shifts, overhang_m)
    pairs = near[best[_some(len(best))]]
    expected = grown(moved(known[pairs["i"]], shifts[pairs["i"]]), overhang_m)
    astray_m2 = shapely.area(shapely.symmetric_difference(expected, found[pairs["j"]]))
    usual_m = np.median(astray_m2 / shapely.length(found[pairs["j"]]))
    slack_m = np.clip(_SLACK_IN_MISFITS * usual_m, _LEAST_SLACK_M, _MOST_SLACK_M)
    return Misfit(shifts, overhang_m, float(slack_m))


def moved(shapes: Geometries, shifts: Floats) -> Geometries:
    """Each shape moved by its own step."""
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    return repaired(shapely.set_coordinates(shapes.copy(), points + shifts[owners]))


def grown(shapes: Geometries, metres: float | Floats) -> Geometries:
    """With every wall moved outwards, and corners kept."""
    result: Geometries = shapely.buffer(shapes, metres, join_style="mitre", mitre_limit=2)
    return result


def _some(count: int) -> slice:
    return np.s_[:: count // 2000 + 1]
