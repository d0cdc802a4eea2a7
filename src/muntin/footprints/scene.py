"""From a mosaic to its buildings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import shapely

from muntin.arrays import Floats
from muntin.errors import InputError, ModelError, UsageError
from muntin.footprints.answers import Answer, Answers, answer_tile
from muntin.footprints.blending import unsure_share
from muntin.footprints.groups import clusters
from muntin.footprints.instances import UNCALIBRATED, confidences, evidence_width, kinds_of
from muntin.footprints.squaring import TOLERANCE_M, check_settings, repaired, square
from muntin.footprints.stitching import strips
from muntin.footprints.tiling import TILE, Tile, Tiling
from muntin.io.crs import Geometries, ground_areas_m2
from muntin.io.imagery import Mosaic
from muntin.io.vectors import Layer
from muntin.progress import Report, silent
from muntin.records.geometry import polygons_of
from muntin.segment.manifest import Manifest
from muntin.segment.model import Model

MAX_TILES = 5_000_000
_BEYOND_AREA_M = 60  # So that a building on the area's border is found whole.
_UNSURE_SHARE = 0.2


@dataclass(frozen=True)
class Settings:
    """Filters and squaring, in ground metres.

    Attributes:
        min_confidence: ``None`` takes the model's own, which gave its best F1.
        min_courtyard_m2: Smaller holes are closed.
    """

    min_area_m2: float = 2.0
    min_confidence: float | None = None
    min_courtyard_m2: float = 6.0
    tolerance_m: float = TOLERANCE_M
    method: str = "auto"

    def __post_init__(self) -> None:
        check_settings(self.tolerance_m, self.method)
        if not (self.min_area_m2 >= 0 and self.min_courtyard_m2 >= 0):
            raise UsageError("An area to filter by must be 0 or more.")
        if not 0 <= (self.min_confidence or 0) <= 1:
            raise UsageError("A confidence lies between 0 and 1.")


def pixel_m_of(manifest: Manifest) -> float:
    """The ground resolution that a model works at."""
    if not manifest.resolution_m or len(manifest.classes) < 3 or not manifest.flags:
        raise ModelError("The model lacks a resolution, an edge class or a core flag.")
    return manifest.resolution_m


class Scene:
    """A mosaic cut into the tiles that a model has to see. ``area`` is in the mosaic's system."""

    def __init__(
        self, mosaic: Mosaic, model: Model, area: shapely.Geometry | None = None, tile: int = TILE
    ) -> None:
        self.mosaic, self.model = mosaic, model
        self.tiling = Tiling(mosaic.width, mosaic.height, model.manifest.size_multiple, tile)
        self._area = None if area is None else mosaic.on_grid(area)
        regions = mosaic.outlines
        if self._area is not None:
            if not shapely.intersects(regions, self._area).any():
                raise InputError("The area lies outside the imagery. Check its coordinate system.")
            wider = self._area.buffer(_BEYOND_AREA_M / mosaic.pixel_m)
            regions = shapely.get_parts(shapely.intersection(regions, wider))
        if shapely.area(regions).sum() > MAX_TILES * tile**2:
            raise InputError(f"The scene has over {MAX_TILES:,} tiles. Limit it with --area.")
        tiles: set[Tile] = set()
        for region in regions[~shapely.is_empty(regions)]:
            near = list(self.tiling.touching(region.bounds))
            boxes = shapely.box(*np.array([self.tiling.box(each) for each in near]).T)
            shapely.prepare(region)
            tiles.update(near[index] for index in np.flatnonzero(region.intersects(boxes)))
        self.tiles: list[Tile] = sorted(tiles)

    def answer(self, tile: Tile) -> Answer:
        """Run the network on a tile. Threads may call this at once."""
        return answer_tile(self.mosaic, self.model, self.tiling, tile)

    def buildings(
        self, answers: Answers, settings: Settings, threads: int = 1, report: Report = silent
    ) -> Layer:
        """The squared buildings, from every tile's answer."""
        mosaic, manifest = self.mosaic, self.model.manifest
        extent = shapely.box(0, 0, mosaic.width, mosaic.height)
        unit_m = 1.0 if mosaic.crs else mosaic.unit_m
        outlines, sums, shapes = [], [], []
        for polygons, evidence in self._batches(answers, settings, threads, report):
            # The grid is in true metres near its middle; a large scene's rim is off by a trifle.
            squared = square(
                polygons,
                tolerance_m=settings.tolerance_m,
                method=settings.method,
                unit_m=mosaic.pixel_m,
                within=extent,
            )
            placed = repaired(mosaic.on_map(squared.geometries))
            for row in np.flatnonzero(shapely.get_num_geometries(placed) > 1):
                placed[row] = polygons_of(placed[row])[0]  # The rest are slivers.
            outlines.append(placed)
            shapes += squared.statuses
            sums.append(evidence)
        geometries, evidence = np.concatenate(outlines), np.vstack(sums)
        areas_m2 = ground_areas_m2(geometries, mosaic.crs) * unit_m**2
        columns = {
            "area_m2": areas_m2.round(2),
            "confidence": confidences(evidence, manifest).round(3),
            "class": kinds_of(evidence, manifest),
            "shape": shapes,
        }
        layer = Layer(geometries, mosaic.crs, columns).take(areas_m2 >= settings.min_area_m2)
        return replace(layer, columns={"id": np.arange(1, len(layer) + 1), **layer.columns})

    def seen(self, answers: Answers) -> tuple[Geometries, list[str]]:
        """Pieces, on the grid, that together are the imagery within the area; and its failures."""
        pieces, damage = np.empty(len(self.tiles), object), {}
        for row, answer in enumerate(map(answers, self.tiles)):
            if answer:
                pieces[row] = answer.seen
                damage.update(answer.damage)
        if self._area is not None:
            pieces = shapely.intersection(pieces, self._area)
        return pieces[shapely.is_geometry(pieces)], [*self.mosaic.failures, *damage.values()]

    def unsure(self, answers: Answers) -> Layer:
        """The fifth of the tiles where the model is least sure what is roof, the worst first."""
        shares = np.array([unsure_share(a) if (a := answers(tile)) else 0 for tile in self.tiles])
        count = min(math.ceil(len(shares) * _UNSURE_SHARE), int(np.count_nonzero(shares)))
        worst = np.argsort(-shares, kind="stable")[:count]
        boxes = np.array([shapely.box(*self.tiling.share(self.tiles[i])) for i in worst], object)
        columns = {"rank": np.arange(1, count + 1), "unsure": shares[worst].round(4)}
        return Layer(self.mosaic.on_map(boxes), self.mosaic.crs, columns)

    def _batches(
        self, answers: Answers, settings: Settings, threads: int, report: Report
    ) -> Iterator[tuple[Geometries, Floats]]:
        """Buildings that pass the filters, each in one batch with all that squaring could reach."""
        manifest, pixel_m = self.model.manifest, self.mosaic.pixel_m
        least = settings.min_confidence
        least = (
            (UNCALIBRATED | manifest.calibration)["least_confidence"] if least is None else least
        )
        reach = 2 * settings.tolerance_m / pixel_m
        polygons, evidence = np.empty(0, object), np.empty((0, evidence_width(manifest)))
        for strip in strips(answers, self.tiling, self.tiles, manifest, threads):
            is_kept = confidences(strip.evidence, manifest) >= least
            is_kept &= shapely.area(strip.polygons) * pixel_m**2 >= settings.min_area_m2
            if self._area is not None:
                shapely.prepare(self._area)
                is_kept &= self._area.intersects(shapely.point_on_surface(strip.polygons))
            kept = _without_small_holes(
                strip.polygons[is_kept], settings.min_courtyard_m2 / pixel_m**2
            )
            polygons = np.concatenate([polygons, kept])
            evidence = np.vstack([evidence, strip.evidence[is_kept]])
            if strip.bottom < self.mosaic.height:
                everything = np.concatenate([polygons, strip.unfinished])
                groups = clusters(everything, reach)
                is_low = shapely.bounds(everything)[:, 3] >= strip.bottom - reach
                waits = np.isin(groups[: len(polygons)], groups[is_low])
                yield polygons[~waits], evidence[~waits]
                polygons, evidence = polygons[waits], evidence[waits]
            report("Outlining", min(strip.bottom / self.mosaic.height, 0.99))
        yield polygons, evidence
        report("Outlining", 1)


def _without_small_holes(polygons: Geometries, least_area: float) -> Geometries:
    for row in np.flatnonzero(shapely.get_num_interior_rings(polygons)):
        holes = [h for h in polygons[row].interiors if shapely.Polygon(h).area >= least_area]
        polygons[row] = shapely.Polygon(polygons[row].exterior, holes)
    return polygons
