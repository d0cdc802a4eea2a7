"""Which wall a photo shows, or a line of a table means."""

import math
from functools import cached_property

import numpy as np
import shapely

from muntin.arrays import Floats, Ints
from muntin.errors import InputError
from muntin.io.crs import WGS84
from muntin.records.facade import Facade
from muntin.records.result import Result
from muntin.tunnel.district.stock import Stock

FACING_DEG = 30.0
SIGHT_M = 100.0
POSITION_ERROR_M = 5.0
_NAMED_DEG = 1.0
_NAMED_WEIGHT = 3


class WallFinder:
    """Finds rows among the stock's walls, or raises an error whose clause says why not."""

    def __init__(self, stock: Stock) -> None:
        self._stock, self._walls = stock, stock.walls

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self._stock.ids)}

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(self._stock.outlines)

    def walls_facing(self, building_id: str | None, azimuth_deg: float | None) -> Ints:
        """A building's walls that look about that way; without a direction, all of them."""
        if (row := self._rows.get((building_id or "").strip())) is None:
            raise InputError(f"no building has the id '{building_id or ''}'")
        rows = self._walls.of(row)
        if azimuth_deg is None:
            return rows
        if not (is_facing := self._turns_deg(rows, azimuth_deg) <= FACING_DEG).any():
            raise InputError(f"no wall of '{building_id}' looks towards {azimuth_deg:.0f}°")
        return np.asarray(rows[is_facing])

    def wall_of(self, result: Result, facade: Facade) -> int:
        """By building and azimuth, or else along the photo's line of sight."""
        if facade.building_id is not None and facade.azimuth_deg is not None:
            rows = self.walls_facing(facade.building_id, facade.azimuth_deg)
            lengths = self._walls.length[rows]
            if facade.width_m:
                return int(rows[np.abs(np.log(lengths / facade.width_m)).argmin()])
            # An azimuth from the list of wanted photos means that very wall.
            is_named = self._turns_deg(rows, facade.azimuth_deg) <= _NAMED_DEG
            return int(rows[np.where(is_named, _NAMED_WEIGHT * lengths, lengths).argmax()])
        if result.latitude_longitude is None or result.bearing_deg is None:
            raise InputError("it needs a building id and azimuth, or a position and bearing")
        wall = self._first_in_sight(self._eye(result.latitude_longitude), result.bearing_deg)
        seen = self._stock.ids[self._walls.owner[wall]]
        if facade.building_id not in (None, seen):
            raise InputError(f"it is of '{facade.building_id}', but looks at '{seen}'")
        return wall

    def _turns_deg(self, rows: Ints, azimuth_deg: float) -> Floats:
        return np.asarray(np.abs((self._walls.azimuth_deg[rows] - azimuth_deg + 180) % 360 - 180))

    def _eye(self, latitude_longitude: tuple[float, float]) -> Floats:
        site = self._stock.site
        if site.crs is None:
            raise InputError("its position has no place on a local grid")
        try:
            return np.asarray(site.points_in(np.array([latitude_longitude[::-1]]), WGS84, "")[0])
        except InputError:
            raise InputError("its position is far from the buildings") from None

    def _first_in_sight(self, eye: Floats, bearing_deg: float) -> int:
        walls = self._walls
        view = np.array([math.sin(math.radians(bearing_deg)), math.cos(math.radians(bearing_deg))])
        # Who stands with the back to a house is often placed just under its roof.
        if len(
            self._tree.query(shapely.multipoints([eye, eye + POSITION_ERROR_M * view]), "within")
        ):
            raise InputError("its position lies inside a building")
        ray = shapely.LineString([eye, eye + SIGHT_M * view])
        rows = np.array([row for owner in self._tree.query(ray) for row in walls.of(owner)], int)
        rows = rows[(walls.outward[rows] @ view < 0) & shapely.intersects(walls.lines(rows), ray)]
        if not len(rows):
            raise InputError(f"no wall lies within {SIGHT_M:g} m along its bearing")
        distances = np.vecdot(walls.start[rows] - eye, walls.outward[rows])
        return int(rows[(distances / (walls.outward[rows] @ view)).argmin()])
