"""Elements that repeat: the types of a window and door schedule."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from statistics import median

from muntin.classes import Kind
from muntin.records.element import Element, Shape

_TOLERANCE = math.log(1.1)
_NEIGHBOURS = tuple(product((-1, 0, 1), repeat=2))


@dataclass(frozen=True, slots=True)
class ElementType:
    """Elements of one kind and shape, each within about 10% of one width and height.

    Attributes:
        name: ``W1`` is the commonest window, ``D1`` the commonest door, ``B1`` likewise a balcony.
        width: The median, in the plane's units.
        height: Likewise.
    """

    name: str
    kind: Kind
    shape: Shape
    width: float
    height: float
    element_ids: tuple[str, ...]

    @property
    def count(self) -> int:
        """How many elements are of this type."""
        return len(self.element_ids)


def types_of(elements: Iterable[Element]) -> tuple[ElementType, ...]:
    """Window types, then those of doors and balconies, each with the commonest first."""
    families = defaultdict(list)
    for element in elements:
        left, top, right, bottom = element.box
        family = element.class_id, element.kind, element.shape
        families[family].append((max(right - left, 1e-9), max(bottom - top, 1e-9), element.id))
    groups = [(family, group) for family, sizes in families.items() for group in _alike(sizes)]
    groups.sort(key=lambda each: (each[0][0], -len(each[1]), each[1][0]))
    numbers: Counter[str] = Counter()
    types = []
    for (_, kind, shape), group in groups:
        numbers[kind] += 1
        widths, heights, ids = zip(*group, strict=True)
        name = f"{kind[0].upper()}{numbers[kind]}"
        types.append(ElementType(name, kind, shape, median(widths), median(heights), ids))
    return tuple(types)


def _alike(sizes: list[tuple[float, float, str]]) -> list[list[tuple[float, float, str]]]:
    """Gather sizes around the places where they lie densest, so that no chain of them forms."""
    sizes = sorted(sizes)
    places = [(math.log(w) / _TOLERANCE, math.log(h) / _TOLERANCE) for w, h, _ in sizes]
    cells = defaultdict(list)
    for index, (x, y) in enumerate(places):
        cells[round(x), round(y)].append(index)
    is_taken = [False] * len(sizes)
    groups = []
    for column, row in sorted(cells, key=lambda cell: -len(cells[cell])):
        near = [i for x, y in _NEIGHBOURS for i in cells.get((column + x, row + y), ())]
        while members := [i for i in cells[column, row] if not is_taken[i]]:
            for _ in range(2):
                x, y = (median([places[i][axis] for i in members]) for axis in (0, 1))
                members = [
                    i
                    for i in near
                    if not is_taken[i] and abs(places[i][0] - x) <= 1 and abs(places[i][1] - y) <= 1
                ] or members
            for index in members:
                is_taken[index] = True
            groups.append([sizes[index] for index in sorted(members)])
    return groups
