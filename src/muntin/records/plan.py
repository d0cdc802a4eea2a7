"""Close walls of known width and direction into a ground plan, and put a roof on it."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import shapely

from muntin.arrays import Floats
from muntin.records.elevation import Elevation
from muntin.records.walls import SAME_DIRECTION_DEG, angle_between, orientation_of

_GAP_SHARE = 0.06  # of the perimeter
_LEAST_CORNER_DEG = 45
_EAVE_TOLERANCE = 0.15
_OPENINGS_KEPT = 0.95
_MOST_WALLS = 24


class NotClosedError(Exception):
    """The photos do not tell the building's shape. The message says why."""


def along(azimuth_deg: float) -> Floats:
    """East and north of a step to the right, for someone who looks at the wall from outside."""
    return np.array([-math.cos(math.radians(azimuth_deg)), math.sin(math.radians(azimuth_deg))])


def eave_of(wall: Elevation) -> float:
    """The height of a simplified wall at its ends."""
    return float(min(y for _, y in wall.outline.exterior.coords if y > 0))


def close(walls: Sequence[Elevation], depth_m: float | None) -> list[Elevation]:
    """The walls of a closed building, anticlockwise, all with one eave height.

    Missing walls are added without openings. Small disagreements between photos are spread over
    all walls by stretching, which keeps each wall's ratios.
    """
    if any(wall.azimuth_deg is None for wall in walls):
        raise NotClosedError("a wall has no azimuth")
    if len(walls) > _MOST_WALLS:
        raise NotClosedError(f"there are more than {_MOST_WALLS} walls")
    plain = [_simplified(wall) for wall in walls]
    eave = float(np.average([eave_of(w) for w in plain], weights=[w.width_m for w in plain]))
    if any(abs(eave_of(wall) / eave - 1) > _EAVE_TOLERANCE for wall in plain):
        heights = ", ".join(f"{eave_of(wall):.1f}" for wall in plain)
        raise NotClosedError(f"the walls' heights disagree ({heights} m)")
    level = [wall.stretched(1, eave / eave_of(wall)) for wall in plain]
    ring = sorted([*level, *_missing(level, eave, depth_m)], key=lambda w: -(_azimuth(w) % 360))
    gap, perimeter = _gap(ring), sum(wall.width_m for wall in ring)
    if np.linalg.norm(gap) > _GAP_SHARE * perimeter:
        raise NotClosedError(f"the walls' ends stay {np.linalg.norm(gap):.1f} m apart")
    closed = []
    for wall in ring:
        # Bowditch's rule from surveying: each wall takes its share of the gap.
        step = along(_azimuth(wall)) + gap / perimeter
        stretched = wall.stretched(float(np.linalg.norm(step)), 1)
        closed.append(replace(stretched, azimuth_deg=_azimuth_of(step)))
    return closed


def _simplified(wall: Elevation) -> Elevation:
    plain = wall.simplified()
    shapes = [shape for _, shape in wall.openings]
    before, after = (
        shapely.area(shapely.intersection(shapes, w.outline)).sum() for w in (wall, plain)
    )
    if after < _OPENINGS_KEPT * before:
        raise NotClosedError(f"{wall.name} is far from a rectangle or a gable")
    return plain


def _missing(walls: Sequence[Elevation], eave: float, depth_m: float | None) -> list[Elevation]:
    azimuths = [_azimuth(wall) for wall in walls]
    angles = [angle_between(*pair) for pair in combinations(azimuths, 2)]
    is_one_sided = max(angles, default=0) <= 180 - _LEAST_CORNER_DEG and (
        np.linalg.norm(_gap(walls)) > sum(wall.width_m for wall in walls) / 3
    )
    opposite = [_opposite(wall) for wall in walls] if is_one_sided else []
    if all(min(angle, 180 - angle) <= SAME_DIRECTION_DEG for angle in angles):
        if depth_m is None:
            raise NotClosedError("no photo shows the depth; give muntin export --depth-m")
        side = shapely.box(0, 0, depth_m, eave)
        return [*opposite, _blank(azimuths[0] + 90, side), _blank(azimuths[0] - 90, side)]
    if opposite:
        return opposite
    gap = _gap(walls)
    width, azimuth = float(np.linalg.norm(gap)), _azimuth_of(gap)
    is_new = all(angle_between(azimuth, known) >= _LEAST_CORNER_DEG for known in azimuths)
    is_closed = width <= _GAP_SHARE * sum(wall.width_m for wall in walls)
    if not is_new or (is_closed and len(walls) > 3):
        return []
    across = min(walls, key=lambda wall: angle_between(_azimuth(wall), azimuth + 180))
    twin = _opposite(across)
    return [_blank(azimuth, twin.stretched(width / twin.width_m, 1).outline)] if width > 1 else []


def _blank(azimuth_deg: float, outline: shapely.Polygon) -> Elevation:
    name = f"{orientation_of(azimuth_deg)} wall, not photographed"
    return Elevation(name, azimuth_deg % 360, outline, is_photographed=False)


def _opposite(wall: Elevation) -> Elevation:
    mirrored = shapely.transform(wall.outline, lambda xy: xy * (-1, 1) + (wall.width_m, 0))
    return _blank(_azimuth(wall) + 180, mirrored)


def _azimuth(wall: Elevation) -> float:
    return wall.azimuth_deg or 0


def _azimuth_of(step: Floats) -> float:
    return round(math.degrees(math.atan2(step[1], -step[0])), 9) % 360


def _gap(walls: Sequence[Elevation]) -> Floats:
    """The step that would lead back to the start."""
    return -sum((wall.width_m * along(_azimuth(wall)) for wall in walls), np.zeros(2))


def roof_over(rim: Floats) -> list[Floats]:
    """The faces that span the walls' top edge (anticlockwise, x y z) with the most room below.

    That is one flat face, or triangles that put a ridge between the tips of gables.
    """
    if np.ptp(rim[:, 2]) < 1e-6:
        return [rim]

    @functools.cache
    def best(first: int, last: int) -> tuple[float, tuple[list[int], ...]]:
        if last - first < 2:
            return 0, ()
        choices: list[tuple[float, tuple[list[int], ...]]] = [(-math.inf, ())]
        for middle in range(first + 1, last):
            corners = [first, middle, last]
            (ax, ay), (bx, by) = rim[[middle, last], :2] - rim[first, :2]
            if (area := (ax * by - ay * bx) / 2) > 1e-6:
                before, after = best(first, middle), best(middle, last)
                volume = area * rim[corners, 2].mean() + before[0] + after[0]
                choices.append((volume, (corners, *before[1], *after[1])))
        return max(choices, key=lambda choice: choice[0])

    return [rim[corners] for corners in best(0, len(rim) - 1)[1]]
