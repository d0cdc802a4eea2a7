"""Views of a task's pictures, kept on disk with the backbone's tokens."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from muntin.cores import in_order
from muntin.io.atomic import replacing
from muntin.segment.runtime import Tokenizer, normalise
from muntin.train.task import Example, Task


class View:
    """An example, with its tokens (rows, columns, channels) where a frozen backbone makes them.

    Arrays on disk are mapped anew on each use: thousands fit neither in memory nor among the
    files that a process may keep open.
    """

    def __init__(self, example: Example, tokens: NDArray[np.float16] | Path | None) -> None:
        self._arrays: dict[str, NDArray[Any] | Path] = {
            name: array for name, array in vars(example).items() if array is not None
        }
        self._tokens = tokens

    @property
    def example(self) -> Example:
        """The picture and its labels."""
        return Example(**{name: _mapped(array) for name, array in self._arrays.items()})

    @property
    def tokens(self) -> NDArray[np.float16] | None:
        """The backbone's answer."""
        return None if self._tokens is None else _mapped(self._tokens)

    def move_to(self, folder: Path) -> None:
        """Keep the example in ``folder`` and no longer in memory."""
        folder.mkdir(parents=True, exist_ok=True)
        for name, array in self._arrays.items():
            np.save(path := folder / f"{name}.npy", _mapped(array))
            self._arrays[name] = path


def _mapped(array: NDArray[Any] | Path) -> NDArray[Any]:
    return np.asarray(np.load(array, mmap_mode="r")) if isinstance(array, Path) else array


class Views:
    """Makes views. A frozen backbone runs once for each: its tokens are stored by content."""

    def __init__(self, task: Task, tokenizer: Tokenizer | None, folder: Path, threads: int) -> None:
        self._task, self._tokenizer, self._folder, self._threads = task, tokenizer, folder, threads

    def make(self, name: str, number: int) -> View:
        """One view. Its tokens stay on disk."""
        example = self._task.view(name, number)
        if self._tokenizer is None:
            return View(example, None)
        normalised = normalise(example.picture, self._task.manifest)
        key = hashlib.sha256(f"{normalised.shape}".encode())
        key.update(normalised.data)
        path = self._folder / f"{key.hexdigest()[:32]}.npy"
        if not path.exists():
            with replacing(path) as draft:
                np.save(draft, self._tokenizer(normalised)[0].astype(np.float16))
        return View(example, path)

    def make_all(
        self, wanted: Sequence[tuple[str, int]], on_view: Callable[[View], None] = lambda _: None
    ) -> list[View]:
        """Views by (name, number), on all threads."""
        views = []
        for view in in_order(lambda each: self.make(*each), wanted, self._threads):
            views.append(view)
            on_view(view)
        return views
