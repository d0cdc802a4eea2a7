"""A table of opening ratios: a survey that people typed, or the table of ``muntin facade``."""

import re
from dataclasses import dataclass
from pathlib import Path

from muntin.errors import InputError
from muntin.io.azimuths import azimuth_in
from muntin.io.tables import Row, read_table
from muntin.tunnel.case import fraction_problem
from muntin.tunnel.measured import Measured, Ratio

_AZIMUTH_COLUMNS = ("azimuth_deg", "wall_azimuth_deg", "orientation")
_LIKE_AN_AZIMUTH = re.compile("azim|orient|direc|bearing|facing|compass|^(side|wall|facade)$")
_PHOTO_COLUMNS = ("window_to_wall_ratio", "ratio_low", "ratio_high")
_NO = ("false", "no", "0")


@dataclass(frozen=True)
class RatioLine:
    """A line that has a ratio. Without an azimuth, it is for all walls of its building."""

    place: str
    building_id: str | None
    azimuth_deg: float | None
    opening_ratio: float
    photo: Measured | None
    is_doubtful: bool

    def ratio(self, margin: float) -> Ratio:
        """A photo's line counts as its result would. An error's message is a clause."""
        if self.building_id is None:
            raise InputError("it has no building_id")
        if self.photo is None:
            return Ratio.around(self.opening_ratio, margin)
        if self.azimuth_deg is None:
            raise InputError("a photo shows one wall, so it needs an azimuth_deg")
        return self.photo.ratio(margin, is_doubtful=self.is_doubtful)


def read_ratio_table(path: Path) -> list[RatioLine]:
    """The lines, with those for whole buildings first, so that those for walls overrule them."""
    lines = filter(None, map(_line_of, read_table(path, ("building_id", "opening_ratio"))))
    return sorted(lines, key=lambda line: line.azimuth_deg is not None)


def _line_of(row: Row) -> RatioLine | None:
    if (ratio := _fraction(row, "opening_ratio")) is None:
        return None
    photo = None
    if row.text("needs_review"):
        figures = (_fraction(row, column) for column in _PHOTO_COLUMNS)
        photo = Measured(ratio, *(ratio if each is None else each for each in figures))
    is_doubtful = (row.text("needs_review") or _NO[0]).casefold() not in _NO
    return RatioLine(row.place, row.text("building_id"), _azimuth(row), ratio, photo, is_doubtful)


def _fraction(row: Row, column: str) -> float | None:
    value = row.number(column)
    if value is not None and (problem := fraction_problem(value, 1)):
        raise row.error(column, problem)
    return value


def _azimuth(row: Row) -> float | None:
    """A misspelt column must not turn one wall's ratio into the whole building's."""
    for column in filter(row.value, _AZIMUTH_COLUMNS):
        return azimuth_in(row, column)
    if row.cells.keys().isdisjoint(_AZIMUTH_COLUMNS):
        for column in filter(_LIKE_AN_AZIMUTH.search, row.cells):
            raise row.error(column, "name this column azimuth_deg")
    return None
