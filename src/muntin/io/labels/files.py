"""Find a data set's files, and name the set and its pictures."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from muntin.errors import InputError
from muntin.io.folders import walk
from muntin.io.labels.dataset import Entry, Problem

MAX_FILES = 1_000_000
PART_SPELLINGS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "val", "valid"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
PHOTO_FOLDERS = frozenset({"image", "images", "img", "imgs", "photos", "jpegimages"})
MASK_FOLDERS = frozenset(
    {"mask", "masks", "label", "labels", "annotation", "annotations", "ann", "gt", "truth"}
    | {"ground_truth", "groundtruth", "segmentationclass", "segmentationclasspng"}
    | {"labels_used", "labels_full"}
)
# What tools append to a photo's name for its crops and augmented copies.
_COPY = re.compile(r"(?<=.)(_scaled_|_[a-z]{3,4}\.rf\.|[_-](crop|tile|patch|aug)[_-]?\d).*", re.I)


def files_under(folder: Path) -> list[Path]:
    """All files in a folder and below it, but hidden ones."""
    files = list(islice(walk(folder, follow_links=True), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise InputError(f"{folder} holds more than {MAX_FILES:,} files. Name a folder in it.")
    return sorted(file for file in files if not file.is_fifo())  # Reading a pipe would never end.


def part_named(word: str) -> str | None:
    """The part of a split that a word such as ``Val`` or ``train2017`` stands for."""
    return PART_SPELLINGS.get(re.sub(r"20\d\d$", "", word.lower()))


def name_of_set(path: Path) -> str:
    """The nearest folder name that says something: ``cmp/train`` is ``cmp``."""
    path = Path(os.path.normpath(path.absolute()))
    folders = reversed((path if path.is_dir() else path.parent).parts[1:])
    generic = {*PART_SPELLINGS, *PHOTO_FOLDERS, *MASK_FOLDERS}
    return next((name for name in folders if name.lower() not in generic), "data")


def name_under(root: Path, file: Path, stem: str | None = None) -> str:
    """A picture's name: its stem, after those folders below ``root`` that tell pictures apart."""
    return "/".join([*telling_folders(file.relative_to(root)), stem or file.stem])


def telling_folders(file: Path) -> list[str]:
    """The folders in a path, but those that only part photos from labels."""
    return [name for name in file.parts[:-1] if name.lower() not in PHOTO_FOLDERS | MASK_FOLDERS]


def grouped(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    """The entries, each with a name of its own, and with the crops of one photo in one group."""
    seen: Counter[str] = Counter()
    result = []
    for entry in entries:
        seen[entry.name] += 1
        name = entry.name if seen[entry.name] == 1 else f"{entry.name}~{seen[entry.name]}"
        result.append(replace(entry, name=name, group=_COPY.sub("", entry.name)))
    if len({entry.group for entry in result}) == 1:  # They are merely numbered: facade_crop_1, ...
        return tuple(replace(entry, group=entry.name) for entry in result)
    return tuple(result)


def left_out(files: Sequence[Path], what: str) -> list[Problem]:
    """One remark on files that are not used."""
    names = ", ".join(file.name for file in files[:10]) + (", ..." if len(files) > 10 else "")
    return [Problem(f"Left out {len(files)} {what}: {names}", is_bad=False)] if files else []
