"""Where a wall's openings lie, in metres from the footing's lower left corner, y up."""

import math
from dataclasses import dataclass
from typing import Self

import shapely
from shapely.affinity import affine_transform

from muntin.errors import InputError
from muntin.records.facade import Facade
from muntin.records.geometry import polygons_of

FOOTING_M = 0.5
CLEARANCE_M = 0.3
MAX_LENGTH_M = 1000.0
_SHORTEST_M = 0.5
_STOREY_M = 3.2
_BAY_M = 3.0


@dataclass(frozen=True)
class Layout:
    """A rectangular wall. Its height includes the footing."""

    length_m: float
    height_m: float
    openings: tuple[shapely.Polygon, ...] = ()

    def __post_init__(self) -> None:
        if self.height_m <= 2 * FOOTING_M:
            raise InputError(f"wall.H must be above {2 * FOOTING_M:g} m for finite elements.")
        if not _SHORTEST_M <= self.length_m <= MAX_LENGTH_M:
            raise InputError(
                f"Finite elements take walls from {_SHORTEST_M:g} to {MAX_LENGTH_M:g} m long."
            )

    @property
    def opening_ratio(self) -> float:
        """The openings' share of the wall above the footing."""
        area = sum(opening.area for opening in self.openings)
        return float(area / (self.length_m * (self.height_m - FOOTING_M)))

    @classmethod
    def grid(
        cls,
        length_m: float,
        height_m: float,
        opening_ratio: float,
        *,
        floors: int | None = None,
        bays: int | None = None,
    ) -> Self:
        """Equal windows in a regular grid, for a wall of which only the ratio is known."""
        solid = cls(length_m, height_m)
        if not opening_ratio:
            return solid
        floors = floors or max(1, round((height_m - FOOTING_M) / _STOREY_M))
        bays = bays or max(1, round(length_m / _BAY_M))
        bay, storey = length_m / bays, (height_m - FOOTING_M) / floors
        width, height = bay * math.sqrt(opening_ratio), storey * math.sqrt(opening_ratio)
        if min(bay - width, storey - height) < CLEARANCE_M:
            raise InputError(
                f"An opening_ratio of {opening_ratio:g} leaves less than {CLEARANCE_M:g} m "
                "of masonry between the windows."
            )
        centres = [
            ((column + 0.5) * bay, FOOTING_M + (row + 0.5) * storey)
            for row in range(floors)
            for column in range(bays)
        ]
        boxes = (
            shapely.box(x - width / 2, y - height / 2, x + width / 2, y + height / 2)
            for x, y in centres
        )
        return cls(length_m, height_m, tuple(boxes))

    @classmethod
    def of_facade(
        cls, facade: Facade, length_m: float, height_m: float, *, ground_m: float = 0.0
    ) -> Self:
        """A facade's windows and doors, stretched over the wall above ``ground_m``."""
        stretched = fit_to_wall(facade, length_m, max(ground_m, FOOTING_M), height_m)
        openings = shapely.union_all([shape for _, shape in stretched])
        return cls(length_m, height_m, tuple(polygons_of(openings)))


def fit_to_wall(
    facade: Facade, length_m: float, bottom_m: float, top_m: float
) -> list[tuple[str, shapely.Geometry]]:
    """Kind and shape of each opening, with the facade's box stretched over the wall, y up."""
    if not facade.is_measurable or facade.box is None:
        raise InputError("The facade has no outline in a trusted plane.")
    left, top, right, bottom = facade.box
    across, up = length_m / (right - left), (top_m - bottom_m) / (bottom - top)
    matrix = [across, 0, 0, -up, -left * across, bottom_m + bottom * up]
    return [
        (element.kind, affine_transform(element.geometry & facade.geometry, matrix))
        for element in facade.elements
        if element.kind != "balcony"
    ]
