"""Where each input's outputs go. No two inputs share a place, and no foreign file is replaced."""

import hashlib
import itertools
import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from muntin.errors import InputError
from muntin.export.formats import FORMATS
from muntin.io.results import read_result
from muntin.jobs.inputs import OWN_PICTURES, Input
from muntin.records.result import Result

_LONGEST_STEM_BYTES = 200  # Leaves room for the endings within the usual limit of 255.
_ENDINGS = (*OWN_PICTURES, *(each.suffix for each in FORMATS.values()))


@dataclass(frozen=True)
class Place:
    """An input, the path that its outputs' endings are added to, and what an earlier run left."""

    source: Input
    stem: Path
    stored: Result | None

    def file(self, ending: str) -> Path:
        """The output with this ending."""
        return with_ending(self.stem, ending)

    @property
    def is_beside_input(self) -> bool:
        """Whether the outputs go among the user's own files."""
        return self.stem.parent.resolve() == self.source.path.parent.resolve()


def with_ending(stem: Path, ending: str) -> Path:
    """Unlike ``with_suffix``, this keeps any dots in the stem."""
    return stem.with_name(stem.name + ending)


def sha256_of(path: Path) -> str:
    """Of a file's content."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file.")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None


class Places:
    """Hands out ``house``, then ``house.png``, ``house.png-2`` and so on, below ``output``."""

    def __init__(self, output: Path) -> None:
        self._output = output
        self._taken: set[int] = set()  # Hashes, a tenth of the names' size.

    def is_taken(self, stem: Path) -> bool:
        """Whether this run has given the place to an input."""
        return _key(stem) in self._taken

    def claim(self, source: Input) -> Place:
        """The first place that is free, or holds this input's earlier result."""
        name = PurePosixPath(source.name)
        short = os.fsencode(name.stem)[:_LONGEST_STEM_BYTES].decode(errors="ignore") or "_"
        numbered = (f"{short}{name.suffix[:8]}-{number}" for number in itertools.count(2))
        for candidate in itertools.chain([short, short + name.suffix[:8]], numbered):
            stem = self._output / name.parent / candidate
            if not self.is_taken(stem) and (place := _if_usable(source, stem)):
                self._taken.add(_key(stem))
                return place
        raise AssertionError("unreachable")


def printable(name: str) -> str:
    """A file's name as valid Unicode."""
    return os.fsencode(name).decode(errors="replace")


def _key(stem: Path) -> int:
    # Some file systems ignore case and composition.
    return hash(unicodedata.normalize("NFC", str(stem)).casefold())


def _if_usable(source: Input, stem: Path) -> Place | None:
    if not with_ending(stem, ".json").exists():
        if f"{stem.name}.json".casefold().endswith(_ENDINGS):
            return None  # The result of york.city.jpg is not to be the export of york.jpg.
        # Among the inputs, files with our endings are the user's. Elsewhere they are left over.
        place = Place(source, stem, None)
        is_used = place.is_beside_input and any(place.file(each).exists() for each in _ENDINGS)
        return None if is_used else place
    try:
        stored = read_result(with_ending(stem, ".json"))
        if PurePosixPath(stored.file).name != printable(source.path.name):
            return None
        # A file that changed in its place outdates its result, unless a person has worked on that.
        is_replaceable = stored.input_place == source.place and not stored.is_edited
        if is_replaceable or stored.input_sha256 == sha256_of(source.path):
            return Place(source, stem, stored)
    except InputError:
        pass
    return None
