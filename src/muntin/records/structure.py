"""A facade's floors, bays, window axes and repeated types, worked out from its elements."""

import math
from bisect import bisect, bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from statistics import median

import shapely

from muntin.records.alignment import MIDDLE, Line, line_up, strongest
from muntin.records.element import Element
from muntin.records.element_types import ElementType, types_of
from muntin.records.facade import Facade
from muntin.records.geometry import Box, bounds_of
from muntin.records.storeys import storeys_of


@dataclass(frozen=True, slots=True)
class Floor:
    """A band of the facade, in its plane (y down). Number 0 is the lowest that the photo shows."""

    number: int
    top: float
    bottom: float


@dataclass(frozen=True, slots=True)
class Bay:
    """An upright strip around one window axis, or a few coupled ones. Number 0 is on the left."""

    number: int
    left: float
    right: float
    axes: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class FloorMeasures:
    """A floor's gross area and ratios. An opening across two floors gives each its part."""

    area_m2: float | None
    window_to_wall_ratio: float | None
    opening_ratio: float | None


@dataclass(frozen=True)
class Structure:
    """How a facade is laid out. It is empty without openings or a trusted plane.

    Attributes:
        floor_of: By element id. ``None`` between floors (stair windows) or across several.
            Elements that lie outside the outline are in neither mapping.
        bay_of: By element id. ``None`` across several bays (shop fronts, long balconies).
    """

    facade: Facade = field(repr=False)
    floors: tuple[Floor, ...] = ()
    bays: tuple[Bay, ...] = ()
    floor_of: Mapping[str, int | None] = field(default_factory=dict)
    bay_of: Mapping[str, int | None] = field(default_factory=dict)

    @property
    def axes(self) -> tuple[float, ...]:
        """The x of each column of openings, from the left."""
        return tuple(axis for bay in self.bays for axis in bay.axes)

    @cached_property
    def types(self) -> tuple[ElementType, ...]:
        """The repeated windows, doors and balconies, with their counts."""
        return () if self.facade.plane == "untrusted" else types_of(self.facade.elements)

    @cached_property
    def type_of(self) -> Mapping[str, str]:
        """The name of each element's type, by element id."""
        return {member: each.name for each in self.types for member in each.element_ids}

    @cached_property
    def floor_measures(self) -> tuple[FloorMeasures, ...]:
        """One for each of ``floors``. Weighted by area, they give the facade's own ratios."""
        facade = self.facade
        if not (self.floors and facade.is_measurable):
            return tuple(FloorMeasures(None, None, None) for _ in self.floors)
        parts = [facade.geometry, facade.covered_by("window"), facade.covered_by("window", "door")]
        left, _, right, _ = facade.geometry.bounds
        measures = []
        for floor in self.floors:
            gross = windows = openings = 0.0
            if floor.bottom > floor.top:
                band = shapely.clip_by_rect(parts, left, floor.top, right, floor.bottom)
                gross, windows, openings = shapely.area(band).tolist()
            area_m2 = gross * facade.metres_per_unit**2 if facade.metres_per_unit else None
            ratios = (windows / gross, openings / gross) if gross else (None, None)
            measures.append(FloorMeasures(area_m2, *ratios))
        return tuple(measures)


def structure_of(facade: Facade) -> Structure:
    """Find a facade's floors and bays. Types and ratios by floor are worked out when asked for."""
    boxes = [element.box for element in facade.elements]
    if not boxes or facade.plane == "untrusted":
        return Structure(facade)
    left, top, right, bottom = facade.box or bounds_of(
        tuple(corner for box in boxes for corner in (box[:2], box[2:]))
    )
    placed = [
        (element, (x0, y0, x1, y1))
        for element, (x0, y0, x1, y1) in zip(facade.elements, boxes, strict=True)
        if x0 < x1 and y0 < y1 and left < (x0 + x1) / 2 < right and top < (y0 + y1) / 2 < bottom
    ]
    openings = [box for element, box in placed if element.kind != "balcony"]
    if not openings:
        return Structure(facade)
    columns = line_up(openings, 0)
    storeys = storeys_of(openings, columns, bottom)
    row_of = {box: storeys.row_of(box) for box in openings}
    members: list[list[Box]] = [[] for _ in storeys.rows]
    for box, row in row_of.items():
        if row is not None:
            members[row].append(box)
    levels = storeys.levels(members, top, bottom)

    def floor_at(y: float) -> int:
        return len(levels) - 1 - bisect(levels, y, 1, len(levels) - 1)

    def floor_of(element: Element, box: Box) -> int | None:
        if element.kind == "balcony":
            return floor_at((2 * box[1] + box[3]) / 3)  # by the railing, above the slab
        row = row_of[box]
        return None if row is None else floor_at(storeys.rows[row].middle)

    axes = _axes(columns, set(members[-1]) if len(members) > 1 else set())
    bays = _bays(axes, left, right)
    middles = [axis.middle for axis in axes]
    bay_by_axis = [bay.number for bay in bays for _ in bay.axes]
    return Structure(
        facade,
        tuple(Floor(n, upper, lower) for n, (lower, upper) in enumerate(pairwise(levels[::-1]))),
        bays,
        {element.id: floor_of(element, box) for element, box in placed},
        {element.id: _bay_of(box, middles, bay_by_axis) for element, box in placed},
    )


def _axes(columns: Sequence[Line], at_street_level: set[Box]) -> list[Line]:
    """The columns above the street set the axes; doors and shops add one only in open wall."""

    def weight(column: Line) -> float:
        # Many openings make an axis, whatever their size; height only breaks ties.
        return len(column.boxes) * math.pow(sum(box[3] - box[1] for box in column.boxes), 0.25)

    def may_follow(left: Line, right: Line) -> bool:
        return left.share(right.start, right.end) < 0.25

    upper = [column for column in columns if not at_street_level.issuperset(column.boxes)]
    axes = strongest(upper, weight, may_follow)
    spacing = median([b.middle - a.middle for a, b in pairwise(axes)] or [0])
    # Where upper windows are missing, the spacing that is left says too little.
    spacing = min(spacing, 2.5 * median([axis.length for axis in axes] or [0]))

    def stands_alone(column: Line) -> bool:
        index = bisect(axes, column.middle, key=MIDDLE)
        return all(
            may_follow(axis, column) and abs(axis.middle - column.middle) >= 0.7 * spacing
            for axis in axes[max(index - 1, 0) : index + 1]
        )

    lone = [c for c in columns if at_street_level.issuperset(c.boxes) and stands_alone(c)]
    return sorted(axes + strongest(lone, weight, may_follow), key=MIDDLE)


def _bays(axes: Sequence[Line], left: float, right: float) -> tuple[Bay, ...]:
    """Axes share a bay if only a mullion parts them, on a facade that has real piers too."""
    if not axes:
        return ()
    widest_pier = max([b.start - a.end for a, b in pairwise(axes)] or [0])
    edges, groups = [left], [[axes[0].middle]]
    for a, b in pairwise(axes):
        if b.start - a.end < min(0.6 * min(a.length, b.length), 0.4 * widest_pier):
            groups[-1].append(b.middle)
        else:
            edges.append(min(max((a.end + b.start) / 2, edges[-1]), right))
            groups.append([b.middle])
    strips = zip(pairwise([*edges, right]), groups, strict=True)
    return tuple(Bay(n, *strip, tuple(group)) for n, (strip, group) in enumerate(strips))


def _bay_of(box: Box, axes: Sequence[float], bay_by_axis: Sequence[int]) -> int | None:
    """The nearest axis's bay, unless the box covers axes of several among the four around it."""
    if not axes:
        return None
    left, _, right, _ = box
    middle = (left + right) / 2
    index = bisect(axes, middle)
    near = max(index - 2, 0), min(index + 2, len(axes))
    first, end = bisect_left(axes, left, *near), bisect(axes, right, *near)
    if first < end and bay_by_axis[first] != bay_by_axis[end - 1]:
        return None
    is_left = index == len(axes) or (index > 0 and middle - axes[index - 1] <= axes[index] - middle)
    return bay_by_axis[index - is_left]
