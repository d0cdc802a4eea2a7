"""The page and its API over one work folder."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from fastapi import FastAPI, HTTPException
from fastapi.staticfiles import StaticFiles
from filelock import FileLock, Timeout

from muntin import __version__
from muntin.errors import MissingExtraError, UsageError
from muntin.service.web.guard import Guard
from muntin.service.web.photo_routes import photo_routes
from muntin.service.web.photos import Photos
from muntin.service.web.refusals import explain_errors
from muntin.service.web.transfer import Transfers

MAX_PHOTO_MB = 200


@dataclass(frozen=True, kw_only=True)
class WebOptions:
    """The options of ``muntin serve``, except where it listens."""

    folder: Path
    token: str | None = None
    model: str = "accurate"
    footprint_model: str = "accurate"
    max_upload_mb: int = 2000
    threads: int | None = None


@contextmanager
def open_app(options: WebOptions) -> Iterator[FastAPI]:
    """The ASGI application. It has its work folder to itself until the block ends."""
    folder = options.folder.resolve()
    # The interactive descriptions are off because they load their scripts from the internet.
    app = FastAPI(title="Muntin", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=options.token)
    explain_errors(app, folder)
    with ExitStack() as stack:
        stack.enter_context(_claimed(folder))
        transfers = Transfers(folder / ".transfers")
        photos = Photos(folder / "photos", transfers, options.model, options.threads)
        stack.callback(photos.close)
        limit_mb = min(MAX_PHOTO_MB, options.max_upload_mb)
        app.include_router(photo_routes(photos, transfers, limit_mb), prefix="/api")
        try:
            from muntin.service.web.scene_routes import scene_routes
            from muntin.service.web.scenes import Scenes
        except ModuleNotFoundError:
            app.add_api_route("/api/scenes", _needs_geo, methods=["GET", "POST"])
        else:
            scenes = Scenes(folder / "scenes", transfers, options.footprint_model, options.threads)
            stack.enter_context(closing(scenes))
            routes = scene_routes(scenes, transfers, options.max_upload_mb)
            app.include_router(routes, prefix="/api")
        app.mount("/", StaticFiles(packages=[(__package__, "static")], html=True))
        yield app


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    if folder.is_file():
        raise UsageError(f"{folder} is a file; the work folder must be a folder.")
    mark = folder / ".muntin-work"
    if not mark.exists() and any(folder.glob("[!.]*")):
        raise UsageError(
            f"{folder} holds other files. Name a new folder, or an earlier work folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    mark.touch()
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise UsageError(f"Another muntin serve is using {folder}.") from None
    with held:
        yield


def _needs_geo() -> None:
    raise HTTPException(501, str(MissingExtraError("geo")))
