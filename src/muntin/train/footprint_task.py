"""Training on labelled pictures from above."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import shapely

from muntin import homography
from muntin.arrays import Bools, Floats, Mask, Picture, Scores
from muntin.evaluate.buildings import tally
from muntin.footprints.instances import EDGE, FIRST_BUILDING, chances_of, find_buildings
from muntin.footprints.labelled import LabelledScene
from muntin.footprints.tracing import Labels
from muntin.homography import inverse
from muntin.io.crs import Geometries
from muntin.io.imagery import Mosaic
from muntin.io.vectors import Layer
from muntin.raster import paint
from muntin.segment.manifest import Manifest
from muntin.train.augment import relight
from muntin.train.footprint_calibration import Case
from muntin.train.task import UNKNOWN, Example

_CELL = 336
_EDGE_M = 0.6
_CORE_M = 1.6
_PARTING_M, _PARTING_EMPHASIS = 1.3, 4
_EMPTY_CELLS_KEPT = 0.12
_OUTLINED_SHARE = 0.3
_FEWEST_CELLS = 48
_FEW = 8


@dataclass(frozen=True)
class _Scene:
    mosaic: Mosaic
    buildings: shapely.STRtree
    class_ids: list[int]
    extent: shapely.Geometry
    held_out: list[shapely.Geometry]


@dataclass(frozen=True)
class _Cell:
    scene: _Scene
    centre: Floats
    is_varied: bool


class FootprintTask:
    """Labelled scenes, cut into square cells, as a ``Task``.

    The network learns ground, a building's edge and its inside by class, and flags each
    building's core. Edges and cores are what parts houses that touch.
    """

    unlabelled_weight = 0.0

    def __init__(
        self,
        scenes: Sequence[tuple[LabelledScene, Mosaic, Layer]],
        manifest: Manifest,
        *,
        validation_share: float = 0.08,
    ) -> None:
        self.manifest = manifest
        self.scored_classes: Sequence[int] = range(EDGE, len(manifest.classes))
        self._pixel_m = scenes[0][1].pixel_m
        self._side = round(_CELL / manifest.size_multiple) * manifest.size_multiple
        self._cells: dict[str, _Cell] = {}
        outlined: dict[str, float] = {}
        for labelled, mosaic, layer in scenes:
            class_ids = [self._class_id(name) for name in layer.values("class") or []]
            buildings = shapely.STRtree(mosaic.on_grid(layer.geometries))
            scene = _Scene(mosaic, buildings, class_ids, labelled.extent(mosaic), [])
            centres = [
                c for c in self._centres(mosaic) if self._labelled(scene, c).area > self._side
            ]
            is_large = len(centres) > _FEW and (labelled.has_outlines or len(scenes) <= _FEW)
            # A large scene gives some cells to validation; of many small ones, some go whole.
            share = validation_share * (2 if is_large else len(scenes) > _FEW)
            for number, centre in enumerate(centres):
                name = f"{labelled.name}:{number}"
                square = self._labelled(scene, centre)
                count = len(buildings.query(square, predicate="intersects"))
                if _lot(name if is_large else labelled.name) < share:
                    scene.held_out.append(square)
                    self._cells[name] = _Cell(scene, centre, is_varied=False)
                elif count or _lot(f"empty {name}") < _EMPTY_CELLS_KEPT:
                    self._cells[name] = _Cell(scene, centre, is_varied=True)
                    outlined[name] = labelled.has_outlines * count**0.75
        self._repeat(outlined)
        self.training: Sequence[str] = [n for n, cell in self._cells.items() if cell.is_varied]
        self.validation: Sequence[str] = [n for n, c in self._cells.items() if not c.is_varied]

    def view(self, name: str, number: int) -> Example:
        """A validation cell is seen as it is; any other turned, scaled and by another sensor."""
        cell = self._cells[name]
        rng = np.random.default_rng([zlib.crc32(name.encode()), number])
        to_grid = self._placement(cell, rng)
        picture, valid = cell.scene.mosaic.read(to_grid, (self._side, self._side))
        cell.scene.mosaic.close()  # A data set has more files than a process may keep open.
        valid &= self._painted(np.array([cell.scene.extent]), to_grid) > 0
        if cell.is_varied:
            picture = _another_sensor(picture, self._pixel_m, rng)
            valid &= self._painted(np.array(cell.scene.held_out), to_grid) == 0
        buildings = self._painted(cell.scene.buildings.geometries, to_grid, cell.scene.buildings)
        is_edge, is_core = _edges_and_cores(buildings, self._pixel_m)
        classes = np.where(is_edge, EDGE, np.array([0, *cell.scene.class_ids])[buildings])
        flags = np.where(valid, is_core, UNKNOWN).astype(np.uint8)[..., None]
        allowed = ((1 << classes) * valid).astype(np.uint16)
        return Example(picture, allowed, flags, _emphasis(buildings, self._pixel_m))

    def score(self, logits: Scores, example: Example) -> float | None:
        """The mean of pixel IoU and building F1, the buildings being those of the labels' cores."""
        allowed = example.allowed
        true = [allowed == 1 << class_id for class_id in range(len(self.manifest.classes))]
        perfect = np.float32(20) * np.stack([*true, example.flags[..., 0] == 1]) - 10
        found = self._buildings(logits, allowed > 0)
        counts = tally(self._buildings(perfect, allowed > 0), found)
        return None if counts.f1 is None else (counts.f1 + (counts.pixel_iou or 0)) / 2

    def case(self, name: str, example: Example, chances: Picture) -> Case:
        """A validation cell's buildings beside a network's chances for it, to calibrate on."""
        cell = self._cells[name]
        corner = cell.centre - self._side / 2
        square = self._labelled(cell.scene, cell.centre)
        inside = cell.scene.buildings.geometries[cell.scene.buildings.query(square)]
        truth = shapely.transform(shapely.intersection(inside, square), lambda p: p - corner)
        enlarged = cv2.resize(chances, (self._side, self._side)) * (example.allowed > 0)[..., None]
        return Case(enlarged.astype(np.uint8), truth[shapely.area(truth) > 0])

    def _buildings(self, logits: Scores, valid: Bools) -> Geometries:
        chances = chances_of(logits, self.manifest) * valid[..., None]
        return find_buildings(chances, self.manifest).polygons

    def _labelled(self, scene: _Scene, centre: Floats) -> shapely.Geometry:
        """The part of a cell that has labels."""
        return scene.extent & shapely.box(*centre - self._side / 2, *centre + self._side / 2)

    def _class_id(self, name: str) -> int:
        """A model with one kind of building takes every label as that kind."""
        if len(self.manifest.classes) == FIRST_BUILDING + 1:
            return FIRST_BUILDING
        return self.manifest.classes.index(name, FIRST_BUILDING)

    def _centres(self, mosaic: Mosaic) -> Iterator[Floats]:
        xs, ys = (
            np.linspace(
                0, max(side - self._side, 0), math.ceil(side / self._side - 0.2) or 1
            ).round()
            for side in (mosaic.width, mosaic.height)
        )
        return (np.array([x, y]) + self._side / 2 for y in ys for x in xs)

    def _repeat(self, weights: dict[str, float]) -> None:
        """Only outlines teach where touching houses part, so their cells come several times."""
        masked = sum(weight == 0 for weight in weights.values())
        wanted = max(masked * _OUTLINED_SHARE / (1 - _OUTLINED_SHARE), _FEWEST_CELLS)
        total = sum(weights.values()) or 1
        for name, weight in weights.items():
            for copy in range(1, round(wanted * weight / total)):
                self._cells[f"{name}+{copy}"] = self._cells[name]

    def _placement(self, cell: _Cell, rng: np.random.Generator) -> Floats:
        """From a view's pixels to the scene's grid. The view stays on the picture if it can."""
        turn, centre = np.eye(2), cell.centre
        if cell.is_varied:
            size = np.array([cell.scene.mosaic.width, cell.scene.mosaic.height])
            is_free = rng.random() < (0.8 if size.min() > 2.2 * self._side else 0.2)
            angle = rng.uniform(0, 2 * np.pi) if is_free else rng.integers(4) * np.pi / 2
            scale = np.exp(rng.uniform(-0.15, 0.25))
            cos, sin = np.cos(angle), np.sin(angle)
            turn = np.array([[cos, -sin], [sin, cos]]) * (scale * rng.choice((-1, 1)), scale)
            reach = np.minimum(np.abs(turn).sum(axis=1) * self._side / 2, size / 2)
            centre = np.clip(centre + rng.uniform(-0.1, 0.1, 2) * self._side, reach, size - reach)
        shift = centre - turn.sum(axis=1) * self._side / 2
        return np.vstack([np.column_stack([turn, shift]), [0, 0, 1]])

    def _painted(
        self, shapes: Geometries, to_grid: Floats, index: shapely.STRtree | None = None
    ) -> Labels:
        """Each pixel's shape, counted from 1."""
        frame = homography.project(to_grid, homography.corners_of(0, 0, self._side, self._side))
        to_view = inverse(to_grid)
        labels = np.zeros((self._side, self._side), np.int32)
        for number in range(len(shapes)) if index is None else index.query(shapely.Polygon(frame)):
            rings = shapely.get_rings(shapely.get_parts(shapes[number]))
            points = [homography.project(to_view, shapely.get_coordinates(ring)) for ring in rings]
            paint(labels, points, int(number) + 1)  # type: ignore[arg-type]
        return labels


def _lot(name: str) -> float:
    """From 0 to 1, by the name alone, so that adding scenes moves none."""
    return float(np.random.default_rng(zlib.crc32(name.encode())).random())


def _edges_and_cores(buildings: Labels, pixel_m: float) -> tuple[Bools, Bools]:
    padded = np.pad(buildings, 1, mode="edge")
    beside = (padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:])
    is_within = np.logical_and.reduce([buildings > 0, *(each == buildings for each in beside)])
    depth_m = (cv2.distanceTransform(is_within.view(np.uint8), cv2.DIST_L2, 5) + 0.5) * pixel_m
    deepest_m = np.zeros(buildings.max() + 1, np.float32)
    np.maximum.at(deepest_m, buildings.ravel(), depth_m.ravel().astype(np.float32))
    half_m = deepest_m[buildings] / 2
    is_edge = (buildings > 0) & (depth_m <= np.minimum(_EDGE_M + 0.01, half_m))
    return is_edge, (buildings > 0) & (depth_m > np.minimum(_CORE_M, half_m))


def _emphasis(buildings: Labels, pixel_m: float) -> Mask:
    """The few pixels between two buildings decide whether both are found or neither."""
    square = np.ones((2 * round(_PARTING_M / pixel_m) + 1,) * 2, np.uint8)
    numbers = buildings.astype(np.float32)
    highest = cv2.dilate(numbers, square)
    lowest = cv2.erode(np.where(buildings > 0, numbers, np.inf), square)
    return np.where(highest > lowest, _PARTING_EMPHASIS, 1).astype(np.uint8)


def _another_sensor(picture: Picture, pixel_m: float, rng: np.random.Generator) -> Picture:
    """Now and then a satellite's coarse pixels, false colours or other light."""
    side = len(picture)
    if rng.random() < 0.22:
        coarse = max(round(side * min(pixel_m / rng.uniform(0.4, 0.8), 1)), 1)
        small = cv2.resize(picture, (coarse, coarse), interpolation=cv2.INTER_AREA)
        picture = np.asarray(
            cv2.resize(small, (side, side), interpolation=cv2.INTER_CUBIC), np.uint8
        )
    colours = picture[..., :3]
    chance = rng.random()
    if chance < 0.03:
        colours = colours[..., ::-1]
    elif chance < 0.07:  # Colour infrared that nobody declared: plants are red.
        red, green, blue = colours.astype(np.int16).transpose(2, 0, 1)
        infrared = np.clip(red + 4 * np.maximum(2 * green - red - blue, 0), 0, 255)
        colours = np.dstack([infrared, red, green]).astype(np.uint8)
    if rng.random() < 0.5:
        colours = relight(colours, rng)
    return np.dstack([colours, picture[..., 3:]])
