"""Folders of photos or masks as tasks."""

import math
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import TypeAdapter

from muntin.errors import InputError
from muntin.export.formats import Format, formats_named
from muntin.facade.scale import Known
from muntin.io import masks, photos, schemes
from muntin.io.documents import checked
from muntin.io.results import read_result
from muntin.jobs.batch import Summary
from muntin.jobs.facades import FacadeMaker, FacadeOptions, parse_photos
from muntin.jobs.inputs import Input, Inputs
from muntin.jobs.making import Maker, outdated_exports, process
from muntin.jobs.photo_table import PhotoTable
from muntin.jobs.places import Place, Places, with_ending
from muntin.jobs.regularize import MaskMaker, regularize_masks
from muntin.progress import Report
from muntin.service.queue.messages import PathText, Task
from muntin.service.queue.roots import Roots
from muntin.service.queue.work import CommaSeparated, Ending, Options, model_of

_MOST_PARTS = 2000
_Formats = Annotated[tuple[str, ...], CommaSeparated]
_Numbers = Annotated[tuple[float, ...] | None, CommaSeparated]


class _MaskOptions(Options):
    method: str = "auto"
    classes: PathText | None = None
    export: _Formats = ()


class _PhotoOptions(Options):
    model: PathText = "accurate"
    rectify: str = "auto"
    method: str = "auto"
    corners: _Numbers = None
    width_m: float | None = None
    height_m: float | None = None
    distance: _Numbers = None
    azimuth_deg: float | None = None
    building_id: str | None = None
    table: PathText | None = None
    gps: bool = False
    export: _Formats = ()


_MASK_OPTIONS, _PHOTO_OPTIONS = TypeAdapter(_MaskOptions), TypeAdapter(_PhotoOptions)


class _FolderWork:
    """The parts write each input's files. The whole job then finds them current, and adds up."""

    formats: Sequence[Format]

    def __init__(self, task: Task, roots: Roots) -> None:
        self.source, self.target = roots.inside(task.source), roots.inside(task.target)

    def _parts(self, suffixes: Collection[str], least: int) -> list[Any]:
        """Names are handed out here, in one place, so that no two parts write the same file."""
        inputs = Inputs([self.source], suffixes, self.target)
        if (count := inputs.count()) <= least:
            return []
        claimed = map(Places(self.target).claim, inputs)
        places = [(str(each.source.path), each.source.name, str(each.stem)) for each in claimed]
        size = max(least, math.ceil(count / _MOST_PARTS))
        return [places[start : start + size] for start in range(0, count, size)]

    def _make(self, part: list[tuple[str, str, str]], maker: Maker) -> list[str]:
        """Only here is it seen that a result changes, and so outdates its exports."""
        notes = []
        for path, name, stem in part:
            file = with_ending(Path(stem), ".json")
            stored = read_result(file) if file.exists() else None
            place = Place(Input(Path(path), name), Path(stem), stored)
            notes += outdated_exports(place, process(place, maker).result, self.formats)
        return list(dict.fromkeys(notes))


class MaskWork(_FolderWork):
    """``muntin regularize``."""

    def __init__(self, task: Task, roots: Roots) -> None:
        super().__init__(task, roots)
        given = checked(_MASK_OPTIONS, task.options, "The options")
        self._options = given.model_copy(update={"classes": _classes_of(given.classes, roots)})
        self._maker = MaskMaker(self._options.method, self._options.classes)
        self.formats = formats_named(self._options.export)

    def split(self) -> list[Any]:
        return self._parts(masks.SUFFIXES, least=32)

    def run(self, part: Any) -> list[str]:
        return self._make(part, self._maker)

    def finish(self, report: Report) -> Ending:
        options = self._options.model_dump()
        return _ending(regularize_masks([self.source], self.target, report, threads=1, **options))


class FacadeWork(_FolderWork):
    """``muntin facade``."""

    def __init__(self, task: Task, roots: Roots) -> None:
        super().__init__(task, roots)
        given = checked(_PHOTO_OPTIONS, task.options, "The options")
        self._options = FacadeOptions(
            model=model_of(given.model, roots),
            rectify=given.rectify,
            method=given.method,
            corners=given.corners,
            known=Known(**given.model_dump(include=set(vars(Known())))),
            table=roots.inside(given.table) if given.table else None,
            keep_position=given.gps,
            export=given.export,
        )
        self.formats = formats_named(given.export)

    def split(self) -> list[Any]:
        options = self._options
        # These hold for one photo only. The whole job refuses more before it writes anything.
        if options.corners or options.known != Known(building_id=options.known.building_id):
            return []
        if options.table:
            PhotoTable(options.table, options.known).check(
                Inputs([self.source], photos.SUFFIXES, self.target)
            )
        return self._parts(photos.SUFFIXES, least=1)

    def run(self, part: Any) -> list[str]:
        return self._make(part, FacadeMaker(self._options, threads=1))

    def finish(self, report: Report) -> Ending:
        return _ending(parse_photos([self.source], self.target, self._options, report, threads=1))


def _classes_of(given: str | None, roots: Roots) -> str | None:
    """A scheme's name or pairs as they are; a file must stand alone, and lie in the roots."""
    if not (given and any(suffix in given.lower() for suffix in schemes.FILE_SUFFIXES)):
        return given
    path = roots.inside(given)
    if not (path.suffix.lower() in schemes.FILE_SUFFIXES and path.is_file()):
        raise InputError(f"The option 'classes': there is no file {given}.")
    return str(path)


def _ending(summary: Summary) -> Ending:
    if set(summary.statuses) == {"error"}:
        raise InputError(f"No input could be used. {summary.problems[0]}")
    figures = {"inputs": summary.statuses.total(), "statuses": dict(summary.statuses)}
    return Ending([summary.table], figures, summary.problems, summary.notes)
