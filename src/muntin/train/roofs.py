"""Roofs that a data set labels as wall."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, TypeAdapter

from muntin.arrays import Bools
from muntin.io.documents import checked, read_json
from muntin.raster import paint

_WHOLE = 1000
_Place = Annotated[float, Field(ge=0, le=_WHOLE)]
Rings = Sequence[Annotated[list[tuple[_Place, _Place]], Field(min_length=3)]]
"""Corners, in thousandths of the photo's width and height."""

Roofs = Mapping[str, Rings]
"""By the photo's name."""


def read_roofs(path: Path) -> Roofs:
    """From a JSON file."""
    return checked(TypeAdapter[Roofs](Roofs), read_json(path, unique_keys=True), path)


def roof_pixels(rings: Rings, shape: tuple[int, ...]) -> Bools:
    """What the rings cover, on a grid that spans the photo."""
    covered = np.zeros(shape, np.uint8)
    for ring in rings:
        paint(covered, [np.multiply(ring, shape[::-1]) / _WHOLE], 1)
    return covered.view(np.bool_)
