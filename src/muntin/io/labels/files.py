"""Find a data set's files, and name the set and its pictures."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath

from muntin.errors import InputError
from muntin.io import photos
from muntin.io.folders import walk
from muntin.io.labels.dataset import Entry, Problem

MAX_FILES = 1_000_000
PART_FOLDERS = frozenset({"train", "training", "val", "valid", "validation", "test", "testing"})
PHOTO_FOLDERS = frozenset({"image", "images", "img", "imgs", "photos", "jpegimages"})
MASK_FOLDERS = frozenset(
    {"mask", "masks", "label", "labels", "annotation", "annotations", "ann", "gt", "truth"}
    | {"ground_truth", "groundtruth", "segmentationclass", "segmentationclasspng"}
    | {"labels_used", "labels_full"}
)
# What tools append to a photo's name for its crops and augmented copies.
_COPY = re.compile(r"(?<=.)(_scaled_|_(jpe?g|png)\.rf\.|[_-](crop|tile|patch|aug)[_-]?\d).*", re.I)


def files_under(folder: Path) -> list[Path]:
    """All files in a folder and below it, but hidden ones."""
    files = list(islice(walk(folder, follow_links=True), MAX_FILES + 1))
    if len(files) > MAX_FILES:
        raise InputError(f"{folder} holds more than {MAX_FILES:,} files. Name a folder in it.")
    return sorted(file for file in files if not file.is_fifo())  # Reading a pipe would never end.


def name_of_set(path: Path) -> str:
    """The nearest folder name that says something: ``cmp/train`` is ``cmp``."""
    path = Path(os.path.normpath(path.absolute()))
    folders = reversed((path if path.is_dir() else path.parent).parts[1:])
    generic = PART_FOLDERS | PHOTO_FOLDERS | MASK_FOLDERS
    return next((name for name in folders if name.lower() not in generic), "data")


def name_under(root: Path, file: Path, stem: str | None = None) -> str:
    """A picture's name: its stem, after those folders below ``root`` that tell pictures apart."""
    folders = file.relative_to(root).parts[:-1]
    telling = [name for name in folders if name.lower() not in PHOTO_FOLDERS | MASK_FOLDERS]
    return "/".join([*telling, stem or file.stem])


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


class PhotoFinder:
    """Finds the photo that a label file names, also after the files were moved."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for file in files:
            if file.suffix.lower() in photos.SUFFIXES:
                self._by_stem[file.stem.casefold()].append(file)

    @property
    def photos(self) -> set[Path]:
        """All that there are."""
        return {file for files in self._by_stem.values() for file in files}

    def knows(self, stem: str) -> bool:
        """Whether there is a photo of this name."""
        return stem.casefold() in self._by_stem

    def find(self, source: Path, named: str) -> Path:
        """The photo that ``source`` calls ``named``, written with either kind of slash."""
        path = PurePosixPath(named.replace("\\", "/"))
        tried = list(dict.fromkeys([source.parent / path, source.parent / path.name]))
        for place in tried:
            if os.path.isfile(place):  # noqa: PTH113  Path.is_file raises on overlong names.
                return place
        for stem in (path.stem, source.stem):
            same = self._by_stem.get(stem.casefold(), [])
            beside = [file for file in same if file.parent == source.parent]
            exact = [file for file in same if file.name.casefold() == path.name.casefold()]
            for candidates in (beside, exact, same):
                if len(candidates) == 1:
                    return candidates[0]
        raise InputError(
            f"{source} names the photo '{named}', which is not at {' or '.join(map(str, tried))}, "
            "and no single photo of that name is elsewhere in the data set."
        )
