"""The API for facade photos."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Request
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool

from muntin.errors import InputError
from muntin.service.web.edits import Edit
from muntin.service.web.photo_downloads import Download, downloads, write_download
from muntin.service.web.photo_views import (
    PhotoSummary,
    PhotoView,
    in_review_order,
    summary_of,
    view_of,
)
from muntin.service.web.photos import Photos
from muntin.service.web.transfer import FILE_BODY, Transfers


def photo_routes(photos: Photos, transfers: Transfers, limit_mb: int) -> APIRouter:
    """The routes below ``/api``."""
    api = APIRouter(tags=["photos"])

    @api.post("/photos", status_code=202, openapi_extra=FILE_BODY)
    async def add_photo(request: Request, name: str) -> PhotoSummary:
        """Upload a photo. It is `waiting` until the model has seen it."""
        async with transfers.upload(request, name, limit_mb) as upload:
            return summary_of(await run_in_threadpool(photos.add, upload))

    @api.get("/photos")
    def list_photos() -> list[PhotoSummary]:
        """All photos, the doubtful ones first."""
        return in_review_order(photos.all())

    @api.get("/photos/{photo}")
    def show_photo(photo: str) -> PhotoView:
        """A photo's shapes and figures."""
        return view_of(photos[photo])

    @api.delete("/photos/{photo}", status_code=204)
    def remove_photo(photo: str) -> None:
        """Delete the uploaded copy, its result and its corrections."""
        photos.remove(photos[photo])

    @api.get("/photos/{photo}/picture", response_class=FileResponse)
    def show_picture(photo: str, thumbnail: bool = False) -> FileResponse:
        """The upright photo as a JPEG, reduced if it is large."""
        path = photos[photo].picture_file("thumbnail" if thumbnail else "picture")
        return FileResponse(path, headers={"Cache-Control": "private, max-age=86400"})

    @api.post("/photos/{photo}/edits")
    def edit_photo(photo: str, edit: Annotated[Edit, Body()]) -> PhotoView:
        """Store one correction, and get the new figures."""
        photos.edit(photos[photo], edit)
        return show_photo(photo)

    @api.post("/photos/{photo}/undo")
    def undo(photo: str) -> PhotoView:
        """Take the last correction back."""
        photos[photo].step("undo")
        return show_photo(photo)

    @api.post("/photos/{photo}/redo")
    def redo(photo: str) -> PhotoView:
        """Make an undone correction again."""
        photos[photo].step("redo")
        return show_photo(photo)

    @api.put("/photos/{photo}/checked")
    def check_photo(photo: str, checked: Annotated[bool, Body()]) -> PhotoView:
        """Mark the result as looked at and right, or take that back."""
        photos[photo].check(checked)
        return show_photo(photo)

    @api.get("/formats")
    def list_formats() -> list[Download]:
        """The formats that results can be downloaded in."""
        return downloads()

    @api.get("/photos/{photo}/download/{format}", response_class=FileResponse)
    def download_photo(photo: str, format: str) -> FileResponse:
        """One photo's result."""
        chosen = photos[photo]
        chosen.result()  # Says why if there is none yet.
        return transfers.download(chosen.path.stem, partial(write_download, format, [chosen]))

    @api.get("/download/{format}", response_class=FileResponse)
    def download_all(format: str) -> FileResponse:
        """All results. `training` takes only the photos that were corrected or checked."""
        chosen = [photos[each.id] for each in photos.all()]
        if format != "training" and (waiting := sum(not (p.row or p.error) for p in chosen)):
            raise InputError(f"{waiting} of {len(chosen)} photos are still waiting for the model.")
        chosen = [p for p in chosen if p.row or (p.error and format == "table")]
        if format == "training":
            chosen = [p for p in chosen if p.is_checked or summary_of(p).edited]
            if not chosen:
                raise InputError("Only corrected or checked photos become labels. There is none.")
        return transfers.download("facades", partial(write_download, format, chosen))

    return api
