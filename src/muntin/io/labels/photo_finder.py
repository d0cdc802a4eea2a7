"""Find the photo that a label file names, also after the files were moved."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from muntin.errors import InputError
from muntin.io import photos
from muntin.io.labels.files import telling_folders


def named_path(named: str) -> PurePosixPath:
    """A path that was written with either kind of slash."""
    return PurePosixPath(named.replace("\\", "/"))


class PhotoFinder:
    """The photos among a data set's files."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.photos = [file for file in files if file.suffix.lower() in photos.SUFFIXES]
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        self._by_place: dict[str, list[Path]] = defaultdict(list)
        for photo in self.photos:
            self._by_stem[photo.stem.casefold()].append(photo)
            self._by_place[_place(photo)].append(photo)

    def knows(self, stem: str) -> bool:
        """Whether there is a photo of this name."""
        return stem.casefold() in self._by_stem

    def find(self, source: Path, *names: str, has_namesake: bool) -> Path:
        """The photo that ``source`` calls by the first of ``names``, or else by another.

        If another picture of the set has its name, only the folders can tell whose a photo is.
        """
        paths = [named_path(name) for name in names]
        tried = list(dict.fromkeys([source.parent / paths[0], source.parent / paths[0].name]))
        for place in tried:
            if os.path.isfile(place):  # noqa: PTH113  Path.is_file raises on overlong names.
                return place
        subset = source.stem.partition("_")[2]  # CVAT's instances_Train.json is for images/Train.
        for path in paths:
            places = (source.parent / each for each in (path, subset / path, path.name))
            groups = [self._by_place.get(_place(place), []) for place in places]
            if not has_namesake:
                groups.append(self._by_stem.get(path.stem.casefold(), []))
            for same in groups:
                exact = [file for file in same if file.name.casefold() == path.name.casefold()]
                beside = [file for file in same if file.parent == source.parent]
                for candidates in (beside, exact, same):
                    if len(candidates) == 1:
                        return candidates[0]
        raise InputError(
            f"{source} names the photo '{names[0]}', which is not at "
            f"{' or '.join(map(str, tried))}, and no photo elsewhere in the set is clearly it."
        )


def _place(file: Path) -> str:
    """The same for ``labels/a/1.jpg`` and ``images/a/1.JPG``."""
    whole = Path(os.path.normpath(file.absolute()))
    return "/".join([*telling_folders(whole), whole.stem]).casefold()
