"""Files on their way in and out."""

import os
import re
import secrets
import shutil
import tempfile
import zipfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path, PurePosixPath

from fastapi import HTTPException, Request
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool

FILE_BODY = {
    "requestBody": {
        "required": True,
        "description": "The file's bytes.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
"""How the OpenAPI description shows an upload."""

_LONGEST_STEM_BYTES = 150
_DISK_RESERVE_BYTES = 200 * 2**20


def plain_name(given: str) -> str:
    """A file's name without its folders, and without what some file system would refuse."""
    name = re.split(r"[/\\]", given)[-1]
    path = PurePosixPath(re.sub(r'[\x00-\x1f\x7f<>:"|?*]', "_", name).strip(". ") or "unnamed")
    stem = os.fsencode(path.stem)[:_LONGEST_STEM_BYTES].decode(errors="ignore")
    return stem + path.suffix[:12]


class Transfers:
    """A scratch folder, emptied at the start, through which uploads and downloads pass."""

    def __init__(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self._folder = folder

    def discard(self, folder: Path) -> None:
        """Delete a folder so that a kill leaves all of it or, after the next start, nothing."""
        shutil.rmtree(folder.rename(self._folder / secrets.token_hex(8)))

    @asynccontextmanager
    async def upload(self, request: Request, name: str, limit_mb: int) -> AsyncIterator[Path]:
        """The request's body as a file, alone in a folder that lasts as long as the block."""
        name, limit = plain_name(name), limit_mb * 2**20
        room = shutil.disk_usage(self._folder).free - _DISK_RESERVE_BYTES

        def check(size: int) -> None:
            if size > limit:
                raise HTTPException(413, f"{name} is larger than {limit_mb} MB.")
            if size > room:
                raise HTTPException(507, f"The disk has no room for {name}.")

        check(int(request.headers.get("content-length", 0)))
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            path = Path(folder, name)
            with path.open("wb") as file:
                async for chunk in request.stream():
                    check(file.tell() + len(chunk))
                    await run_in_threadpool(file.write, chunk)
            yield path

    def download(self, name: str, write: Callable[[Path], object]) -> FileResponse:
        """What ``write`` puts in a folder: its one file, or all of them as ``<name>.zip``."""
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        content = folder / "content"
        try:
            content.mkdir()
            write(content)
            files = sorted(path for path in content.rglob("*") if path.is_file())
            if len(files) != 1:
                with zipfile.ZipFile(folder / f"{name}.zip", "w") as archive:
                    for path in files:
                        archive.write(path, path.relative_to(content))
                files = [folder / f"{name}.zip"]
        except BaseException:
            shutil.rmtree(folder)
            raise
        removal = BackgroundTask(shutil.rmtree, folder)
        return FileResponse(files[0], filename=files[0].name, background=removal)
