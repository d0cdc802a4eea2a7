"""Find a batch's input files, without holding them all."""

import hashlib
import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from muntin.errors import UsageError
from muntin.io.folders import require_folder, walk

OWN_PICTURES = (".mask.png", ".overlay.jpg")


@dataclass(frozen=True)
class Input:
    """A file, and its name relative to the folder that was given."""

    path: Path
    name: str

    @property
    def place(self) -> str:
        """Stands for the path in results, which should not give it away."""
        return hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()[:12]


@dataclass(frozen=True)
class Inputs:
    """Files as given, and those with one of ``suffixes`` in and below given folders.

    Hidden files are passed over, and so are ``output`` and the pictures of earlier runs.
    """

    given: Sequence[Path]
    suffixes: Collection[str]
    output: Path

    def __iter__(self) -> Iterator[Input]:
        for given in {path.absolute(): path for path in self.given}.values():
            if given.is_dir():
                for path in walk(given, without=self.output):
                    if path.suffix.lower() in self.suffixes and not self._is_ours(path):
                        yield Input(path, path.relative_to(given).as_posix())
            elif len(self.given) == 1 or not self._is_ours(given):  # *.jpg names overlays too.
                yield Input(given, given.name)

    def count(self) -> int:
        """How many there are. Having none is an error."""
        require_folder(self.output)
        if not any(path.exists() for path in self.given):
            raise UsageError(f"There is no such file or folder: {', '.join(map(str, self.given))}")
        count = sum(1 for _ in self)
        if not count:
            endings = " ".join(sorted(self.suffixes))
            raise UsageError(f"No file in {', '.join(map(str, self.given))} ends in {endings}")
        return count

    @cached_property
    def _is_in_place(self) -> bool:
        folders = (path if path.is_dir() else path.parent for path in self.given)
        return self.output.resolve() in map(Path.resolve, folders)

    def _is_ours(self, path: Path) -> bool:
        """A run's masks are no photos, but a run into another folder may regularize them anew."""
        ending = next(filter(path.name.endswith, OWN_PICTURES), None)
        if not (ending and path.with_name(path.name.removesuffix(ending) + ".json").exists()):
            return False
        return ".jpg" in self.suffixes or self._is_in_place
