"""The aerial scenes in the work folder, and the search for their buildings."""

import json
import logging
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pydantic import ValidationError

from muntin.errors import InputError, UsageError
from muntin.io.atomic import write_atomically
from muntin.jobs.footprints import Request, find_footprints
from muntin.service.web.refusals import UnknownIdError
from muntin.service.web.scene import STORED_VIEW, Scene, SceneView
from muntin.service.web.scene_pictures import open_mosaic
from muntin.service.web.scene_shapes import shapes_of
from muntin.service.web.transfer import Transfers
from muntin.service.web.wording import explained, for_page

MAX_SCENES = 200
_log = logging.getLogger(__name__)


class _CancelledError(Exception):
    """Stops a search from within its progress report."""


class Scenes:
    """Holds the scenes, and searches one at a time in the background."""

    def __init__(self, folder: Path, transfers: Transfers, model: str, threads: int | None) -> None:
        folder.mkdir(exist_ok=True)
        self._transfers = transfers
        self._folder, self._model, self._threads = folder, model, threads
        self._lock, self._pool = threading.Lock(), ThreadPoolExecutor(1)
        self._scenes: dict[str, Scene] = {}
        for stored in folder.glob(f"*/{STORED_VIEW}"):
            try:
                scene = Scene(stored.parent, SceneView.model_validate_json(stored.read_bytes()))
            except ValidationError:  # As after a power cut.
                _log.warning("%s is damaged, so that scene is left out.", stored)
                continue
            if scene.is_busy:
                scene.end(state="cancelled")
            self._scenes[scene.view.id] = scene

    def __getitem__(self, id_: str) -> Scene:
        if (scene := self._scenes.get(id_)) is None:
            raise UnknownIdError("There is no such scene.")
        return scene

    def all(self) -> list[Scene]:
        """By name."""
        return sorted(self._scenes.copy().values(), key=lambda scene: scene.view.name.casefold())

    def add(self, upload: Path) -> Scene:
        """Take an uploaded raster."""
        if len(self._scenes) >= MAX_SCENES:
            raise InputError(f"A work folder holds {MAX_SCENES} scenes. Remove some.")
        view = SceneView(id=secrets.token_hex(8), name=upload.name)
        try:
            mosaic = open_mosaic(upload, None)
            view.width, view.height = mosaic.width, mosaic.height
        except UsageError:
            pass  # A plain picture: its pixel size comes with the search.
        # Built among the transfers, so that a kill or a full disk leaves no unlisted raster.
        scene = Scene(upload.parent / view.id, view)
        scene.raster.parent.mkdir(parents=True)
        upload.rename(scene.raster)
        scene.update()
        scene.folder = scene.folder.rename(self._folder / view.id)
        self._scenes[view.id] = scene
        return scene

    def remove(self, scene: Scene) -> None:
        """Delete the work folder's copy, with all that was found."""
        with self._lock:
            scene.check_is_idle()
            if self._scenes.pop(scene.view.id, None):
                self._transfers.discard(scene.folder)

    def start(self, scene: Scene, resolution_m: float | None) -> None:
        """Queue the search. One that was cancelled goes on where it stopped."""
        with self._lock:
            scene.check_is_idle()
            resolution_m = resolution_m or scene.view.resolution_m
            mosaic = open_mosaic(scene.raster, resolution_m)
            scene.update(resolution_m=resolution_m, width=mosaic.width, height=mosaic.height)
            scene.update(state="waiting", stage=None, share=0, error=None)
            scene.cancelled = threading.Event()
            self._pool.submit(self._search, scene, scene.cancelled)

    def cancel(self, scene: Scene) -> None:
        """Stop the search, at the latest after the tile in hand."""
        with self._lock:
            scene.cancelled.set()
            if scene.view.state == "waiting":
                scene.end(state="cancelled")

    def close(self) -> None:
        """Cancel all searches, and wait for that."""
        for scene in self.all():
            self.cancel(scene)
        self._pool.shutdown()

    def _search(self, scene: Scene, cancelled: threading.Event) -> None:
        def report(stage: str, share: float) -> None:
            if cancelled.is_set():
                raise _CancelledError
            scene.view.stage, scene.view.share = stage, share

        with self._lock:
            if cancelled.is_set():
                return
            scene.view.state = "running"
        request = Request(
            inputs=(scene.raster,),
            output=scene.folder / "buildings.gpkg",
            model=self._model,
            resolution_m=scene.view.resolution_m,
            known=scene.register,
            self_contained=True,
            keep_tiles=True,  # A register may come later.
        )
        try:
            found = find_footprints(request, report, self._threads)
            shapes = shapes_of(request.output, scene.mosaic(), bool(scene.register))
            write_atomically(request.output.with_suffix(".json"), json.dumps(shapes))
        except _CancelledError:
            scene.end(state="cancelled")
        except Exception as error:  # The page must hear of every end.
            scene.end(state="failed", error=explained(error, self._folder))
        else:
            scene.end(
                state="done",
                buildings=found.buildings,
                area_km2=found.area_km2,
                statuses=found.statuses,
                notes=[for_page(note) for note in found.notes],
            )
