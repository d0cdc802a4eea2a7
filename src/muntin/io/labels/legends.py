"""What the values and colours in published data sets' masks stand for."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from muntin.classes import UNLABELLED
from muntin.io.schemes import Value


@dataclass(frozen=True)
class Legend:
    """Labels by a mask's value or colour.

    Attributes:
        mark: A pattern that the paths of the set's masks match.
        meanings: Labels that this set uses in its own way.
        wall_colour: Given where no other published set has these colours, so they tell the format.
    """

    title: str
    names: Mapping[Value, str]
    mark: str = ""
    meanings: Mapping[str, int] = field(default_factory=dict)
    wall_colour: Value | None = None

    @property
    def by_value(self) -> dict[Value, str]:
        """``names`` without the colours."""
        return {value: name for value, name in self.names.items() if isinstance(value, int)}

    @property
    def colours(self) -> dict[Value, str]:
        """Only the colours of ``names``."""
        return {value: name for value, name in self.names.items() if isinstance(value, tuple)}


def _indexed(first: int, colours: dict[str, tuple[int, int, int]]) -> dict[Value, str]:
    by_index: dict[Value, str] = dict(enumerate(colours, first))
    return by_index | {colour: name for name, colour in colours.items()}


_CMP = {
    "background": (0, 0, 170),
    "facade": (0, 0, 255),
    "window": (0, 85, 255),
    "door": (0, 170, 255),
    "cornice": (0, 255, 255),
    "sill": (85, 255, 170),
    "balcony": (170, 255, 85),
    "blind": (255, 255, 0),
    "deco": (255, 170, 0),
    "molding": (255, 85, 0),
    "pillar": (255, 0, 0),
    "shop": (170, 0, 0),
}
_ETRIMS = {
    "void": (0, 0, 0),
    "building": (128, 0, 0),
    "car": (128, 0, 128),
    "door": (128, 128, 0),
    "pavement": (128, 128, 128),
    "road": (128, 64, 0),
    "sky": (0, 128, 128),
    "vegetation": (0, 128, 0),
    "window": (0, 0, 128),
}
_GRAZ: dict[Value, str] = {
    (0, 0, 0): "void",
    (255, 255, 0): "wall",
    (255, 0, 0): "window",
    (255, 128, 0): "door",
    (128, 255, 255): "sky",
}
_ECP = _GRAZ | {
    (0, 0, 0): "outlier",
    (128, 0, 255): "balcony",
    (0, 255, 0): "shop",
    (0, 0, 255): "roof",
    (128, 128, 128): "chimney",
}

LEGENDS = {
    # CMP's background is whatever was not labelled, neighbours full of windows included.
    "cmp": Legend(
        "CMP", _indexed(1, _CMP), r"/cmp_[bx]\d+\.", {"background": UNLABELLED}, _CMP["facade"]
    ),
    "etrims": Legend("eTRIMS", _indexed(0, _ETRIMS), "/08_etrims-ds/"),
    "graz50": Legend("Graz50", _GRAZ, "/labels_used/"),
    # ECP's shop is often the whole ground floor.
    "ecp": Legend("ECP", _ECP, "/monge_", {"shop": UNLABELLED}, (255, 255, 0)),
}
