"""Read a whole data set once: name every bad file, and note what each picture holds."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from muntin.arrays import Mask
from muntin.classes import BALCONY, DOOR, NAMES, UNLABELLED
from muntin.cores import in_order
from muntin.errors import InputError
from muntin.io.labels.dataset import DataSet, Entry, Labels, Problem
from muntin.io.photos import read_photo
from muntin.progress import Report, silent

SMALLEST_SIDE_PX = 16
LONGEST_RATIO = 50
_PIXELS_TO_DECODE = 64 * 64  # Enough to find a damaged file.


@dataclass(frozen=True)
class Facts:
    """What one picture holds. ``pixels`` and ``elements`` (connected regions) are by class id."""

    width: int
    height: int
    pixels: tuple[int, ...]
    elements: tuple[int, ...]
    subclass_pixels: Mapping[tuple[int, str], int]
    photo_sha256: str
    labels_sha256: str

    @property
    def stratum(self) -> frozenset[str]:
        """Its kinds of door and balcony, which are rare enough for a split to miss."""
        rare = (DOOR, BALCONY)
        kinds = {name for class_id, name in self.subclass_pixels if class_id in rare}
        return frozenset(kinds | {NAMES[class_id] for class_id in rare if self.pixels[class_id]})


@dataclass(frozen=True)
class CheckedSet:
    """A data set with only its usable entries and all its problems, and each entry's facts."""

    data_set: DataSet
    facts: Mapping[str, Facts]


def check(data_set: DataSet, report: Report = silent, *, threads: int = 1) -> CheckedSet:
    """Decode every photo and every label. Copies of one photo join their groups."""
    entries, problems, facts = [], list(data_set.problems), {}
    first_with: dict[str, Entry] = {}
    joined: dict[str, str] = {}

    def group_of(entry: Entry) -> str:
        group = entry.group
        while group in joined:
            group = joined[group]
        return group

    outcomes = zip(data_set.entries, in_order(_examine, data_set.entries, threads), strict=True)
    for done, (entry, (own, found)) in enumerate(outcomes, start=1):
        problems += found
        if own:
            first = first_with.setdefault(own.photo_sha256, entry)
            if group_of(first) != group_of(entry):
                joined[group_of(entry)] = group_of(first)
                message = f"{entry.name} has the same photo as {first.name}; they stay together."
                problems.append(Problem(message, is_bad=False))
            entries.append(entry)
            facts[entry.name] = own
        report(f"Checking {data_set.name}", done / len(data_set.entries))
    regrouped = tuple(replace(entry, group=group_of(entry)) for entry in entries)
    return CheckedSet(replace(data_set, entries=regrouped, problems=tuple(problems)), facts)


def require_size(entry: Entry, labels: Labels, width: int, height: int, what: str) -> None:
    """Refuse labels that do not have the size of ``what``: the upright photo, or a prediction."""
    rows, columns = labels.mask.shape
    if (columns, rows) != (width, height):
        is_turned = (rows, columns) == (width, height)
        raise InputError(
            f"The labels of {entry.name} are {columns} × {rows} px, but {what} is "
            f"{width} × {height}." + (" One of them lies on its side." if is_turned else "")
        )


def remarks_on(entry: Entry, labels: Labels) -> list[Problem]:
    """What is left out of a picture, or that all of it is."""
    whole = [f"{entry.name} has no labels and is left out."] if labels.is_empty else []
    return [Problem(remark, is_bad=False) for remark in (*labels.remarks, *whole)]


def _examine(entry: Entry) -> tuple[Facts | None, list[Problem]]:
    try:
        labels = entry.read_labels()
        if not entry.has_photo:
            raise InputError(f"{entry.name} in {entry.source} has no photo.")
        photo = read_photo(entry.photo, enough_pixels=_PIXELS_TO_DECODE)
        require_size(entry, labels, photo.width, photo.height, f"the upright {entry.photo.name}")
        short, long = sorted(labels.mask.shape)
        if short < SMALLEST_SIDE_PX or long > LONGEST_RATIO * short:
            raise InputError(f"{entry.photo} is too small or narrow: {short} px by {long}.")
    except InputError as error:
        return None, [Problem(str(error))]
    return None if labels.is_empty else _facts_of(entry, labels), remarks_on(entry, labels)


def _histogram(mask: Mask) -> list[int]:
    return [int(count) for count in cv2.calcHist([mask], [0], None, [256], [0, 256]).ravel()]


def _facts_of(entry: Entry, labels: Labels) -> Facts:
    mask = np.ascontiguousarray(labels.mask)
    pixels = _histogram(mask)[: len(NAMES)]
    elements = [
        cv2.connectedComponents((mask == class_id).view(np.uint8), connectivity=4)[0] - 1
        if count
        else 0
        for class_id, count in enumerate(pixels)
    ]
    areas = [] if labels.subclass_mask is None else _histogram(labels.subclass_mask)
    return Facts(
        mask.shape[1],
        mask.shape[0],
        tuple(pixels),
        tuple(elements),
        {
            (subclass.class_id, subclass.name): area
            for subclass, area in zip(labels.subclasses, areas, strict=False)
            if area and subclass.class_id != UNLABELLED
        },
        hashlib.sha256(entry.photo.read_bytes()).hexdigest(),
        hashlib.sha256(mask.data).hexdigest(),
    )
