"""Metres from one known length."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from muntin.errors import InputError, UsageError
from muntin.homography import inverse, project
from muntin.records.facade import Facade, Side
from muntin.records.structure import structure_of

_LENGTHS_M = (0.05, 1000)
_MOST_DISAGREEMENT = 0.15
_STOREYS_M = (2.2, 6.5)
_ODD_SCALE = "the given length makes a storey"


@dataclass(frozen=True, kw_only=True)
class Known:
    """What a user knows about a photo's main facade.

    Attributes:
        distance: ``(x1, y1, x2, y2, metres)``: two points on the facade, in the upright photo's
            pixels, and how far apart they are.
        azimuth_deg: Where the facade looks, clockwise from north.
    """

    width_m: float | None = None
    height_m: float | None = None
    distance: tuple[float, ...] | None = None
    azimuth_deg: float | None = None
    building_id: str | None = None

    def __post_init__(self) -> None:
        if self.distance is not None:
            if len(self.distance) != 5 or not math.isfinite(sum(self.distance)):
                raise UsageError("A distance is five numbers: x1, y1, x2, y2, metres.")
            if math.dist(self.distance[:2], self.distance[2:4]) < 5:
                raise UsageError("The two points of a distance must be at least 5 pixels apart.")
        for length in (self.width_m, self.height_m, *(self.distance or ())[4:]):
            if length is not None and not _LENGTHS_M[0] <= length <= _LENGTHS_M[1]:
                raise UsageError(f"{length} is no length on a facade. Give metres, up to 1000.")
        if self.azimuth_deg is not None and not -360 <= self.azimuth_deg <= 360:
            raise UsageError(f"{self.azimuth_deg} is no azimuth. Give degrees from north.")


def with_known(facade: Facade, known: Known) -> Facade:
    """The facade with its scale, azimuth and building. A length that would mislead is an error."""
    if known.building_id is not None:
        facade = replace(facade, building_id=known.building_id)
    if known.azimuth_deg is not None:
        facade = replace(facade, azimuth_deg=known.azimuth_deg % 360)
    if facade.size is None:
        return facade
    scales = []
    if known.width_m:
        _require_whole(facade, "width", ("left", "right"))
        scales.append(known.width_m / facade.size[0])
    if known.height_m:
        _require_whole(facade, "height", ("top", "bottom"))
        scales.append(known.height_m / facade.size[1])
    if known.distance:
        ends = project(np.array(facade.homography), np.reshape(known.distance[:4], (2, 2)))
        if max(shapely.distance(facade.geometry, shapely.points(ends))) > 0.25 * max(facade.size):
            raise InputError("The two points of the distance must lie on the main facade.")
        scales.append(known.distance[4] / math.dist(*ends))
    if not scales:
        return facade
    if max(scales) / min(scales) > 1 + _MOST_DISAGREEMENT:
        raise InputError(
            f"The given lengths disagree by {max(scales) / min(scales) - 1:.0%}: the facade found "
            f"is {facade.aspect_ratio:.2f} times as wide as high. Mark it with --corners."
        )
    return _scaled(facade, math.prod(scales) ** (1 / len(scales)))


def _scaled(facade: Facade, metres_per_unit: float) -> Facade:
    """With a doubt where the scale looks like a slip, such as feet or another wall's length."""
    doubts = tuple(doubt for doubt in facade.doubts if not doubt.startswith(_ODD_SCALE))
    # The lowest and the highest floor take in plinth and parapet.
    if heights := [floor.bottom - floor.top for floor in structure_of(facade).floors[1:-1]]:
        storey_m = float(np.median(heights)) * metres_per_unit
        if not _STOREYS_M[0] <= storey_m <= _STOREYS_M[1]:
            doubts += (f"{_ODD_SCALE} {storey_m:.1f} m high",)
    return replace(facade, metres_per_unit=metres_per_unit, doubts=doubts)


def around_corner(main: Facade, other: Facade, turn_deg: float | None) -> Facade:
    """``other`` with what follows from the main facade, if the two meet in an upright edge."""
    if main.box is None or other.box is None or main.homography == other.homography:
        return other
    (left, top, right, bottom), (other_left, _, other_right, _) = main.box, other.box
    to_other = np.array(other.homography) @ inverse(main.homography)
    for edge, meets in ((left, other_right), (right, other_left)):
        (x, upper), (_, lower) = project(to_other, [(edge, top), (edge, bottom)]).tolist()
        if abs(x - meets) < 0.1 * (other_right - other_left) and lower > upper:
            metres, azimuth = main.metres_per_unit, None
            if main.azimuth_deg is not None and turn_deg is not None:
                azimuth = round(main.azimuth_deg + turn_deg) % 360
            return replace(
                other,
                building_id=main.building_id,
                metres_per_unit=metres and metres * (bottom - top) / (lower - upper),
                azimuth_deg=azimuth,
            )
    return other


def with_later_known(facades: Sequence[Facade], known: Known) -> tuple[Facade, ...]:
    """A photo's facades, once more has become known of the main one."""
    old, main = facades[0], with_known(facades[0], known)

    def turn_to(other: Facade) -> float | None:
        if old.azimuth_deg is None or other.azimuth_deg is None:
            return None
        return other.azimuth_deg - old.azimuth_deg

    return main, *(around_corner(main, other, turn_to(other)) for other in facades[1:])


def _require_whole(facade: Facade, length: str, sides: tuple[Side, Side]) -> None:
    if cut := [side for side in sides if side in facade.cut_sides]:
        raise InputError(
            f"The photo cuts the facade off at the {' and '.join(cut)}, so its {length} gives no "
            "scale. Give two points with --distance, or the facade's --corners."
        )
