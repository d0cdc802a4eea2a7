"""ADE20K: objects in ``_seg.png``, and a building's windows and doors in ``_parts_N.png``.

Names come from the JSON file beside them (2021) or from ``_atr.txt`` (2016).
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel, TypeAdapter

from muntin.arrays import Mask
from muntin.classes import BACKGROUND, ELEMENTS, UNLABELLED, WALL
from muntin.errors import InputError
from muntin.io.documents import checked, read_text
from muntin.io.labels.dataset import DataSet, Entry, Labels, Subclass
from muntin.io.labels.drawn import labels_of_indices
from muntin.io.labels.files import grouped, name_of_set, name_under
from muntin.io.labels.mapping import ClassMapping, plain
from muntin.io.photos import read_photo

_ENDING = "_seg.png"
# Its wall is a room's or a garden's, and so are its columns, fences and railings.
_MEANINGS = dict.fromkeys(("wall", "column", "fence", "railing"), BACKGROUND)


class _Object(BaseModel):
    name: str
    name_ndx: int


class _Annotation(BaseModel):
    object: list[_Object]


class _Document(BaseModel):
    annotation: _Annotation


_DOCUMENT = TypeAdapter(_Document)


def ade20k_masks(files: Sequence[Path]) -> list[Path]:
    """The object masks among ``files`` that have ADE20K's names beside them."""
    present = set(files)
    return [
        file
        for file in files
        if file.name.endswith(_ENDING)
        and {_beside(file, "_atr.txt"), _beside(file, ".json")} & present
    ]


def ade20k_set(root: Path, masks: Sequence[Path], mapping: ClassMapping) -> DataSet:
    """The data set of ``ade20k_masks``. Of its thousands of labels, unknown ones are background."""
    mapping = mapping.over(_MEANINGS)
    mapping = replace(mapping, other=BACKGROUND) if mapping.other is None else mapping
    entries = []
    for mask in masks:
        photo = _beside(mask, ".jpg")
        read = partial(_read_labels, mask, mapping)
        entries.append(
            Entry(name_under(root, photo), "", photo if photo.exists() else mask, read, mask)
        )
    return DataSet(name_of_set(root), grouped(entries), format="ADE20K")


def _beside(mask: Path, ending: str) -> Path:
    return mask.with_name(mask.name.removesuffix(_ENDING) + ending)


def _read_labels(mask: Path, mapping: ClassMapping) -> Labels:
    subclasses = [Subclass("unlabelled", UNLABELLED)]
    indices = _level(mask, 0, mapping, subclasses)
    level = 1
    while _beside(mask, f"_parts_{level}.png").exists():
        parts = _level(mask, level, mapping, subclasses)
        if parts.shape != indices.shape:
            raise InputError(f"{mask} and its parts differ in size.")
        classes = np.array([subclass.class_id for subclass in subclasses])
        # Cars have windows and doors too.
        is_element = np.isin(classes, ELEMENTS)[parts] & (classes == WALL)[indices]
        indices, level = np.where(is_element, parts, indices), level + 1
    return labels_of_indices(indices, subclasses)


def _level(mask: Path, level: int, mapping: ClassMapping, subclasses: list[Subclass]) -> Mask:
    """A level's pixels as indices into ``subclasses``, to which new ones are added."""
    path = _beside(mask, f"_parts_{level}.png") if level else mask
    red, green, blue = read_photo(path).pixels.astype(np.int32).transpose(2, 0, 1)
    if (listing := _beside(mask, ".json")).exists():
        codes, names = red // 10 * 256 + green, _classes(listing)
    else:
        listing = _beside(mask, "_atr.txt")
        codes, names = np.union1d(blue, [0]).searchsorted(blue), _instances(listing, level)
    table = np.zeros(codes.max() + 1, np.uint8)
    for code in (np.flatnonzero(np.bincount(codes.ravel())[1:]) + 1).tolist():
        if code not in names:
            raise InputError(f"{path} holds an object that {listing.name} does not name.")
        name = plain(names[code].partition(",")[0])
        class_id = mapping.class_of(name) or BACKGROUND
        subclass = Subclass(name if class_id else "background", class_id)
        if subclass not in subclasses:
            subclasses.append(subclass)
        table[code] = subclasses.index(subclass)
    return np.asarray(table[codes], np.uint8)


def _classes(listing: Path) -> dict[int, str]:
    try:
        content = json.loads(listing.read_text("latin-1"))  # The set's own encoding.
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {listing}: {error}") from None
    objects = checked(_DOCUMENT, content, listing).annotation.object
    return {each.name_ndx: each.name for each in objects}


def _instances(listing: Path, level: int) -> dict[int, str]:
    """Each line is: number # level # occluded # class # name as typed # attributes."""
    rows = [line.split("#") for line in read_text(listing).splitlines() if line.strip()]
    try:
        return {int(row[0]): row[3] for row in rows if int(row[1]) == level}
    except (ValueError, IndexError):
        raise InputError(f"{listing} is not a list of ADE20K's objects.") from None
