"""Square many polygons in any system, leaving them valid and without overlaps."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from pyproj import CRS

from muntin.arrays import Bools, Ints
from muntin.errors import UsageError
from muntin.footprints.groups import clusters, near_pairs
from muntin.footprints.squaring.outlines import Outlines
from muntin.footprints.squaring.repair import repaired
from muntin.io.crs import Geometries, to_ground

METHODS = ("auto", "du", "pan", "none")
TOLERANCE_M = 1.5
_GAP_SHARE = 1 / 2
_SNAP_M = 0.005
_SLIVER_M2 = 1e-3
_INTERIORS_MEET = "T********"


@dataclass(frozen=True)
class Squared:
    """A geometry and a status for each one given.

    The status is ``squared``, ``partly squared`` (oblique or curved walls were kept),
    ``simplified`` (all were), ``kept`` (no fit stayed within the tolerance), ``covered`` (by other
    polygons, so nothing is left) or ``no polygon``.
    """

    geometries: Geometries
    statuses: list[str]


def square(
    geometries: Sequence[shapely.Geometry | None] | Geometries,
    crs: CRS | None = None,
    *,
    tolerance_m: float = TOLERANCE_M,
    method: str = "auto",
    unit_m: float = 1.0,
    within: shapely.Polygon | None = None,
) -> Squared:
    """Square building outlines. Broken ones are repaired, and an overlap goes to the smaller.

    Args:
        tolerance_m: How far an outline may move, on the ground.
        method: ``du`` and ``pan`` make every angle right, polygon by polygon; ``none`` repairs.
        unit_m: Metres in a unit of the coordinates, where there is no ``crs``.
        within: A frame that no corner may leave, such as a picture's.
    """
    check_settings(tolerance_m, method)
    result = np.empty(len(geometries), object)
    result[:] = geometries
    statuses = np.full(len(result), "no polygon", object)
    rows = np.flatnonzero(shapely.get_dimensions(result) == 2)
    shapes = repaired(result[rows])
    rows, shapes = rows[~shapely.is_empty(shapes)], shapes[~shapely.is_empty(shapes)]
    if not len(rows):
        return Squared(result, statuses.tolist())
    origins = shapely.bounds(shapes)[:, :2]
    frames = to_ground(origins, crs) * (1 if crs else unit_m)
    metre = 1 / np.abs(frames).max()
    blocks = clusters(shapes, _SNAP_M * metre)
    touching = np.bincount(blocks)[blocks] > 1
    gap_m = 0 if method == "none" else tolerance_m * _GAP_SHARE
    shapes[touching] = _shared_out(shapes[touching], metre, gap_m)
    parts, owners = shapely.get_parts(shapes, return_index=True)
    parts, owners = parts[~shapely.is_empty(parts)], owners[~shapely.is_empty(parts)]
    leaders = np.unique(blocks, return_index=True)[1][blocks[owners]]
    outlines = Outlines(parts, leaders, origins[leaders], frames[leaders])
    if method == "auto":
        parts, said = outlines.squared(tolerance_m, metre)
    elif method == "none" or not len(parts):
        said = ["kept"] * len(parts)
    else:
        parts, said = outlines.by_paper(method, tolerance_m), ["squared"] * len(parts)
    shapely.prepare(within)
    is_cut = ~shapely.covers(within, parts) if within else np.zeros(len(parts), bool)
    parts[is_cut] = repaired(shapely.intersection(parts[is_cut], within))
    crowded = _in_overlapping_blocks(parts, leaders) | np.isin(leaders, leaders[is_cut])
    parts[crowded] = _shared_out(parts[crowded], metre)
    result[rows], statuses[rows] = None, "covered"
    for owner, own in itertools.groupby(
        np.flatnonzero(~shapely.is_empty(parts)), owners.__getitem__
    ):
        first, *more = own
        row, kinds = rows[owner], {said[part] for part in (first, *more)}
        result[row] = shapely.union_all(parts[[first, *more]]) if more else parts[first]
        statuses[row] = kinds.pop() if len(kinds) == 1 else "partly squared"
    return Squared(result, statuses.tolist())


def check_settings(tolerance_m: float, method: str) -> None:
    """Refuse what ``square`` would refuse, before any long work."""
    if method not in METHODS:
        raise UsageError(f"There is no method '{method}'. Choose from: {', '.join(METHODS)}.")
    if not 0.01 <= tolerance_m <= 100:
        raise UsageError("The tolerance must be from 0.01 to 100 metres.")


def _in_overlapping_blocks(parts: Geometries, leaders: Ints) -> Bools:
    first, second = near_pairs(parts, 0)
    overlap = shapely.relate_pattern(parts[first], parts[second], _INTERIORS_MEET)
    return np.isin(leaders, leaders[np.concatenate([first[overlap], second[overlap]])])


def _shared_out(shapes: Geometries, metre: float, gap_m: float = 0) -> Geometries:
    """Without overlaps or narrow enclosed gaps, and with the same corners along shared walls."""
    if not len(shapes):
        return shapes
    cleaned: Geometries = shapely.coverage_clean(
        shapes,
        gap_width=gap_m * metre,
        snapping_distance=_SNAP_M * metre,
        merge_strategy="min_area",
    )
    for row in np.flatnonzero(shapely.get_num_geometries(cleaned) > 1):
        parts = shapely.get_parts(cleaned[row])
        cleaned[row] = shapely.union_all(parts[shapely.area(parts) > _SLIVER_M2 * metre**2])
    return cleaned
