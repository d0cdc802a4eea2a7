"""A CSV table that says what is known about each photo."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePosixPath

from muntin.errors import InputError, UsageError
from muntin.facade.scale import Known
from muntin.io.azimuths import azimuth_in
from muntin.io.documents import suggestion
from muntin.io.tables import Row, read_table
from muntin.jobs.inputs import Input
from muntin.records.walls import Names

_DISTANCE = ("x1", "y1", "x2", "y2", "distance_m")
_COLUMNS = (
    *("width_m", "height_m", *_DISTANCE),
    *("azimuth_deg", "orientation", "building_id", "corners"),
)


def parse_numbers(text: str | None) -> tuple[float, ...] | None:
    """Numbers with spaces, commas, semicolons or brackets between them."""
    try:
        return None if text is None else tuple(map(float, re.findall(r"[^\s,;()\[\]]+", text)))
    except ValueError:
        raise UsageError(f"'{text}' is not a list of numbers.") from None


def check_corners(corners: tuple[float, ...] | None) -> None:
    """Refuse what is not four points."""
    if corners is not None and len(corners) != 8:
        raise UsageError("The corners are eight numbers: x1,y1,x2,y2,x3,y3,x4,y4.")


@dataclass(frozen=True)
class _Line:
    place: str
    known: Known
    corners: tuple[float, ...] | None = None


class PhotoTable:
    """Rows by photo. A row's ``file`` is the photo's name, with or without folders and suffix."""

    def __init__(self, path: Path | None, for_all: Known) -> None:
        self._for_all = _Line("", for_all)
        self._lines: dict[str, _Line] = {}
        rows = read_table(path, ["file"]) if path else []
        self._other_columns = _other_columns(path, rows) if path else []
        for row in rows:
            key = _key(row.text("file") or "")
            if not key or key in self._lines:
                raise row.error("file", "the photo is named twice" if key else "it is empty")
            self._lines[key] = _line_of(row, for_all)

    def known_of(self, source: Input) -> Known:
        """What the photo's row says, if it has one."""
        return self._line_for(source).known

    def corners_of(self, source: Input) -> tuple[float, ...] | None:
        """The corners in the photo's row."""
        return self._line_for(source).corners

    def check(self, inputs: Iterable[Input]) -> list[str]:
        """Refuse a row that fits several photos, or a table that fits none; note what is unused."""
        if not self._lines:
            return []
        used: dict[str, str] = {}
        without_row = Names()
        for source in inputs:
            if not (place := self._line_for(source).place):
                without_row.add(source.name)
            elif place in used:
                raise InputError(
                    f"{place} fits both {used[place]} and {source.name}. "
                    "Write the photo's folder and suffix too."
                )
            used[place] = source.name
        unused = [line.place for line in self._lines.values() if line.place not in used]
        if len(unused) == len(self._lines):
            raise InputError(f"{unused[0]}: no row of the table names one of the photos.")
        notes = [f"Rows that name no photo: {len(unused)}, first {each}." for each in unused[:1]]
        if without_row.count:
            notes.append(f"The table has no row for {without_row}.")
        if self._other_columns:
            notes.append(f"Columns that are not used: {', '.join(self._other_columns[:10])}.")
        return notes

    def _line_for(self, source: Input) -> _Line:
        spellings = _spellings(source) if self._lines else ()
        return next((self._lines[key] for key in spellings if key in self._lines), self._for_all)


def _key(name: str) -> str:
    """macOS stores an accented letter as two characters, a spreadsheet as one."""
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").casefold()


def _spellings(source: Input) -> Iterator[str]:
    """From the whole path down to the bare stem."""
    parts = PurePosixPath(_key(str(source.path.absolute()))).parts
    for start in range(len(parts)):
        tail = PurePosixPath(*parts[start:])
        yield from (str(tail), str(tail.with_suffix("")))


def _other_columns(path: Path, rows: Iterable[Row]) -> list[str]:
    """Those that say nothing to Muntin. One that looks like a slip for ours is an error."""
    columns = {column for row in rows for column in row.cells}
    others = sorted(columns - {*_COLUMNS, "file", ""})
    for column in others:
        if hint := suggestion(column, set(_COLUMNS) - columns):
            raise InputError(f"{path} has the unknown column '{column}'.{hint}")
    if not columns & set(_COLUMNS):
        raise InputError(f"{path} needs rows, and some of the columns {', '.join(_COLUMNS)}.")
    return others


def _line_of(row: Row, for_all: Known) -> _Line:
    distance = [number for column in _DISTANCE if (number := row.number(column)) is not None]
    direction = "azimuth_deg" if row.value("azimuth_deg") else "orientation"
    try:
        known = Known(
            width_m=row.number("width_m"),
            height_m=row.number("height_m"),
            distance=tuple(distance) or None,
            azimuth_deg=azimuth_in(row, direction),
            building_id=row.value("building_id"),
        )
        check_corners(corners := parse_numbers(row.value("corners")))
    except UsageError as error:
        raise InputError(f"{row.place}: {error}") from None
    facts = {name: value for name, value in asdict(known).items() if value is not None}
    return _Line(row.place, replace(for_all, **facts), corners)
