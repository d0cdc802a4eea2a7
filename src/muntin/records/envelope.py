"""A building in three dimensions, from photos of its walls: x east, y north, z up, in metres."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
import shapely

from muntin.arrays import Floats
from muntin.errors import InputError
from muntin.records.elevation import Elevation, elevation_of
from muntin.records.facade import Facade
from muntin.records.openings import rings_of
from muntin.records.plan import NotClosedError, along, close, eave_of, roof_over
from muntin.records.result import Result
from muntin.records.walls import View, Walls, name_of, remarks_on

_SOUTH = 180.0
_LOOSE_SPACING_M = 5
_LEAST_STOREY_M = 2
_WALL_SIDES_M = (0.05, 10_000)


@dataclass(frozen=True)
class PlacedWall:
    """An elevation with the place of its lower left corner."""

    elevation: Elevation
    origin: Floats

    @property
    def azimuth_deg(self) -> float:
        """South, where it is unknown."""
        return _SOUTH if self.elevation.azimuth_deg is None else self.elevation.azimuth_deg % 360

    def place(self, points: Floats) -> Floats:
        """From the elevation to space."""
        ground = self.origin + points[:, :1] * along(self.azimuth_deg)
        return np.column_stack([ground, points[:, 1]])

    def rings(self, polygon: shapely.Polygon) -> list[Floats]:
        """A polygon's rings in space; the outer one runs anticlockwise, seen from outside."""
        return [self.place(ring) for ring in rings_of(polygon)]


@dataclass(frozen=True)
class Envelope:
    """A closed building, or loose walls where the photos do not tell its shape.

    Attributes:
        roof: Faces that look up. None if the walls are loose.
        levels_m: The height of each storey's floor, from 0.
        notes: What was assumed, and what is missing.
    """

    name: str
    walls: tuple[PlacedWall, ...]
    notes: tuple[str, ...]
    roof: tuple[Floats, ...] = ()
    levels_m: tuple[float, ...] = ()

    def plan_at(self, height_m: float) -> Floats:
        """A closed building's corners at a height, anticlockwise."""
        return np.array([(*wall.origin, height_m) for wall in self.walls])


def envelope_of(
    results: Iterable[Result], building_id: str | None = None, *, depth_m: float | None = None
) -> Envelope:
    """Put the facades of ``building_id`` together; without an id, all facades.

    ``depth_m`` closes a building of which only the front, or front and back, are known.

    Raises:
        InputError: No facade has a scale and a trusted plane.
    """
    walls: Walls[Facade] = Walls()
    name = building_id
    for result in results:
        name = name or result.main.building_id or result.file
        for facade in result.facades or [result.main]:
            if building_id not in (None, facade.building_id):
                continue
            if facade.width_m and facade.height_m:
                _require_wall_size(facade.width_m, facade.height_m, name_of(result, facade))
                walls.add(View.of(result, facade), facade)
            else:
                walls.left_out.add(name_of(result, facade))
    if not walls.distinct:
        raise InputError(
            "it needs metres, and no facade has both a trusted plane and a scale. "
            "Run muntin facade with --width-m or another known length"
        )
    notes = remarks_on(walls.distinct, walls.left_out)
    elevations = [elevation_of(wall.kept, wall.view.name) for wall in walls.distinct]
    if any(wall.azimuth_deg is None for wall in elevations):
        notes.append("a wall without an azimuth is set to look south")
        if len(elevations) == 1:
            elevations = [replace(elevations[0], azimuth_deg=_SOUTH)]
    try:
        return _closed(name or "", elevations, depth_m, notes)
    except NotClosedError as reason:
        notes.append(f"the walls stand loose, in no room: {reason}")
    reach = [2 * wall.width_m + _LOOSE_SPACING_M for wall in elevations]
    origins = accumulate(map(max, pairwise(reach)), initial=0.0)
    placed = (PlacedWall(w, np.array([x, 0.0])) for w, x in zip(elevations, origins, strict=True))
    return Envelope(name or "", tuple(placed), tuple(notes))


def _require_wall_size(width_m: float, height_m: float, name: str) -> None:
    if not all(_WALL_SIDES_M[0] <= side <= _WALL_SIDES_M[1] for side in (width_m, height_m)):
        raise InputError(f"{name} is {width_m:.3g} × {height_m:.3g} m, so its scale is wrong")


def _closed(
    name: str, measured: Sequence[Elevation], depth_m: float | None, notes: Sequence[str]
) -> Envelope:
    ring = close(measured, depth_m)
    steps = [wall.width_m * along(wall.azimuth_deg or 0) for wall in ring]
    corners = np.cumsum([np.zeros(2), *steps[:-1]], axis=0)
    walls = tuple(map(PlacedWall, ring, corners - corners.min(axis=0)))
    roof = roof_over(np.concatenate([wall.place(_top_of(wall.elevation)) for wall in walls]))
    if not roof or not shapely.Polygon(corners).is_valid:
        raise NotClosedError("they enclose no room")
    levels = [0.0]
    for level in max((wall.levels_m for wall in ring), key=len):
        if levels[-1] + _LEAST_STOREY_M <= level <= eave_of(ring[0]) - _LEAST_STOREY_M:
            levels.append(round(level, 3))
    return Envelope(
        name, walls, (*notes, *_assumptions(measured, ring)), tuple(roof), tuple(levels)
    )


def _top_of(wall: Elevation) -> Floats:
    """A simplified wall's top left corner, and the tip of its gable if it has one."""
    return np.array(sorted({(x, y) for x, y in wall.outline.exterior.coords if y > 0})[:-1])


def _assumptions(measured: Sequence[Elevation], ring: Sequence[Elevation]) -> list[str]:
    notes = ["the roof and a convex plan are assumed"]
    if added := [wall.name.split()[0] for wall in ring if not wall.is_photographed]:
        notes.append(f"walls without a photo were added with no openings: {', '.join(added)}")
    area_of = {wall.name: wall.outline.area for wall in measured}
    change = max(abs(w.outline.area / area_of[w.name] - 1) for w in ring if w.is_photographed)
    if change >= 0.01:
        notes.append(f"wall areas were changed by up to {change:.0%} so that the walls meet")
    return notes
