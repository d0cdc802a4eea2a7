"""Labelme files: one JSON for each photo, with shapes drawn from back to front."""

import base64
import functools
import io
import secrets
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, PositiveInt, TypeAdapter

from muntin.errors import InputError
from muntin.homography import corners_of
from muntin.io.documents import checked
from muntin.io.labels.dataset import DataSet, Entry, Labels, Problem, Subclass, hides_of
from muntin.io.labels.drawn import (
    Coordinate,
    Drawn,
    Polygon,
    has_area,
    paint_labels,
    polygons_of,
    unpainted_class,
)
from muntin.io.labels.files import grouped, name_of_set, name_under
from muntin.io.labels.mapping import ClassMapping, plain
from muntin.io.labels.photo_finder import PhotoFinder, named_path
from muntin.io.photos import open_image, upright_size

_AREAS = ("polygon", "rectangle", "oriented rectangle", "rotation", "circle", "mask")
_LINES = ("point", "points", "line", "linestrip")
_CIRCLE = np.exp(2j * np.pi * np.arange(128) / 128)


class Shape(BaseModel):
    """One of a file's ``shapes``."""

    label: str
    points: list[tuple[Coordinate, Coordinate]]
    shape_type: str | None = None
    mask: str | None = None
    flags: dict[str, Any] | None = None

    def polygons(self) -> list[Polygon]:
        """The areas that it covers: none for a point, a line or a degenerate shape."""
        points = np.array(self.points, np.float64).reshape(-1, 2)
        kind = plain(self.shape_type or "polygon")
        if kind not in (*_AREAS, *_LINES):
            raise InputError(f"The shape type '{self.shape_type}' is unknown.")
        if kind == "mask" and self.mask and len(points):
            left, top = points.min(axis=0).astype(int)
            return polygons_of(_decoded_mask(self.mask) > 0, left, top)
        if kind == "rectangle" and len(points) == 2:
            points = corners_of(*points.min(axis=0), *points.max(axis=0))
        elif kind == "circle" and len(points) == 2:
            radius = np.hypot(*(points[1] - points[0]))
            points = points[0] + radius * np.column_stack([_CIRCLE.real, _CIRCLE.imag])
        elif kind in (*_LINES, "circle", "mask"):
            return []
        return [[points]] if has_area(points) else []


class _Document(BaseModel):
    shapes: list[Shape]
    flags: dict[str, Any] | None = None
    path: str | None = Field(default=None, alias="imagePath")
    data: str | None = Field(default=None, alias="imageData")
    height: PositiveInt | None = Field(default=None, alias="imageHeight")
    width: PositiveInt | None = Field(default=None, alias="imageWidth")


_DOCUMENT = TypeAdapter(_Document)


@dataclass(frozen=True)
class LabelmeFile:
    """A parsed file. ``photo`` is an error if it could not be found."""

    path: Path
    shapes: list[Shape]
    flags: list[str]
    size: tuple[int, int]
    photo: Path | InputError


def is_labelme(content: Any) -> bool:
    """Whether a JSON file's content looks like Labelme's."""
    return isinstance(content, dict) and "shapes" in content


def parse_labelme(path: Path, content: Any, finder: PhotoFinder, has_namesake: bool) -> LabelmeFile:
    """Check a file's content and find its photo: on disk, or else inside the file."""
    document = checked(_DOCUMENT, content, path)
    stated = (document.height, document.width) if document.height and document.width else None
    own = f"{path.stem}.jpg"  # Both may have been renamed.
    photo: Path | InputError
    try:
        photo = finder.find(path, document.path or own, own, has_namesake=has_namesake)
        size = _rows_and_columns(photo)
        is_as_named = photo.name.casefold() == named_path(document.path or own).name.casefold()
        if document.data and not (is_as_named and stated in (None, size)):
            raise InputError("The shapes were drawn on the copy inside the file.")
    except InputError as error:
        if document.data:
            photo = _unpacked(path, document.data)
            size = _rows_and_columns(photo)
        elif stated:
            photo, size = error, stated
        else:
            raise
    return LabelmeFile(path, document.shapes, _set_flags(document.flags), stated or size, photo)


def labelme_set(
    root: Path, files: Iterable[LabelmeFile], mapping: ClassMapping, needs_photos: bool
) -> DataSet:
    """The data set of parsed files under ``root``."""
    files = list(files)
    mapping = mapping.among({shape.label for file in files for shape in file.shapes})
    usable, problems = [], []
    for file in files:
        try:
            if needs_photos and isinstance(file.photo, InputError):
                raise file.photo
            usable.append((file, _subclasses(file, mapping)))
        except InputError as error:
            problems.append(Problem(str(error)))
    classes = {subclass.class_id for _, subclasses in usable for subclass in subclasses}
    rest = unpainted_class(classes, mapping)

    def entry(file: LabelmeFile, read: Callable[[], Labels]) -> Entry:
        photo = file.photo if isinstance(file.photo, Path) else file.path
        return Entry(name_under(root, file.path), "", photo, read, file.path)

    entries = [entry(f, functools.partial(_labels, f, own, rest)) for f, own in usable]
    return DataSet(name_of_set(root), grouped(entries), hides_of(classes), "Labelme", (*problems,))


def _set_flags(flags: dict[str, Any] | None) -> list[str]:
    return [plain(name) for name, is_set in (flags or {}).items() if is_set is True]


def _subclasses(file: LabelmeFile, mapping: ClassMapping) -> list[Subclass]:
    """By shape. A flag such as "glass door" on the photo, or "glass" on the shape, refines it."""
    known = mapping.subclasses([shape.label for shape in file.shapes], file.path)
    subclasses = []
    for shape in file.shapes:
        subclass = known[shape.label]
        names = [f"{flag} {subclass.name}" for flag in _set_flags(shape.flags) if "glass" in flag]
        names = names or [flag for flag in file.flags if flag.endswith(f" {subclass.name}")]
        subclasses.append(replace(subclass, name=names[0]) if len(names) == 1 else subclass)
    return subclasses


def _labels(file: LabelmeFile, subclasses: list[Subclass], rest: int) -> Labels:
    drawn, remarks = [], []
    try:
        for number, (shape, subclass) in enumerate(zip(file.shapes, subclasses, strict=True), 1):
            polygons = shape.polygons()
            drawn += [Drawn(subclass, polygon) for polygon in polygons]
            if not polygons:
                remarks.append(
                    f"{file.path}: shape {number} ('{shape.label}', {shape.shape_type or 'polygon'}"
                    f" of {len(shape.points)} points) has no area and is left out."
                )
        labels = paint_labels(drawn, file.size, rest, may_be_layered=True)
    except InputError as error:
        raise InputError(f"{file.path}: {error}") from None
    return replace(labels, remarks=tuple(remarks))


def _decoded_mask(text: str) -> Any:
    try:
        with Image.open(io.BytesIO(base64.b64decode(text)), formats=["PNG"]) as image:
            return np.asarray(image.convert("L"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise InputError("A mask shape holds no readable PNG.") from None


def _rows_and_columns(photo: Path) -> tuple[int, int]:
    with open_image(photo) as image:
        return upright_size(image)[::-1]


@functools.cache
def _unpacking_folder() -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as the process."""
    return tempfile.TemporaryDirectory(prefix="muntin-")


def _unpacked(path: Path, data: str) -> Path:
    photo = Path(_unpacking_folder().name, secrets.token_hex(8), f"{path.stem}.imageData")
    photo.parent.mkdir()
    try:
        photo.write_bytes(base64.b64decode(data))
    except ValueError:
        raise InputError(f"{path}: imageData is not base64.") from None
    return photo
