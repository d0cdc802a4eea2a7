"""The API for aerial scenes. It needs the ``geo`` extra."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool

from muntin.io.vectors import read_layer, write_layers
from muntin.service.web.scene import SceneView
from muntin.service.web.scene_pictures import MAX_PICTURE_SIDE
from muntin.service.web.scenes import Scenes
from muntin.service.web.transfer import FILE_BODY, Transfers

_Start = Annotated[int, Query(ge=0, le=10**7)]
_Length = Annotated[int | None, Query(ge=1, le=10**7)]


def scene_routes(scenes: Scenes, transfers: Transfers, limit_mb: int) -> APIRouter:
    """The routes below ``/api``."""
    api = APIRouter(tags=["scenes"])

    @api.post("/scenes", status_code=201, openapi_extra=FILE_BODY)
    async def add_scene(request: Request, name: str) -> SceneView:
        """Upload a GeoTIFF, or a plain picture taken from above."""
        async with transfers.upload(request, name, limit_mb) as upload:
            return (await run_in_threadpool(scenes.add, upload)).view

    @api.get("/scenes")
    def list_scenes() -> list[SceneView]:
        """All scenes."""
        return [scene.view for scene in scenes.all()]

    @api.get("/scenes/{scene}")
    def show_scene(scene: str) -> SceneView:
        """A scene's state, progress and figures."""
        return scenes[scene].view

    @api.delete("/scenes/{scene}", status_code=204)
    def remove_scene(scene: str) -> None:
        """Delete the uploaded copy and all that was found in it."""
        scenes.remove(scenes[scene])

    @api.put("/scenes/{scene}/register", openapi_extra=FILE_BODY)
    async def set_register(request: Request, scene: str, name: str) -> SceneView:
        """Upload the known buildings, which the next search compares with."""
        chosen = scenes[scene]
        async with transfers.upload(request, name, limit_mb) as upload:
            await run_in_threadpool(chosen.set_register, upload)
        return chosen.view

    @api.post("/scenes/{scene}/start", status_code=202)
    def start_search(scene: str, resolution_m: float | None = None) -> SceneView:
        """Search for buildings. A picture without georeferencing needs its pixels' size."""
        scenes.start(scenes[scene], resolution_m)
        return show_scene(scene)

    @api.post("/scenes/{scene}/cancel", status_code=202)
    def cancel_search(scene: str) -> SceneView:
        """Stop the search. Started again, it goes on where it stopped."""
        scenes.cancel(scenes[scene])
        return show_scene(scene)

    @api.get("/scenes/{scene}/picture", response_class=Response)
    def show_scene_picture(
        scene: str,
        left: _Start = 0,
        top: _Start = 0,
        width: _Length = None,
        height: _Length = None,
        side: Annotated[int, Query(ge=16, le=MAX_PICTURE_SIDE)] = MAX_PICTURE_SIDE,
    ) -> Response:
        """The scene as a JPEG of at most `side` pixels; with a width and height, that part."""
        box = (left, top, left + width, top + height) if width and height else None
        cached = {"Cache-Control": "private, max-age=86400"}
        return Response(scenes[scene].picture(box, side), headers=cached, media_type="image/jpeg")

    @api.get("/scenes/{scene}/shapes", response_class=FileResponse)
    def show_shapes(scene: str) -> FileResponse:
        """The buildings and the register's differences, as rings on the scene's grid."""
        return FileResponse(scenes[scene].found(".json"))

    @api.get("/scenes/{scene}/download/{format}", response_class=FileResponse)
    def download_scene(
        scene: str, format: Literal["gpkg", "geojson", "shp", "parquet", "dxf"]
    ) -> FileResponse:
        """The buildings, and the register with a status for each of its own."""
        chosen = scenes[scene]
        found, stem = chosen.found(), chosen.raster.stem
        if format == "gpkg":
            return FileResponse(found, filename=f"{stem}.gpkg")

        def write(folder: Path) -> None:
            names = ["buildings", "register"] if chosen.register else ["buildings"]
            write_layers(folder / f"{stem}.{format}", {n: read_layer(found, n) for n in names})

        return transfers.download(stem, write)

    return api
