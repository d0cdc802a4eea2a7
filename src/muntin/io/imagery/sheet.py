"""One raster file: where it lies, and its pixels."""

import functools
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from pyproj import CRS
from rasterio.enums import MaskFlags, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader, MemoryFile
from rasterio.transform import from_gcps
from rasterio.windows import Window

from muntin import homography
from muntin.arrays import Bools, Floats
from muntin.errors import InputError
from muntin.homography import inverse
from muntin.io.crs import parse_crs
from muntin.io.documents import read_text
from muntin.io.imagery.bands import RGB, mixture, name_bands
from muntin.io.imagery.jpeg import without_quirks

_SELF_CONTAINED = ["GTiff", "JPEG", "PNG", "JP2OpenJPEG", "WEBP"]
_RASTER_SIDECARS = (".ovr", ".msk", ".aux")  # GDAL opens these with any driver.
_STREAMS = ("JPEG", "PNG")  # Damage spoils all rows after it, and may show only at the last.
_GDAL_SETTINGS = {
    "GDAL_CACHEMAX": 256 << 20,  # The default is a share of the machine's memory.
    # By default, both of these readers make up the pixels that they cannot decode.
    "GDAL_ERROR_ON_LIBJPEG_WARNING": True,
    "GDAL_PNG_WHOLE_IMAGE_OPTIM": False,
}


class Sheet:
    """A raster that yields the bands a model wants. One thread may use it at a time.

    Attributes:
        to_map: The 3 × 3 matrix from pixel edges to the file's coordinates.
        files: The raster, its sidecars and, for a VRT, its sources.
    """

    def __init__(
        self, path: Path, wanted: Sequence[str], given: Sequence[str] | None, self_contained: bool
    ) -> None:
        self.path = path
        self._drivers = _SELF_CONTAINED if self_contained else None
        self._dataset: Any = None
        self._settings = _GDAL_SETTINGS
        if self_contained and any(
            each.name.lower().startswith(path.stem.lower())
            and each.suffix.lower() in _RASTER_SIDECARS
            for each in path.parent.iterdir()
        ):
            raise InputError(f"{path} has overviews or a mask in another file. Save it as a COG.")
        with self._opened() as dataset:
            if self_contained and dataset.tags(ns="OVERVIEWS"):
                raise InputError(f"{path} names another file for its overviews. Save it as a COG.")
            if not dataset.count or "complex" in dataset.dtypes[0]:
                raise InputError(f"{path} holds no single picture.")
            self.width, self.height, self.dtype = dataset.width, dataset.height, dataset.dtypes[0]
            self.files = [Path(name) for name in dataset.files]
            self.to_map, self.crs = _placement(dataset)
            if self.crs is None and self.is_placed and (prj := _projection_file(path)):
                self.crs = parse_crs(read_text(prj))
                self.files.append(prj)
            self.bands, self.bands_are_guessed = name_bands(dataset, given)
            self._mixture = mixture(self.bands, wanted, path)
            self._palette = _palette(dataset, wanted) if self.bands[0] == "palette" else None
            flags = dataset.mask_flag_enums[0]
            self._has_mask = MaskFlags.all_valid not in flags and MaskFlags.alpha not in flags
            self._driver = dataset.driver
            if dataset.driver == "GTiff":  # Notice a broken download now. Others would read it all.
                _read_last_pixel(dataset)
        self.close()

    @property
    def is_placed(self) -> bool:
        """False for a plain picture, whose coordinates are its pixels."""
        return not np.array_equal(self.to_map, np.eye(3))

    def read(self, box: tuple[int, int, int, int], step: int) -> tuple[NDArray[Any], Bools]:
        """(bands, rows, columns) of a (left, top, right, bottom) box, and where they are valid.

        About ``step`` × ``step`` pixels are averaged into one.
        """
        if self._driver in _STREAMS and self._damage:
            raise InputError(self._damage)
        window = Window(box[0], box[1], box[2] - box[0], box[3] - box[1])
        shape = (math.ceil(window.height / step), math.ceil(window.width / step))
        numbers = sorted({number for weights in self._mixture for number in weights})
        method = Resampling.average if self._palette is None else Resampling.nearest
        valid = np.ones(shape, bool)
        with self._opened() as dataset:
            stored = dataset.read(numbers, window=window, out_shape=shape, resampling=method)
            if self._has_mask:
                valid = dataset.read_masks(numbers, window=window, out_shape=shape).any(axis=0)
            if "alpha" in self.bands:
                alpha = dataset.read(self.bands.index("alpha") + 1, window=window, out_shape=shape)
                valid &= alpha > 0
        if self._palette is not None:
            colours = self._palette[:, stored[0]]
            return colours[:-1], valid & (colours[-1] > 0)
        if stored.dtype.kind == "f":
            valid &= (np.abs(stored) < 1e30).all(axis=0)
            stored = np.where(valid, stored, 0).astype(np.float32)
        band = dict(zip(numbers, stored, strict=True))
        mixed = [
            sum(band[n] * w for n, w in weights.items()) if len(weights) > 1 else band[min(weights)]
            for weights in self._mixture
        ]
        return np.stack(mixed), valid

    def close(self) -> None:
        """Release the file. Reading opens it again."""
        if self._dataset is not None:
            self._dataset.close()
            self._dataset = None

    @functools.cached_property
    def _damage(self) -> str | None:
        try:
            with self._opened() as dataset:
                _read_last_pixel(dataset)
        except InputError as error:
            return self._damage_despite_quirks() if self._driver == "JPEG" else str(error)
        return None

    def _damage_despite_quirks(self) -> str | None:
        """GDAL tells only libjpeg's first warning, so a harmless one would hide any damage."""
        self.close()
        try:
            with (
                self._reading(),
                MemoryFile(without_quirks(self.path.read_bytes()), filename=self.path.name) as copy,
                _open(copy.name, ["JPEG"]) as dataset,
            ):
                _read_last_pixel(dataset)
        except InputError as error:
            return str(error)
        self._settings = _GDAL_SETTINGS | {"GDAL_ERROR_ON_LIBJPEG_WARNING": False}
        return None

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        with self._reading():
            if self._dataset is None:
                self._dataset = _open(str(self.path.absolute()), self._drivers)
            yield self._dataset

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with rasterio.Env(**self._settings):
                yield
        except (RasterioError, OSError, UnicodeError) as error:
            reason = str(error.__cause__ or error).partition(" (this error can be turned")[0]
            raise InputError(f"{self.path} cannot be read as a raster: {reason}") from None


def _open(name: str, drivers: list[str] | None) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotGeoreferencedWarning)
        return DatasetReader(name, drivers)


def _read_last_pixel(dataset: Any) -> None:
    dataset.read(window=Window(dataset.width - 1, dataset.height - 1, 1, 1))


def _placement(dataset: Any) -> tuple[Floats, CRS | None]:
    transform, crs = dataset.transform, dataset.crs
    points, points_crs = dataset.gcps
    if transform.is_identity and len(points) > 2:
        transform, crs = from_gcps(points), points_crs
    matrix = np.array(tuple(transform), np.float64).reshape(3, 3)
    if transform.is_degenerate or not np.isfinite(matrix).all():
        raise InputError(f"{dataset.name} has georeferencing that gives its pixels no size.")
    if points and dataset.transform.is_identity:
        placed = homography.project(inverse(matrix), [(each.x, each.y) for each in points])
        if np.abs(placed - [(each.col, each.row) for each in points]).max() > 2:
            raise InputError(f"{dataset.name} is not rectified. Warp it first, with gdalwarp.")
    return matrix, parse_crs(crs.to_wkt()) if crs and not transform.is_identity else None


def _projection_file(path: Path) -> Path | None:
    """GDAL reads a picture's world file, but not its ``.prj``. A Shapefile's is not meant."""
    prj = path.with_suffix(".prj")
    return prj if prj.is_file() and not path.with_suffix(".shp").exists() else None


def _palette(dataset: Any, wanted: Sequence[str]) -> NDArray[np.uint8]:
    """The wanted colours and alpha, for every value."""
    table = np.zeros((np.iinfo(dataset.dtypes[0]).max + 1, 4), np.uint8)
    for value, colour in dataset.colormap(1).items():
        table[value] = colour
    return table.T[[*(RGB.index(name) for name in wanted), 3]]
