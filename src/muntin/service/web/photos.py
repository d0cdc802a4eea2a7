"""The photos in the work folder, each with its result in a folder named by its content."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from pathlib import Path

from PIL import Image

from muntin.errors import InputError, UsageError
from muntin.facade.parse import parse_photo
from muntin.facade.scale import Known
from muntin.facade.segmenter import load_segmenter
from muntin.io.atomic import write_atomically
from muntin.io.photos import SUFFIXES, read_photo
from muntin.io.results import read_result, write_result
from muntin.io.tables import Cell
from muntin.jobs.facades import FacadeMaker, FacadeOptions
from muntin.jobs.inputs import Input
from muntin.jobs.places import sha256_of
from muntin.jobs.rows import row_of
from muntin.jobs.stored import unique_name
from muntin.records.geometry import Point
from muntin.records.result import Result
from muntin.service.web.edits import Corners, Edit, carried_over, facts_of
from muntin.service.web.history import Direction, History
from muntin.service.web.jpeg import reduced_jpeg
from muntin.service.web.refusals import UnknownIdError
from muntin.service.web.transfer import Transfers
from muntin.service.web.wording import explained

MAX_PHOTOS = 10_000
ID_PATTERN = "[0-9a-f]" * 16
_PICTURE_SIDES = {"picture": 3000, "thumbnail": 160}


@dataclass(eq=False)
class Photo:
    """One photo. It is waiting until it has a ``row`` or an ``error``."""

    path: Path
    is_checked: bool = False
    row: dict[str, Cell] | None = None
    error: str | None = None
    lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def id(self) -> str:
        """The start of the file's SHA-256."""
        return self.path.parent.name

    @property
    def result_file(self) -> Path:
        """As ``muntin facade`` would name it."""
        return self.path.with_suffix(".json")

    @property
    def history(self) -> History:
        """The result's versions."""
        return History(self.result_file)

    def picture_file(self, size: str) -> Path:
        """An upright JPEG for the page: the ``picture`` or its ``thumbnail``."""
        return self.path.with_name(f".{size}.jpg")

    def result(self) -> Result:
        """As it stands, with all corrections."""
        if not self.result_file.exists():
            raise UsageError(self.error or f"{self.path.name} is still waiting for the model.")
        return read_result(self.result_file)

    def check(self, is_checked: bool) -> None:
        """Note that a person has, or has not, found the result right."""
        self.result()  # Nobody can have seen one that is not there yet.
        mark = self.path.with_name(".checked")
        if is_checked:
            mark.touch()
        else:
            mark.unlink(missing_ok=True)
        self.is_checked = is_checked

    def step(self, direction: Direction) -> None:
        """Undo or redo one edit."""
        with self.lock:
            self.history.step(direction)
            self.row = row_of(self.result())


class Photos:
    """Holds the photos, and parses new ones in the background. Threads may share it."""

    def __init__(self, folder: Path, transfers: Transfers, model: str, threads: int | None) -> None:
        folder.mkdir(exist_ok=True)
        self._transfers = transfers
        self._folder, self._model, self._threads = folder, model, threads
        self._lock, self._pool = threading.Lock(), ThreadPoolExecutor(1)
        self._photos: dict[str, Photo] = {}
        self._stems: set[str] = set()
        paths = (p for p in folder.glob(f"{ID_PATTERN}/[!.]*") if p.suffix.lower() in SUFFIXES)
        for path in sorted(paths, key=lambda p: (not Photo(p).result_file.exists(), p.name)):
            self._stems.add(path.stem.casefold())
            self._take_in(path)

    def __getitem__(self, id_: str) -> Photo:
        if (photo := self._photos.get(id_)) is None:
            raise UnknownIdError("There is no such photo.")
        if photo.row is None and photo.result_file.exists():
            self._load(photo)  # Just after a start, ahead of its turn.
        return photo

    def all(self) -> list[Photo]:
        """By name."""
        with self._lock:
            return sorted(self._photos.values(), key=lambda photo: photo.path.name.casefold())

    def add(self, upload: Path) -> Photo:
        """Take a file, and the folder that it is alone in. The same content is held only once."""
        id_ = sha256_of(upload)[: ID_PATTERN.count("[")]
        if id_ not in self._photos:
            if len(self._photos) >= MAX_PHOTOS:
                raise InputError(f"A work folder holds {MAX_PHOTOS} photos. Start another.")
            _write_pictures(Photo(upload))
        with self._lock:
            if id_ not in self._photos:
                suffix = upload.suffix if upload.suffix.lower() in SUFFIXES else ".jpg"
                name = unique_name(upload.stem, self._stems) + suffix
                upload.rename(upload.with_name(name))
                self._take_in(upload.parent.rename(self._folder / id_) / name)
            elif (photo := self._photos[id_]).error:
                self._take_in(photo.path)
            return self._photos[id_]

    def remove(self, photo: Photo) -> None:
        """Delete the work folder's copy, with its result and corrections."""
        with photo.lock, self._lock:
            if self._photos.pop(photo.id, None):
                self._stems.discard(photo.path.stem.casefold())
                self._transfers.discard(photo.path.parent)

    def edit(self, photo: Photo, edit: Edit) -> None:
        """Apply and store a correction."""
        with photo.lock:
            old = photo.result()
            if isinstance(edit, Corners):
                new = carried_over(old, self._parse(photo, edit.corners, Known(**facts_of(old))))
            else:
                new = edit.applied_to(old)
            row = row_of(new)
            photo.history.save(new)
            photo.row = row

    def close(self) -> None:
        """Stop after the photo in hand. The others are parsed at the next start."""
        self._pool.shutdown(cancel_futures=True)

    def _take_in(self, path: Path) -> None:
        photo = Photo(path, path.with_name(".checked").exists())
        self._photos[photo.id] = photo
        self._pool.submit(self._load, photo)

    def _load(self, photo: Photo) -> None:
        with photo.lock:
            try:
                if not photo.result_file.exists():
                    write_result(photo.result_file, self._parse(photo, None, Known()))
                photo.row = row_of(read_result(photo.result_file))
            except Exception as error:  # One photo must not stop the rest.
                photo.error = explained(error, self._folder)

    def _parse(self, photo: Photo, corners: Sequence[Point] | None, known: Known) -> Result:
        """The result of ``muntin facade``, without the mask and overlay that it also makes."""
        flat = tuple(chain(*corners)) if corners else None
        options, path = FacadeOptions(model=self._model, corners=flat, known=known), photo.path
        settings = FacadeMaker(options, self._threads).settings(Input(path, path.name))
        model = load_segmenter(self._model, self._threads)
        result = parse_photo(path, model=model, corners=corners, **asdict(known)).result
        return replace(result, input_sha256=sha256_of(path), settings=settings)


def _write_pictures(photo: Photo) -> None:
    """Browsers cannot show HEIC or TIFF, and a phone's full size would slow the page."""
    picture = Image.fromarray(read_photo(photo.path, enough_pixels=3_000_000).pixels)
    for size, side in _PICTURE_SIDES.items():
        write_atomically(photo.picture_file(size), reduced_jpeg(picture, side))
