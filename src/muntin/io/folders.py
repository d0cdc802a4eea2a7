"""Look through folders, and keep two runs from writing into one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from muntin.errors import OutputError, UsageError
from muntin.io.atomic import remove_drafts
from muntin.progress import Report, silent

if TYPE_CHECKING:
    from filelock import BaseFileLock

# Hidden folders, what macOS adds to a zip, and a Synology drive's thumbnails.
_NOT_THE_USERS = (".", "__MACOSX", "@eaDir")
_LOCK = ".muntin.lock"
_MOST_TRIES = 50


def walk(top: Path, *, follow_links: bool = False, without: Path | None = None) -> Iterator[Path]:
    """The files in a folder by name, then those of its subfolders. Hidden ones are passed over."""
    seen = {top.resolve(), *top.resolve().parents, without and without.resolve()}
    for parent, folders, names in os.walk(top, followlinks=follow_links):
        yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")
        wanted = []
        for name in sorted(name for name in folders if not name.startswith(_NOT_THE_USERS)):
            folder = Path(parent, name)
            if (follow_links or not folder.is_symlink()) and folder.resolve() not in seen:
                seen.add(folder.resolve())
                wanted.append(name)
        folders[:] = wanted


def require_folder(output: Path) -> None:
    """Refuse an output folder that is a file."""
    if output.exists() and not output.is_dir():
        raise UsageError(f"{output} is a file; the output must be a folder.")


@contextmanager
def held(folder: Path, report: Report = silent) -> Iterator[None]:
    """Have a folder alone: another run waits until this one ends or is killed.

    A folder that is made for the purpose goes again if it stays empty.
    """
    require_folder(folder)
    is_new, was_held = not folder.exists(), (folder / _LOCK).exists()
    lock = _locked(folder, report)
    try:
        if was_held:
            remove_drafts(folder)
        yield
    finally:
        with suppress(OSError):  # Windows deletes no open file.
            (folder / _LOCK).unlink()
        lock.release()
        if is_new:
            with suppress(OSError):
                folder.rmdir()


def _locked(folder: Path, report: Report) -> "BaseFileLock":
    from filelock import FileLock, Timeout

    lock, tries = FileLock(folder / _LOCK), 0
    while not lock.is_locked:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0.5)
        except Timeout:
            report(f"Waiting for another run in {folder}", 1)
        except OSError as error:
            tries += 1  # The last holder may just have removed the folder.
            if tries == _MOST_TRIES or not isinstance(error, FileNotFoundError | FileExistsError):
                cause = error.strerror or error
                raise OutputError(f"Cannot write into {folder}: {cause}") from None
    return lock
