"""Ratios by building and orientation, weighted by true area: the rows of ``buildings.csv``."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from muntin.records.result import Result
from muntin.records.walls import (
    COMPASS,
    Names,
    View,
    Wall,
    Walls,
    name_of,
    orientation_of,
    remarks_on,
)

_RATIOS = ("window_to_wall_ratio", "ratio_lower", "ratio_upper", "opening_ratio")
BUILDING_COLUMNS = (
    *("building_id", "orientation", "walls", "photos"),
    *("area_m2", "window_area_m2", "door_area_m2", *_RATIOS, "note"),
)
BuildingRow = dict[str, str | float | None]


@dataclass(frozen=True, slots=True)
class _Measures:
    area_m2: float | None
    ratios: tuple[float, ...]


class BuildingRatios:
    """Collects results one by one, and keeps a few numbers for each distinct wall."""

    def __init__(self) -> None:
        self._buildings: dict[str, Walls[_Measures]] = defaultdict(Walls)

    def __len__(self) -> int:
        return len(self._buildings)

    def add(self, result: Result) -> None:
        """Count the facades that have a ``building_id``."""
        for facade in result.facades or [result.main]:
            if facade.building_id is None:
                continue
            walls = self._buildings[facade.building_id]
            # A side wall that a photo caught in passing must not void the building's ratio.
            if facade.ratio_bounds is None or not (facade.area_m2 or facade is result.main):
                walls.left_out.add(name_of(result, facade))
                continue
            ratios = facade.window_to_wall_ratio or 0, *facade.ratio_bounds
            measures = _Measures(facade.area_m2, (*ratios, facade.opening_ratio or 0))
            walls.add(View.of(result, facade), measures)

    def rows(self) -> Iterator[BuildingRow]:
        """For each building a row for ``all`` its walls, then one for each orientation."""
        for building_id, walls in sorted(self._buildings.items()):
            yield _row(building_id, "all", walls.distinct, walls.left_out)
            for point in (*COMPASS, "unknown"):
                facing = [w for w in walls.distinct if orientation_of(w.view.azimuth_deg) == point]
                if facing:
                    yield _row(building_id, point, facing, Names())


def _row(
    building_id: str, orientation: str, walls: list[Wall[_Measures]], left_out: Names
) -> BuildingRow:
    row: BuildingRow = dict.fromkeys(BUILDING_COLUMNS)
    notes = remarks_on(walls, left_out)
    unscaled = Names()
    for wall in walls:
        if wall.kept.area_m2 is None:
            unscaled.add(wall.view.name)
    if unscaled.count:
        lost = "areas" if len(walls) == 1 else "areas and no weighted ratios"
        notes.insert(0, f"no scale for {unscaled}, so no {lost}")
        if len(walls) == 1:
            row |= zip(_RATIOS, walls[0].kept.ratios, strict=True)
    elif walls:
        area = sum(wall.kept.area_m2 or 0 for wall in walls)
        parts = [
            sum((wall.kept.area_m2 or 0) * wall.kept.ratios[index] for wall in walls)
            for index in range(len(_RATIOS))
        ]
        row |= {name: part / area for name, part in zip(_RATIOS, parts, strict=True)}
        row |= {"area_m2": area, "window_area_m2": parts[0], "door_area_m2": parts[-1] - parts[0]}
    row |= {name: round(value, 4) for name, value in row.items() if isinstance(value, float)}
    return row | {
        "building_id": building_id,
        "orientation": orientation,
        "walls": len(walls),
        "photos": sum(1 + wall.repeats.count for wall in walls),
        "note": "; ".join(notes) or None,
    }
