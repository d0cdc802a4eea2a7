"""One aerial scene in the work folder."""

import shutil
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from PIL import Image
from pydantic import BaseModel, Field

from muntin.errors import OutputError, UsageError
from muntin.io.atomic import write_atomically
from muntin.io.imagery import Mosaic
from muntin.records.geometry import Box
from muntin.service.web.jpeg import reduced_jpeg
from muntin.service.web.registers import checked_register
from muntin.service.web.scene_pictures import MAX_PICTURE_SIDE, open_mosaic, picture_of

STORED_VIEW = ".scene"


class SceneView(BaseModel):
    """A scene. ``width`` and ``height`` are null while the size of its pixels is unknown."""

    id: str
    name: str
    state: Literal["new", "waiting", "running", "done", "cancelled", "failed"] = "new"
    stage: str | None = None
    share: float = 0
    error: str | None = None
    width: int | None = None
    height: int | None = None
    resolution_m: float | None = None
    register_name: str | None = None
    buildings: int | None = None
    area_km2: float | None = None
    statuses: dict[str, int] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)


@dataclass(eq=False)
class Scene:
    """One raster, perhaps a register, and what was found."""

    folder: Path
    view: SceneView
    cancelled: threading.Event = field(default_factory=threading.Event)
    _drawing: threading.Lock = field(default_factory=threading.Lock)

    @property
    def is_busy(self) -> bool:
        """Whether a search is waiting or running."""
        return self.view.state in ("waiting", "running")

    @property
    def raster(self) -> Path:
        """The uploaded file."""
        return self.folder / "raster" / self.view.name

    @property
    def register(self) -> Path | None:
        """The known buildings, if there are any."""
        return self.folder / "register" / name if (name := self.view.register_name) else None

    def found(self, suffix: str = ".gpkg") -> Path:
        """The buildings as a ``.gpkg``, or as ``.json`` for drawing."""
        if self.view.state != "done":
            raise UsageError("The search for buildings has not finished.")
        return self.folder / f"buildings{suffix}"

    def mosaic(self) -> Mosaic:
        """The raster, on the grid that the page draws in."""
        return open_mosaic(self.raster, self.view.resolution_m)

    def picture(self, box: Box | None, side: int) -> bytes:
        """A part of the grid as a JPEG. The whole is kept, since it takes reading every pixel."""
        if box:
            return picture_of(self.mosaic(), box, side)
        overview = self.folder / ".overview.jpg"
        with self._drawing:
            if not overview.exists():
                mosaic = self.mosaic()
                whole = (0, 0, mosaic.width, mosaic.height)
                write_atomically(overview, picture_of(mosaic, whole, MAX_PICTURE_SIDE))
        with Image.open(overview) as picture:
            return reduced_jpeg(picture, side)

    def update(self, **changes: Any) -> None:
        """Change and store the view."""
        view = self.view.model_copy(update=changes)
        write_atomically(self.folder / STORED_VIEW, view.model_dump_json())
        self.view = view

    def end(self, **changes: Any) -> None:
        """Like ``update``, but the page hears of a search's end also if the disk is full."""
        try:
            self.update(**changes)
        except OutputError:
            self.view = self.view.model_copy(update=changes)

    def check_is_idle(self) -> None:
        """Its files must not change under a search."""
        if self.is_busy:
            raise UsageError("A search is running. Cancel it first.")

    def set_register(self, upload: Path) -> None:
        """Take a file of known buildings, and the folder that it is alone in."""
        path = checked_register(upload)
        self.check_is_idle()
        self.update(register_name=None, state="new")
        shutil.rmtree(self.folder / "register", ignore_errors=True)
        path.parent.rename(self.folder / "register")
        self.update(register_name=path.name)
