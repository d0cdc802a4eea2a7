"""Scenes whose buildings are known: a raster with a vector file or a mask."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely
from PIL import Image

from muntin import homography
from muntin.errors import InputError
from muntin.footprints.squaring import repaired
from muntin.footprints.tracing import trace
from muntin.io.crs import Geometries
from muntin.io.folders import walk
from muntin.io.imagery import Mosaic
from muntin.io.imagery.bands import RGB
from muntin.io.imagery.mosaic import SUFFIXES
from muntin.io.vectors import Layer, read_layer

PLAIN_RESOLUTION_M = 0.3
"""Taken for labelled pictures without georeferencing, unless told otherwise."""

VECTORS = (".gpkg", ".geojson", ".json", ".shp", ".parquet", ".geoparquet", ".fgb")
_MASK_FOLDERS = ("masks", "labels", "gt")
_MASK_ENDINGS = ("_mask", "_label")
_MASK_SIDE = 2048


@dataclass(frozen=True)
class LabelledScene:
    """A raster in which every building is labelled, at least within ``area``.

    Attributes:
        labels: A vector file, whose ``class`` column is optional, or a mask with 0 for ground.
        bands: As for ``Mosaic``.
    """

    name: str
    raster: Path
    labels: Path
    resolution_m: float = PLAIN_RESOLUTION_M
    bands: tuple[str, ...] | None = None
    area: Path | None = None

    @property
    def has_outlines(self) -> bool:
        """Outlines part houses that touch, which a mask seldom does."""
        return self.labels.suffix.lower() in VECTORS

    def open(self, pixel_m: float, wanted_bands: Sequence[str] = RGB) -> Mosaic:
        """The picture, on a grid of ``pixel_m``."""
        return Mosaic(
            [self.raster],
            pixel_m,
            wanted_bands=wanted_bands,
            bands=self.bands,
            resolution_m=self.resolution_m,
        )

    def extent(self, mosaic: Mosaic) -> shapely.Geometry:
        """The labelled part of the picture, on its grid."""
        if self.area is None:
            return mosaic.outlines[0]
        areas = mosaic.on_grid(read_layer(self.area).to_crs(mosaic.crs).geometries)
        return shapely.union_all(repaired(areas)) & mosaic.outlines[0]

    def visible(self, mosaic: Mosaic) -> shapely.Geometry:
        """The labelled part without the picture's nodata, on its grid."""
        step = max(mosaic.width, mosaic.height, _MASK_SIDE) / _MASK_SIDE
        size = (max(int(mosaic.width / step), 1), max(int(mosaic.height / step), 1))
        gaps = trace((~mosaic.read(homography.scaling(step, step), size)[1]).astype(np.int32))[0]
        return self.extent(mosaic) - shapely.union_all(shapely.transform(gaps, lambda p: p * step))

    def buildings(self, mosaic: Mosaic) -> Layer:
        """The labels within the picture, valid, in its system, with a ``class`` each."""
        if not self.has_outlines:
            polygons = _mask_polygons(self.labels, mosaic)
            return Layer(polygons, mosaic.crs, {"class": ["building"] * len(polygons)})
        layer = read_layer(self.labels).to_crs(mosaic.crs)
        extent = mosaic.on_map(mosaic.outlines[0])
        shapes = repaired(shapely.intersection(repaired(layer.geometries), extent))
        classes = [
            str(c or "building").strip() for c in layer.values("class") or [None] * len(layer)
        ]
        inside = Layer(shapes, mosaic.crs, {"class": classes}).take(shapely.area(shapes) > 0)
        if len(layer) and not len(inside) and self.labels.stem == self.raster.stem:
            raise InputError(
                f"No building of {self.labels} lies on {self.raster.name}. "
                "Check both files' coordinate reference systems."
            )
        return inside


def find_labelled(
    path: Path, *, resolution_m: float | None = None, bands: Sequence[str] | None = None
) -> list[LabelledScene]:
    """The labelled scenes in a folder, or the one of a raster or label file.

    A raster's labels have its name, and lie beside it or in a folder ``masks``, ``labels`` or
    ``gt``. A folder's only vector file labels all its rasters. A vector file named ``area`` marks
    where the labels are complete.
    """
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    folder = path if path.is_dir() else path.parent
    files = sorted(walk(folder) if path.is_dir() else folder.glob("[!.]*"))
    vectors = [file for file in files if file.suffix.lower() in VECTORS]
    area = next((file for file in vectors if file.stem.lower() == "area"), None)
    vectors = [file for file in vectors if file != area]
    rasters = [file for file in files if file.suffix.lower() in SUFFIXES]
    photos = {file.with_suffix("") for file in rasters if file.suffix.lower() != ".png"}

    def is_mask(file: Path) -> bool:
        return (
            file.parent.name.lower() in _MASK_FOLDERS
            or file.stem.lower().endswith(_MASK_ENDINGS)
            or (file.suffix.lower() == ".png" and file.with_suffix("") in photos)
        )

    labels = {_pairing(file): file for file in [*filter(is_mask, rasters), *vectors]}
    scenes = []
    for raster in rasters:
        found = labels.get(
            _pairing(raster), vectors[0] if len(vectors) == len(labels) == 1 else None
        )
        if is_mask(raster) or not (path.is_dir() or path in (raster, found)):
            continue
        if found is None:
            raise InputError(f"{raster} has no labels, such as {raster.stem}.gpkg or a .png mask.")
        name = f"{folder.resolve().name}/{raster.relative_to(folder).as_posix()}"
        size_m = resolution_m or PLAIN_RESOLUTION_M
        scenes.append(LabelledScene(name, raster, found, size_m, tuple(bands or ()) or None, area))
    if not scenes:
        raise InputError(f"{path} has no raster with labels of the same name.")
    return scenes


def _pairing(file: Path) -> tuple[Path, str]:
    is_sorted = file.parent.name.lower() in (*_MASK_FOLDERS, "images")
    stem = file.stem.lower()
    for ending in _MASK_ENDINGS:
        stem = stem.removesuffix(ending)
    return file.parent.parent if is_sorted else file.parent, stem


def _mask_polygons(path: Path, mosaic: Mosaic) -> Geometries:
    sheet = mosaic.sheets[0]
    try:
        with Image.open(path) as image:
            mask = np.array(image.convert("L") if len(image.getbands()) > 1 else image, np.int32)
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path} cannot be read as a mask: {error}") from None
    if mask.shape != (sheet.height, sheet.width):
        raise InputError(f"{path} does not have the size of {sheet.path.name}.")
    if 2 * np.count_nonzero(mask == 255) > np.count_nonzero(mask):  # Black and white, if blurred.
        mask = (mask > 127).astype(np.int32)
    polygons: Geometries = shapely.transform(
        trace(mask)[0], lambda points: homography.project(sheet.to_map, points)
    )
    return polygons
