"""The folders that tasks may read and write."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from muntin.errors import InputError

_LONGEST_NAME_BYTES = 255


@dataclass(frozen=True)
class Roots:
    """Resolved folders. A relative path starts from the first. ``state`` is barred to tasks."""

    folders: Sequence[Path]
    state: Path

    def resolved(self, given: str | Path) -> Path:
        """The path with all links followed, wherever it lies."""
        return Path(os.path.realpath(self.folders[0] / given))

    def inside(self, given: str | Path) -> Path:
        """The resolved path, if it lies in a root."""
        path = self.resolved(given)
        if not any(map(path.is_relative_to, self.folders)) or path.is_relative_to(self.state):
            raise InputError(f"{given} lies outside the folders that this service may use.")
        if max(len(os.fsencode(part)) for part in path.parts) > _LONGEST_NAME_BYTES:
            raise InputError(f"{given} has a name that is too long for a file.")
        return path

    def whole(self, given: str | Path) -> Path:
        """As ``inside``, and no link in or below it, or among its side files, leads out."""
        path = self.inside(given)
        seen, waiting = {path}, [path]
        while waiting:
            reached = set(map(self.inside, _links_of(waiting.pop()))) - seen
            seen |= reached
            waiting += filter(Path.is_dir, reached)
        return path


def _links_of(path: Path) -> Iterator[Path]:
    if path.is_dir():
        for folder, folders, files in os.walk(path):
            yield from filter(Path.is_symlink, (Path(folder, name) for name in folders + files))
    elif path.is_file():
        # GDAL also reads scene.tfw, scene.tif.aux.xml and the like.
        beside = (each for each in path.parent.iterdir() if each.name.startswith(path.stem))
        yield from filter(Path.is_symlink, beside)
