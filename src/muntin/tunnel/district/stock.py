"""The buildings of a project, with what is known and what is assumed about each."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from muntin.arrays import Bools, Floats
from muntin.errors import InputError
from muntin.footprints.squaring import repaired
from muntin.io.cells import cell_number
from muntin.io.city import EAVES_COLUMN, CityModel, read_city_model
from muntin.io.crs import Geometries, ground_crs, reproject
from muntin.io.documents import suggestion
from muntin.io.tables import column_key
from muntin.io.vectors import Layer, read_layer
from muntin.tunnel.case import MAX_HEIGHT_M
from muntin.tunnel.district.outlines import MAX_VERTICES, Walls, straight_runs
from muntin.tunnel.district.project import MAX_FOUNDATION_M, BuildingSource, Project, located
from muntin.tunnel.district.site import Site, system_of

PILED = "on piles, where the ground's movement does not tell the building's"
MAX_SIZE_M = 5000.0
_MIN_AREA_M2 = 0.25

_WORDS = {
    "masonry": "masonry brick brickwork stone",
    "frame": "frame framed concrete_frame steel_frame",
    "piled": "piled pile piles",
}
_STRUCTURES = {word: kind for kind, words in _WORDS.items() for word in words.split()}
_STRUCTURES |= dict.fromkeys(("", "unknown", "n_a", "na"), "")
_PILED = dict.fromkeys(("true", "yes", "y", "1", "1_0", *_WORDS["piled"].split()), True)
_PILED |= dict.fromkeys(("false", "no", "n", "0", "0_0", "", "unknown", "n_a", "na"), False)


@dataclass(frozen=True)
class Stock:
    """One row for each building.

    Attributes:
        layer: The buildings as their file has them.
        outlines: Valid, in true metres; ``None`` where there is no usable one.
        eaves_m: Above the ground; NaN where it is not known.
        assumed: For each value's name, the buildings for which it is assumed.
        obstacles: By row, why a building cannot be assessed.
    """

    site: Site
    layer: Layer
    city: CityModel | None
    ids: list[str]
    outlines: Geometries
    eaves_m: Floats
    foundation_m: Floats
    structures: list[str]
    assumed: dict[str, Bools]
    obstacles: dict[int, str]

    @cached_property
    def walls(self) -> Walls:
        """The walls of all buildings."""
        return straight_runs(self.outlines)

    @cached_property
    def is_assessable(self) -> Bools:
        """Whether nothing stands in the way of the beam method."""
        return ~np.isin(np.arange(len(self.ids)), list(self.obstacles))


def load_stock(project: Project, folder: Path) -> Stock:
    """Read the project's buildings. A bad value sets its building aside; the rest go on."""
    source = project.buildings
    path = located(source.file, folder)
    city = read_city_model(path)
    if city:
        layer = city.footprints(system_of(city.crs, source, project, "buildings"))
    else:
        layer = read_layer(path, source.layer)
        layer = replace(layer, crs=system_of(layer.crs, source, project, "buildings"))
    site = Site(layer.crs, ground_crs(layer.geometries, layer.crs))
    table = _Columns(layer, source)
    outlines = _usable(reproject(layer.geometries, site.crs, site.ground), table.obstacles)
    if shapely.is_missing(outlines).all():
        raise InputError(
            f"buildings.file: {path} holds no outline of a building's size in its crs."
        )

    eaves = table.numbers("eaves_height_column", EAVES_COLUMN, 0.5, MAX_HEIGHT_M)
    depths = table.numbers("foundation_depth_column", "foundation_depth_m", 0, MAX_FOUNDATION_M)
    known = _STRUCTURES | {column_key(word): kind for word, kind in source.structures.items()}
    advice = "masonry, frame or piled; say which under [buildings.structures]"
    structures = table.words("structure_column", "structure", known, advice)
    on_piles = table.words("piled_column", "piled", _PILED, "yes or no")
    for row, (structure, is_piled) in enumerate(zip(structures, on_piles, strict=True)):
        if is_piled or structure == "piled":
            table.obstacles[row] = PILED
    return Stock(
        site,
        layer,
        city,
        table.ids(),
        outlines,
        eaves,
        np.nan_to_num(depths, nan=project.assumed.foundation_depth_m),
        [structure or project.assumed.structure for structure in structures],
        {
            "eaves_height": np.isnan(eaves),
            "foundation_depth": np.isnan(depths),
            "structure": np.array([not structure for structure in structures]),
        },
        table.obstacles,
    )


def _usable(outlines: Geometries, obstacles: dict[int, str]) -> Geometries:
    outlines = repaired(outlines)
    left, bottom, right, top = shapely.bounds(outlines).T
    for problem, is_wrong in {
        "it has no outline with an area": ~(shapely.area(outlines) >= _MIN_AREA_M2),
        f"it is over {MAX_SIZE_M:.0f} m across": np.maximum(right - left, top - bottom)
        > MAX_SIZE_M,
        f"it has over {MAX_VERTICES} vertices": shapely.get_num_coordinates(outlines)
        > MAX_VERTICES,
    }.items():
        obstacles.update(dict.fromkeys(np.flatnonzero(is_wrong).tolist(), problem))
        outlines[is_wrong] = None
    return outlines


class _Columns:
    """Reads the columns that a project names, and notes the buildings with a wrong value."""

    def __init__(self, layer: Layer, source: BuildingSource) -> None:
        self._layer, self._source = layer, source
        self.obstacles: dict[int, str] = {}

    def ids(self) -> list[str]:
        self._cells("id_column", "id")
        ids = [name.strip() for name in self._layer.ids(self._source.id_column)]
        name, count = Counter(ids).most_common(1)[0]
        if count > 1:
            raise InputError(
                f"buildings.id_column: {count} buildings have the id '{name}'. "
                "Name a column whose values are unique."
            )
        return ids

    def numbers(self, key: str, usual: str, low: float, high: float) -> Floats:
        column, cells = self._cells(key, usual)
        numbers = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            try:
                number = cell_number(cell, "its row", column)
            except InputError:
                self.obstacles[row] = f"{column} is '{cell}', not a plain number"
                continue
            if number is not None and low <= number <= high:
                numbers[row] = number
            elif number is not None:
                self.obstacles[row] = f"{column} is {number:g}, outside {low:g} to {high:g} m"
        return numbers

    def words(self, key: str, usual: str, meanings: dict[str, Any], wanted: str) -> list[Any]:
        column, cells = self._cells(key, usual)
        words = ["" if cell is None else str(cell) for cell in cells]
        meant = {word: meanings.get(column_key(word)) for word in set(words)}
        for row, word in enumerate(words):
            if meant[word] is None:
                self.obstacles[row] = f"{column} is '{word}', not {wanted}"
        return [meant[word] for word in words]

    def _cells(self, key: str, usual: str) -> tuple[str, list[Any]]:
        named = getattr(self._source, key)
        cells = self._layer.values(named or usual)
        if named and cells is None:
            hint = suggestion(named, self._layer.columns)
            raise InputError(f"buildings.{key}: {self._source.file} has no column '{named}'.{hint}")
        return named or usual, cells or [None] * len(self._layer)
