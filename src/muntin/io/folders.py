"""Look through folders, and keep two runs from writing into one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from muntin.errors import OutputError, UsageError
from muntin.progress import Report, silent

# Hidden folders, what macOS adds to a zip, and a Synology drive's thumbnails.
_NOT_THE_USERS = (".", "__MACOSX", "@eaDir")
_LOCK = ".muntin.lock"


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
    """Make the folder and have it alone: another run waits until this one ends or is killed."""
    from filelock import FileLock, Timeout

    require_folder(folder)
    lock = FileLock(folder / _LOCK)
    while not lock.is_locked:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0.5)
        except Timeout:
            report(f"Waiting for another run in {folder}", 1)
        except OSError as error:
            raise OutputError(f"Cannot write into {folder}: {error.strerror or error}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows deletes no open file.
            (folder / _LOCK).unlink()
        lock.release()
