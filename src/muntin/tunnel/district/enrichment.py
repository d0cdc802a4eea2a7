"""The city model with the results as attributes, and with windows and doors in its walls."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import shapely
from pyproj import CRS

from muntin.arrays import Floats, Ints
from muntin.export.cityjson import STEP_M, Surfaces
from muntin.io.atomic import replacing
from muntin.io.city import Surface
from muntin.io.city.cityjson import vertices_of
from muntin.io.crs import move_points, reproject, to_ground, utm_crs
from muntin.records.facade import Facade
from muntin.tunnel.district.glazing import GlazedWall, glaze
from muntin.tunnel.district.openings import Openings
from muntin.tunnel.district.prisms import prisms
from muntin.tunnel.district.results import RouteResults
from muntin.tunnel.district.stock import Stock

_ATTRIBUTES = ["status", "reason", "category", "strain", "max_settlement_mm", "assumed"]
_BATCH = 2000
_dumped = partial(json.dumps, separators=(",", ":"), default=str)


def write_city_model(
    path: Path, stock: Stock, openings: Openings, routes: Sequence[RouteResults]
) -> None:
    """Write CityJSON.

    A CityJSON input keeps all it had. CityGML keeps its buildings. Of footprints, those within
    a route's reach or with a photo are raised to their eaves, or stay flat without a height.
    """
    writer = _Writer(stock, openings)
    is_wanted = np.any([each.assessment.is_near for each in routes], axis=0) | bool(stock.city)
    is_wanted[list(writer.facades)] = True
    rows = np.flatnonzero(is_wanted)
    others = dict(writer.document.pop("CityObjects", {}))

    def objects() -> Iterator[tuple[str, Any]]:
        for first in range(0, len(rows), _BATCH):
            batch = rows[first : first + _BATCH]
            shapes = zip(batch.tolist(), writer.shapes(batch), _results(routes, batch), strict=True)
            for row, (surfaces, lod), results in shapes:
                name = stock.city.buildings[row].id if stock.city else stock.ids[row]
                yield name, writer.city_object(row, others.pop(name, None), surfaces, lod, results)
        yield from others.items()

    # Object by object: a district's model would take gigabytes as Python values.
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write(f'{_dumped(writer.document)[:-1]},"CityObjects":{{')
        for number, (name, content) in enumerate(objects()):
            file.write(f"{',' if number else ''}{_dumped(name)}:{_dumped(content)}")
        file.write('},"vertices":[')
        for number, (x, y, z, *_) in enumerate(writer.vertices):
            file.write(f"{',' if number else ''}[{x},{y},{z}]")
        file.write("]}\n")


def _results(routes: Sequence[RouteResults], rows: Ints) -> list[dict[str, Any]]:
    columns = {
        f"tunnel {each.assessment.route.name} {name}": each.table[name].take(rows)
        for each in routes
        for name in _ATTRIBUTES
    }
    return list(pa.table(columns).to_pylist())


class _Writer:
    """Numbers the vertices, in a system whose unit is the same across and up."""

    def __init__(self, stock: Stock, openings: Openings) -> None:
        self.stock, self.crs = stock, _model_crs(stock)
        corner = shapely.total_bounds(stock.outlines)[None, :2]
        self.origin = np.append(move_points(corner, stock.site.ground, self.crs).round(), 0)
        self.facades: dict[int, list[tuple[int, Facade]]] = defaultdict(list)
        for wall, facade in openings.facades.items():
            self.facades[int(stock.walls.owner[wall])].append((wall, facade))

        source = stock.city.document if stock.city else None
        self.document = {"type": "CityJSON", "version": "2.0", **(source or {})}
        self.document.pop("vertices", None)
        self.document["transform"] = {"scale": [STEP_M] * 3, "translate": self.origin.tolist()}
        metadata = self.document.get("metadata", {})
        code = self.crs.to_epsg() if self.crs else None
        if code and (self.crs != stock.site.crs or "referenceSystem" not in metadata):
            address = f"https://www.opengis.net/def/crs/EPSG/0/{code}"
            name = f"urn:ogc:def:crs:EPSG::{code}" if self._is_first_version else address
            metadata = {key: each for key, each in metadata.items() if key != "geographicalExtent"}
            self.document["metadata"] = metadata | {"referenceSystem": name}

        self.vertices: dict[tuple[int, ...], int] = {}
        if source:
            steps = np.rint(self._placed(vertices_of(source)) / STEP_M).astype(int)
            for number, vertex in enumerate(map(tuple, steps.tolist())):
                # A vertex that the source repeats keeps its number too.
                self.vertices[(*vertex, number) if vertex in self.vertices else vertex] = number

    @property
    def _is_first_version(self) -> bool:
        return str(self.document["version"]).startswith("1.0")

    def _placed(self, points: Floats) -> Floats:
        plan = move_points(points[:, :2], self.stock.site.crs, self.crs)
        return np.asarray(np.column_stack([plan, points[:, 2]]) - self.origin)

    def shapes(self, rows: Ints) -> Iterator[tuple[list[Surface], str]]:
        """The surfaces of some buildings, and their level of detail."""
        stock = self.stock
        if stock.city:
            for row in rows.tolist():
                building = stock.city.buildings[row]
                is_needed = row in self.facades or stock.city.document is None
                surfaces = building.surfaces if is_needed else []
                placed = [Surface(kind, [*map(self._placed, rings)]) for kind, rings in surfaces]
                yield placed, building.lod
            return
        outlines = reproject(stock.outlines[rows], stock.site.ground, self.crs)
        heights = [self._height_m(row) for row in rows.tolist()]
        for surfaces, height in zip(
            prisms(outlines, heights, self.origin[:2]), heights, strict=True
        ):
            yield surfaces, "1" if height else "0"

    def _height_m(self, row: int) -> float:
        if not np.isnan(self.stock.eaves_m[row]):
            return float(self.stock.eaves_m[row])
        lengths, seen = self.stock.walls.length, self.facades.get(row, ())
        return max(
            (f.height_m or lengths[wall] / (f.aspect_ratio or 1) for wall, f in seen), default=0
        )

    def city_object(
        self,
        row: int,
        given: dict[str, Any] | None,
        surfaces: list[Surface],
        lod: str,
        results: dict[str, Any],
    ) -> dict[str, Any]:
        """A building as it was given, or else from its surfaces, with what is known of it."""
        if given is None:
            attributes = self.stock.city.buildings[row].attributes if self.stock.city else {}
            shapes = [self._geometry(surfaces, [], lod if lod < "4" else "3")] if surfaces else []
            given = {"type": "Building", "attributes": attributes, "geometry": shapes}
        walls, glazed = self.stock.walls, []
        for wall, facade in self.facades.get(row, ()):
            ends = np.array([walls.start[wall], walls.end[wall]])
            start, end = move_points(ends, self.stock.site.ground, self.crs) - self.origin[:2]
            surfaces, cut = glaze(surfaces, start, end, facade)
            glazed += cut
        detailed = [self._geometry(surfaces, glazed, "3")] if glazed else []
        return given | {
            "attributes": {**(given.get("attributes") or {}), **results},
            "geometry": [*given.get("geometry", ()), *detailed],
        }

    def _geometry(self, plain: list[Surface], glazed: list[GlazedWall], lod: str) -> dict[str, Any]:
        built = Surfaces(self.vertices)
        by_kind = defaultdict(list)
        for surface in plain:
            by_kind[surface.kind or _kind_by_slope(surface)].append(surface.rings)
        for kind, polygons in by_kind.items():
            built.add({"type": kind}, polygons)
        for wall in glazed:
            meaning: dict[str, Any] = {"type": "WallSurface"}
            parent = built.add(meaning, [part.rings for part in wall.solid])
            for opening in wall.openings:
                child = built.add({"type": opening.kind, "parent": parent}, [opening.rings])
                meaning.setdefault("children", []).append(child)
        return built.geometry(lod) | ({"lod": int(lod)} if self._is_first_version else {})


def _model_crs(stock: Stock) -> CRS | None:
    """The buildings' own system, unless it is in degrees or stretches what we build in it."""
    crs = stock.site.crs
    if crs is None or (stock.city and crs.is_projected):
        return crs
    usable = stock.layer.geometries[~shapely.is_missing(stock.outlines)][:1]
    metres_per_unit = np.linalg.norm(to_ground(shapely.get_coordinates(usable)[:1], crs), axis=1)
    return crs if np.abs(metres_per_unit - 1).max() < 0.01 else utm_crs(usable, crs)


def _kind_by_slope(surface: Surface) -> str:
    normal = surface.normal
    if abs(normal[2]) <= 0.1 * np.linalg.norm(normal):
        return "WallSurface"
    return "RoofSurface" if normal[2] > 0 else "GroundSurface"
