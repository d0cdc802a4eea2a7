"""COCO annotation files: polygons, run-length masks or boxes."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pydantic import BaseModel, NonNegativeInt, PositiveInt, TypeAdapter

from muntin.arrays import Bools, Floats
from muntin.errors import InputError
from muntin.homography import corners_of
from muntin.io.class_ids import MAX_PIXELS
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
from muntin.io.labels.mapping import ClassMapping
from muntin.io.labels.photo_finder import PhotoFinder, named_path

_Id = int | str


class _Image(BaseModel):
    id: _Id
    file_name: str
    width: PositiveInt
    height: PositiveInt


class _Category(BaseModel):
    id: _Id
    name: str


class _Runs(BaseModel):
    size: tuple[PositiveInt, PositiveInt]
    counts: list[NonNegativeInt] | str


class _Attributes(BaseModel):
    """CVAT keeps a box's turn here: in degrees, clockwise, around its centre."""

    rotation: Coordinate | None = None


class _Annotation(BaseModel):
    image_id: _Id
    category_id: _Id
    segmentation: list[list[Coordinate]] | _Runs | None = None
    bbox: list[Coordinate] | None = None
    attributes: Any = None


class _Document(BaseModel):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


_DOCUMENT = TypeAdapter(_Document)
_ATTRIBUTES = TypeAdapter(_Attributes)


@dataclass(frozen=True)
class _Picture:
    source: Path
    image: _Image
    objects: Sequence[tuple[Subclass, _Annotation]]


def is_coco(content: Any) -> bool:
    """Whether a JSON file's content looks like COCO's."""
    return isinstance(content, dict) and "images" in content and "annotations" in content


def coco_set(
    contents: Mapping[Path, Any], finder: PhotoFinder, mapping: ClassMapping, needs_photos: bool
) -> DataSet:
    """One data set from the contents of annotation files."""
    pictures: list[_Picture] = []
    problems = []
    for path, content in contents.items():
        try:
            own, strays = _pictures(path, checked(_DOCUMENT, content, path), mapping)
        except InputError as error:
            if len(contents) == 1:
                raise
            own, strays = [], [Problem(str(error))]
        pictures += own
        problems += strays
    classes = {subclass.class_id for picture in pictures for subclass, _ in picture.objects}
    entries = []
    for picture, (name, has_namesake) in zip(pictures, _names(pictures), strict=True):
        photo = source = picture.source
        try:
            photo = finder.find(source, picture.image.file_name, has_namesake=has_namesake)
        except InputError as error:
            if needs_photos:
                problems.append(Problem(str(error)))
                continue
        read = partial(_labels, name, picture, unpainted_class(classes, mapping))
        entries.append(Entry(name, "", photo, read, source))
    name = name_of_set(next(iter(contents)))
    return DataSet(name, grouped(entries), hides_of(classes), "COCO", tuple(problems))


def _pictures(
    path: Path, document: _Document, mapping: ClassMapping
) -> tuple[list[_Picture], list[Problem]]:
    subclass_of = _subclasses(path, document, mapping)
    objects = defaultdict(list)
    for each in document.annotations:
        objects[str(each.image_id)].append((subclass_of[str(each.category_id)], each))
    if len(ids := {str(image.id) for image in document.images}) < len(document.images):
        raise InputError(f"{path} gives two images the same id.")
    strays = sorted(objects.keys() - ids)[:1]
    return (
        [_Picture(path, image, objects[str(image.id)]) for image in document.images],
        [Problem(f"{path} annotates the image {each}, which it lacks.") for each in strays],
    )


def _names(pictures: Sequence[_Picture]) -> list[tuple[str, bool]]:
    """Each one's name, and whether it has a namesake: only those are named with their folders."""
    places = [
        Path(os.path.normpath(each.source.absolute().parent / named_path(each.image.file_name)))
        for each in pictures
    ]
    folders_of = defaultdict(set)
    for place in places:
        folders_of[place.stem.casefold()].add(place.parent)
    shared = [place for place in places if len(folders_of[place.stem.casefold()]) > 1]
    root = Path(os.path.commonpath(shared or [Path()]))
    return [
        (name_under(root, place), True)
        if len(folders_of[place.stem.casefold()]) > 1
        else (place.stem, False)
        for place in places
    ]


def _subclasses(path: Path, document: _Document, mapping: ClassMapping) -> dict[str, Subclass]:
    """Of the categories that are used: exports often list a dummy."""
    names = {str(category.id): category.name for category in document.categories}
    used = sorted({str(annotation.category_id) for annotation in document.annotations})
    if missing := [each for each in used if each not in names]:
        raise InputError(f"{path} uses the category {missing[0]}, which it does not define.")
    known = mapping.among(names.values()).subclasses([names[each] for each in used], path)
    return {each: known[names[each]] for each in used}


def _labels(name: str, picture: _Picture, rest: int) -> Labels:
    drawn, remarks = [], []
    place, size = f"{name} in {picture.source}", (picture.image.height, picture.image.width)
    try:
        for subclass, annotation in picture.objects:
            polygons = _polygons(annotation, size)
            drawn += [Drawn(subclass, polygon) for polygon in polygons]
            if not polygons:
                remarks.append(f"{place}: a '{subclass.name}' has no area and is left out.")
        return replace(paint_labels(drawn, size, rest), remarks=tuple(remarks))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _polygons(annotation: _Annotation, size: tuple[int, int]) -> list[Polygon]:
    segmentation = annotation.segmentation
    if isinstance(segmentation, _Runs):
        return polygons_of(_region(segmentation, size))
    if any(len(numbers) % 2 for numbers in segmentation or ()):
        raise InputError("A polygon has an odd number of coordinates.")
    rings = [np.reshape(numbers, (-1, 2)) for numbers in segmentation or () if numbers]
    if not rings and annotation.bbox and len(annotation.bbox) == 4:
        rings = [_box(annotation.bbox, annotation.attributes)]
    return [[ring] for ring in rings if has_area(ring)]


def _box(bbox: Sequence[float], attributes: Any) -> Floats:
    left, top, width, height = bbox
    corners = corners_of(left, top, left + width, top + height)
    own = attributes if isinstance(attributes, dict) else {}
    if degrees := checked(_ATTRIBUTES, own, "a box's attributes").rotation:
        turn = cv2.getRotationMatrix2D(corners.mean(axis=0).tolist(), -degrees, 1)
        return np.asarray(corners @ turn[:, :2].T + turn[:, 2], np.float64)
    return corners


def _region(runs: _Runs, size: tuple[int, int]) -> Bools:
    """Runs go down the columns, and start outside."""
    counts = _unpacked(runs.counts) if isinstance(runs.counts, str) else runs.counts
    if runs.size != size or not sum(counts) == size[0] * size[1] <= MAX_PIXELS or min(counts) < 0:
        raise InputError("A run-length mask does not fit its image's size.")
    return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(size[::-1]).T


def _unpacked(text: str) -> list[int]:
    """Five bits a character; from the fourth on, a count is stored less the one two before it."""
    counts: list[int] = []
    value = shift = 0
    for character in text:
        code = ord(character) - 48
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32 or shift > 64:
            value -= 1 << shift if code & 16 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return counts
