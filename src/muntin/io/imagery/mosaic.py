"""Sheets of any system and resolution, seen through one grid of pixels."""

import functools
import math
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from muntin import homography
from muntin.arrays import Bools, Floats, Picture
from muntin.errors import InputError, UsageError
from muntin.homography import inverse
from muntin.io.crs import is_on_earth, move_points, to_ground
from muntin.io.folders import walk
from muntin.io.imagery.bands import RGB
from muntin.io.imagery.exposure import Exposure
from muntin.io.imagery.sheet import Sheet

SUFFIXES = (".tif", ".tiff", ".jp2", ".vrt", ".img", ".jpg", ".jpeg", ".png", ".webp", ".ntf")
COARSEST_M = 1.25
FINEST_M = 0.002
MAX_SIDE_KM = 1000
_OPEN_SHEETS = 16
_SAMPLE_SIDE, _SAMPLES_A_SIDE = 256, 6


def find_sheets(inputs: Sequence[Path]) -> list[Path]:
    """The files given, and the rasters in the folders given and below them."""
    found: list[Path] = []
    for path in inputs:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        inside = [each for each in walk(path) if each.suffix.lower() in SUFFIXES]
        if path.is_dir() and not inside:
            raise InputError(f"{path} holds no raster ({', '.join(SUFFIXES)}).")
        found += inside or [path]
    return list({path.resolve(): path for path in found}.values())


class Mosaic:
    """A grid of about ``pixel_m`` on the ground over all sheets. Threads may share it.

    Where sheets overlap, the finest valid one is seen.

    Attributes:
        crs: That of the finest sheet; ``None`` if it names none.
        to_map: The 3 × 3 matrix from the grid's pixel edges to ``crs``, or to a picture's pixels.
        unit_m: Metres in a unit of the coordinates, where there is no ``crs`` to say it.
        outlines: Each sheet's extent on the grid.
        failures: Why sheets were left out.
    """

    def __init__(
        self,
        paths: Sequence[Path],
        pixel_m: float,
        *,
        wanted_bands: Sequence[str] = RGB,
        bands: Sequence[str] | None = None,
        resolution_m: float | None = None,
        self_contained: bool = False,
    ) -> None:
        """``self_contained`` refuses formats that name other files, as a VRT does."""
        if resolution_m is not None and not FINEST_M <= resolution_m < math.inf:
            raise UsageError("--resolution-m is the ground size of a pixel in metres, such as 0.3.")
        self.failures: list[str] = []
        sizes_m = {}
        for path in paths:
            try:
                sheet = Sheet(path, wanted_bands, bands, self_contained)
                sizes_m[sheet] = _pixel_size_m(sheet, resolution_m, is_alone=len(paths) == 1)
            except InputError as error:
                self.failures.append(str(error))
        if any(sheet.crs for sheet in sizes_m):
            for sheet in [sheet for sheet in sizes_m if not sheet.crs]:
                self.failures.append(f"{sheet.path} names no coordinate system, unlike the rest.")
                del sizes_m[sheet]
        if not sizes_m:
            raise InputError(self.failures[0] if self.failures else "No raster was given.")
        self.sheets = sorted(sizes_m, key=lambda each: (round(sizes_m[each].max(), 3), each.path))
        first = self.sheets[0]
        self.crs, self.pixel_m, self._band_count = first.crs, pixel_m, len(wanted_bands)
        self.source_pixel_m = float(sizes_m[first].max())
        self.unit_m = float(sizes_m[first][0] / np.hypot(*first.to_map[:2, 0]))
        self._lay_grid(sizes_m[first])
        self._lock = threading.Lock()
        self._open: dict[Sheet, None] = {}

    def _lay_grid(self, first_size_m: Floats) -> None:
        first = self.sheets[0]
        rims = [
            move_points(homography.project(each.to_map, _rim(each)), each.crs, self.crs)
            for each in self.sheets
        ]
        points = homography.project(inverse(first.to_map), np.concatenate(rims)).round(4)
        low, extent = points.min(axis=0), np.ptp(points, axis=0)
        if (extent * first_size_m).max() > MAX_SIDE_KM * 1000:
            raise InputError(f"The rasters span more than {MAX_SIDE_KM} km. Run each place alone.")
        size = np.maximum(np.rint(extent * first_size_m / self.pixel_m), 1)
        self.width, self.height = int(size[0]), int(size[1])
        self.to_map = first.to_map @ homography.scaling(*(extent / size), *low)
        self.outlines = self.on_grid(np.array([shapely.Polygon(rim) for rim in rims]))
        self._index = shapely.STRtree(self.outlines)

    def on_grid(self, geometries: Any) -> Any:
        """Geometries in ``crs``, on the grid."""
        to_grid = inverse(self.to_map)
        return shapely.transform(geometries, lambda points: _affine(to_grid, points))

    def on_map(self, geometries: Any) -> Any:
        """Geometries on the grid, in ``crs``."""
        return shapely.transform(geometries, lambda points: _affine(self.to_map, points))

    def in_metres(self, on_grid: Any) -> Any:
        """Geometries on the grid, in ground metres from its corner."""
        return shapely.transform(on_grid, lambda points: points * self.pixel_m)

    @functools.cached_property
    def exposures(self) -> dict[str, Exposure]:
        """The scene's stretch, for each data type among its sheets."""
        exposures = {}
        for dtype in sorted({sheet.dtype for sheet in self.sheets}):
            sheets = [sheet for sheet in self.sheets if sheet.dtype == dtype]
            samples = list(self._samples(sheets, _SAMPLES_A_SIDE**2))
            if not samples and dtype != "uint8":  # Nearly empty: look everywhere.
                samples = [each for each, _ in zip(self._samples(sheets, None), range(64))]  # noqa: B905
            exposures[dtype] = (
                Exposure.fitted(np.concatenate(samples, axis=1))
                if samples
                else Exposure.unchanged(self._band_count)
            )
        return exposures

    def read(
        self, to_grid: Floats, size: tuple[int, int], *, damage: dict[str, str] | None = None
    ) -> tuple[Picture, Bools]:
        """A (width, height) picture whose pixel edges ``to_grid`` maps, and where it is valid.

        It is black where it is not valid. A sheet that cannot be read there raises an error, or
        is passed over if there is a ``damage`` to note that in, by the sheet's path.
        """
        corners = _affine(to_grid, homography.corners_of(0, 0, *size))
        picture = np.zeros((size[1], size[0], self._band_count), np.uint8)
        valid = np.zeros(picture.shape[:2], bool)
        for index in sorted(self._index.query(shapely.Polygon(corners))):
            sheet = self.sheets[index]
            to_sheet = self._to_sheet(sheet, to_grid, size)
            step = max(int(np.hypot(*to_sheet[:2, :2]).min() + 0.25), 1)
            box = _box_around(sheet, _affine(to_sheet, homography.corners_of(0, 0, *size)), step)
            if box[0] >= box[2] or box[1] >= box[3]:
                continue
            try:
                values, known = self._read_sheet(sheet, box, step)
            except InputError as error:
                if damage is None:
                    raise
                damage[str(sheet.path)] = str(error)
                continue
            if not known.any():
                continue
            scale = np.divide((box[2] - box[0], box[3] - box[1]), known.shape[::-1])
            to_values = inverse(homography.scaling(scale[0], scale[1], *box[:2])) @ to_sheet
            source = self.exposures[sheet.dtype].apply(values)
            seen, is_seen = _resample(source, known, to_values, size)
            cv2.copyTo(seen, (is_seen & ~valid).view(np.uint8), picture)
            valid |= is_seen
            if valid.all():
                break
        return picture, valid

    def close(self) -> None:
        """Release the files. Reading opens them again."""
        with self._lock:
            while self._open:
                self._open.popitem()[0].close()

    def _to_sheet(self, sheet: Sheet, to_grid: Floats, size: tuple[int, int]) -> Floats:
        """Across one tile, a change of system is affine to within millimetres."""
        points = homography.corners_of(0, 0, *size)
        moved = move_points(_affine(self.to_map @ to_grid, points), self.crs, sheet.crs)
        moved = _affine(inverse(sheet.to_map), moved)
        fitted = np.linalg.lstsq(np.column_stack([points, np.ones(4)]), moved)[0]
        return np.vstack([fitted.T, [0, 0, 1]])

    def _read_sheet(
        self, sheet: Sheet, box: tuple[int, int, int, int], step: int
    ) -> tuple[NDArray[Any], Bools]:
        with self._lock:
            self._open[sheet] = self._open.pop(sheet, None)
            if len(self._open) > _OPEN_SHEETS:
                oldest = next(iter(self._open))
                del self._open[oldest]
                oldest.close()
            return sheet.read(box, step)

    def _samples(self, sheets: Sequence[Sheet], count: int | None) -> Iterator[NDArray[Any]]:
        """Valid values from about ``count`` windows spread over the sheets, or from all."""
        if count:
            sheets = sheets[:: math.ceil(len(sheets) / count)]
        for sheet in sheets:
            wanted = (
                math.ceil(math.sqrt(count / len(sheets))) if count else sheet.width * sheet.height
            )
            for top in _spread(sheet.height, wanted):
                for left in _spread(sheet.width, wanted):
                    right, bottom = left + _SAMPLE_SIDE, top + _SAMPLE_SIDE
                    box = (left, top, min(right, sheet.width), min(bottom, sheet.height))
                    try:
                        values, known = self._read_sheet(sheet, box, 1)
                    except InputError:  # ``read`` reports it, if the place is wanted.
                        continue
                    values = values[:, ::3, ::3][:, known[::3, ::3]]
                    values = values[:, values.any(axis=0)]  # Black margins often go undeclared.
                    if values.size and np.ptp(values, axis=1).any():
                        yield values


def _affine(matrix: Floats, points: Floats) -> Floats:
    """Map (n, 2) points. A matrix product could round two copies of a shared corner apart."""
    moved: Floats = points[:, :1] * matrix[:2, 0] + points[:, 1:] * matrix[:2, 1] + matrix[:2, 2]
    return moved


def _rim(sheet: Sheet) -> Floats:
    """A sheet's border, in enough points to bend with a change of system."""
    outline = shapely.box(0, 0, sheet.width, sheet.height)
    points: Floats = shapely.get_coordinates(outline.segmentize(outline.length / 16))
    return points


def _spread(length: int, count: int) -> list[int]:
    starts = range(0, length, _SAMPLE_SIDE)
    count = min(count, len(starts))
    return [starts[int((index + 0.5) * len(starts) / count)] for index in range(count)]


def _pixel_size_m(sheet: Sheet, resolution_m: float | None, *, is_alone: bool) -> Floats:
    if not sheet.is_placed and not is_alone:
        raise InputError(f"{sheet.path} has no georeferencing to place it by. Run it on its own.")
    centre = _affine(sheet.to_map, np.array([[sheet.width / 2, sheet.height / 2]]))
    size: Floats = np.hypot(*(to_ground(centre, sheet.crs)[0] @ sheet.to_map[:2, :2]))
    if resolution_m and sheet.crs is None:
        size = size * resolution_m / size.max()
    elif not sheet.is_placed or (sheet.crs is None and size.min() < FINEST_M):
        raise UsageError(
            f"{sheet.path} does not say how large its pixels are on the ground. Give that in "
            "metres, such as --resolution-m 0.3. The buildings will be in the file's own "
            "coordinates, which for a plain picture are its pixels."
        )
    if not size.max() <= COARSEST_M:
        raise InputError(
            f"{sheet.path} is too coarse: at {size.max():.3g} m a pixel a house has too few pixels "
            f"to outline. It takes {COARSEST_M} m or finer, and 0.5 m or finer for good results."
        )
    if size.min() < FINEST_M:
        system = sheet.crs.name if sheet.crs and is_on_earth(sheet.crs) else "its system"
        raise InputError(f"{sheet.path} has pixels of {size.min():.2g} m. Is {system} right?")
    return size


def _box_around(sheet: Sheet, corners: Floats, step: int) -> tuple[int, int, int, int]:
    limits = (sheet.width, sheet.height)
    left, top = np.clip((corners.min(axis=0) // step - 2) * step, 0, limits).astype(int).tolist()
    right, bottom = (
        np.clip((corners.max(axis=0) // step + 3) * step, 0, limits).astype(int).tolist()
    )
    return left, top, right, bottom


def _resample(
    source: Picture, known: Bools, to_source: Floats, size: tuple[int, int]
) -> tuple[Any, Bools]:
    by_centres = (
        homography.scaling(1, 1, -0.5, -0.5) @ to_source @ homography.scaling(1, 1, 0.5, 0.5)
    )[:2]
    method = cv2.INTER_CUBIC if np.hypot(*to_source[:2, :2]).max() < 0.95 else cv2.INTER_LINEAR
    flags = cv2.WARP_INVERSE_MAP
    seen = cv2.warpAffine(source, by_centres, size, None, flags | method, cv2.BORDER_REPLICATE)
    corners = _affine(to_source, homography.corners_of(0, 0, *size))
    if known.all() and corners.min() >= 0 and (corners <= known.shape[::-1]).all():
        return seen, np.ones(size[::-1], bool)
    is_seen = cv2.warpAffine(
        known.view(np.uint8), by_centres, size, None, flags | cv2.INTER_NEAREST
    )
    return seen, is_seen.astype(bool)
