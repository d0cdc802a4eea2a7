"""The distinct walls of a building, among photos that may show one of them twice."""

import math
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from muntin.records.facade import Facade
from muntin.records.result import Result

COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
SAME_DIRECTION_DEG = 20
_SAME_SIDE_DEG = 45  # The direction of a wall around the corner is only estimated.
_SAME_SIZE = math.log(1.15)
_SAME_RATIO = 0.03
_NAMES_KEPT = 3
_Kept = TypeVar("_Kept")


def orientation_of(azimuth_deg: float | None) -> str:
    """The nearest of the eight points of the compass, or ``unknown``."""
    return "unknown" if azimuth_deg is None else COMPASS[int((azimuth_deg + 22.5) % 360 // 45) % 8]


def angle_between(first_deg: float, second_deg: float) -> float:
    """From 0 to 180."""
    return abs((first_deg - second_deg + 180) % 360 - 180)


def name_of(result: Result, facade: Facade) -> str:
    """The photo's name, with the facade's id unless it is the main one."""
    return f"{result.file} ({facade.id})" if facade in result.facades[1:] else result.file


@dataclass(slots=True)
class Names:
    """A count of files, and the first few of their names."""

    count: int = 0
    first: tuple[str, ...] = ()

    def add(self, name: str) -> None:
        """Count one more."""
        self.count += 1
        self.first = (*self.first, name)[:_NAMES_KEPT]

    def __str__(self) -> str:
        more = self.count - len(self.first)
        return ", ".join(self.first) + (f" and {more} more" if more else "")


@dataclass(frozen=True, slots=True)
class View:
    """What tells whether two facades are the same wall, and which shows it better."""

    name: str
    source: tuple[str, str] | None
    azimuth_deg: float | None
    size_m: tuple[float, float] | None
    aspect_ratio: float
    opening_ratio: float
    is_cut: bool
    is_main: bool
    merit: tuple[bool, bool, bool, bool, float, float]

    @classmethod
    def of(cls, result: Result, facade: Facade) -> "View":
        """Of a facade that can be measured."""
        width, height, is_whole = facade.width_m, facade.height_m, not facade.cut_sides
        seen, is_main = 1 - (facade.hidden_share or 0), facade is result.main
        return cls(
            name_of(result, facade),
            (result.input_sha256, facade.id) if result.input_sha256 else None,
            facade.azimuth_deg,
            (width, height) if width and height else None,
            facade.aspect_ratio or 1,
            facade.opening_ratio or 0,
            not is_whole,
            is_main,
            (
                *(bool(width), is_main, is_whole, result.is_edited),
                seen if is_whole else seen * (facade.area_m2 or 1),
                facade.geometry.area,
            ),
        )

    def faces_like(self, other: "View", within_deg: float = SAME_DIRECTION_DEG) -> bool:
        """Whether both are known to look the same way."""
        if self.azimuth_deg is None or other.azimuth_deg is None:
            return False
        return angle_between(self.azimuth_deg, other.azimuth_deg) <= within_deg

    def shows_same_wall(self, other: "View") -> bool:
        """By direction and size; without a direction, by size and glazing; in one photo, by id."""
        is_directed = None not in (self.azimuth_deg, other.azimuth_deg)
        if self.source and other.source and self.source[0] == other.source[0]:
            # One photo may stand in for two walls that are alike.
            is_turned = self.azimuth_deg != other.azimuth_deg and is_directed
            return self.source == other.source and not is_turned
        if is_directed and not (self.is_main and other.is_main):
            return self.faces_like(other, _SAME_SIDE_DEG)  # Seen in passing, its size says little.
        if self.size_m and other.size_m:
            factors = [a / b for a, b in zip(self.size_m, other.size_m, strict=True)]
        else:
            factors = [self.aspect_ratio / other.aspect_ratio]
        is_same_size = all(abs(math.log(factor)) <= _SAME_SIZE for factor in factors)
        if not is_directed:
            return is_same_size and abs(self.opening_ratio - other.opening_ratio) <= _SAME_RATIO
        return self.faces_like(other) and (is_same_size or self.is_cut or other.is_cut)


@dataclass(slots=True)
class Wall(Generic[_Kept]):
    """The best view of a wall, what the caller keeps of it, and the views that were set aside."""

    view: View
    kept: _Kept
    repeats: Names = field(default_factory=Names)


@dataclass(slots=True)
class Walls(Generic[_Kept]):
    """One building's walls. Further photos of a wall take no memory."""

    distinct: list[Wall[_Kept]] = field(default_factory=list)
    left_out: Names = field(default_factory=Names)

    def add(self, view: View, kept: _Kept) -> None:
        """Take a new wall, or the better of two views of a known one."""
        for wall in self.distinct:
            if wall.view.shows_same_wall(view):
                if view.merit > wall.view.merit:
                    wall.view, wall.kept, view = view, kept, wall.view
                wall.repeats.add(view.name)
                return
        self.distinct.append(Wall(view, kept))


def remarks_on(walls: list[Wall[_Kept]], left_out: Names) -> list[str]:
    """What a person should know before adding these walls up."""
    remarks = [
        f"{wall.repeats} taken to show the same wall as {wall.view.name}, which counts once"
        for wall in walls
        if wall.repeats.count
    ]
    cut, parallel, undirected = Names(), Names(), Names()
    for view in (wall.view for wall in walls):
        if view.is_cut:
            cut.add(view.name)
        if any(view is not other.view and view.faces_like(other.view) for other in walls):
            parallel.add(view.name)
        if view.azimuth_deg is None and len(walls) > 1:
            undirected.add(view.name)
    remarks += [
        remark
        for names, remark in (
            (cut, f"the frame cuts off {cut}, so the area is too small"),
            (parallel, f"{parallel} look the same way but differ in size, so each counts"),
            (undirected, f"no azimuth for {undirected}, so one wall could count twice"),
            (left_out, f"{left_out} left out for lack of a trusted plane or a scale"),
        )
        if names.count
    ]
    return remarks
