"""Opening ratios for walls, from facade results and from a table."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from muntin.arrays import Bools, Floats
from muntin.errors import InputError
from muntin.io.results import read_results
from muntin.records.facade import Facade
from muntin.records.result import Result
from muntin.tunnel.district.project import Project, located
from muntin.tunnel.district.ratio_table import read_ratio_table
from muntin.tunnel.district.stock import Stock
from muntin.tunnel.district.wall_finder import WallFinder
from muntin.tunnel.measured import Measured, Ratio

_UPPER_BOUND = ", upper bound"


@dataclass
class Openings:
    """One row for each wall.

    Attributes:
        ratio: What the assessment uses.
        bounds: Walls, 2; between which the true ratio should lie.
        sources: By row, the photo or table that gave the ratio. Other ratios are assumed.
        facades: By row, the facade that a photo shows.
        problems: The photos and lines that could not be used, and why.
    """

    ratio: Floats
    bounds: Floats
    sources: dict[int, str] = field(default_factory=dict)
    facades: dict[int, Facade] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    @property
    def is_assumed(self) -> Bools:
        """Whether nothing is known of a wall's openings."""
        return ~np.isin(np.arange(len(self.ratio)), list(self.sources))

    def give(self, wall: int, ratio: Ratio, source: str) -> None:
        """Set one wall's ratio."""
        self.ratio[wall], self.bounds[wall] = ratio.value, (ratio.low, ratio.high)
        self.sources[wall] = source


def load_openings(project: Project, folder: Path, stock: Stock) -> Openings:
    """Tie the project's facades and table to walls. Of two photos, the higher ratio counts."""
    count = len(stock.walls.owner)
    openings = Openings(
        np.full(count, float(project.assumed.opening_ratio)),
        np.tile(sorted(map(float, project.uncertainty.unknown_ratio_range)), (count, 1)),
    )
    finder, margin = WallFinder(stock), project.uncertainty.measured_ratio_margin
    if paths := [located(name, folder) for name in project.openings.facades]:
        _add_photos(openings, finder, paths, margin)
    if project.openings.table:
        _add_table(openings, finder, located(project.openings.table, folder), margin)
    return openings


def _add_photos(openings: Openings, finder: WallFinder, paths: list[Path], margin: float) -> None:
    def add(result: Result, facade: Facade) -> None:
        # A face around the corner has its direction from the main one, and so its doubts too.
        is_doubtful = facade.needs_review or result.main.needs_review
        ratio = Measured.of(facade).ratio(margin, is_doubtful=is_doubtful)
        wall = finder.wall_of(result, facade)
        if wall not in openings.sources or ratio.value > openings.ratio[wall]:
            openings.give(wall, ratio, f"photo {result.file}{_UPPER_BOUND * is_doubtful}")
            openings.facades[wall] = facade

    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"openings.facades: there is no {missing[0]}.")
    if tables := [path for path in paths if path.suffix.lower() == ".csv"]:
        raise InputError(
            f"openings.facades: {tables[0]} is a table. Name its folder, or give it as 'table'."
        )
    for path, result in read_results(paths):
        if isinstance(result, InputError):
            openings.problems.append(str(result))
            continue
        try:
            add(result, result.main)
        except InputError as reason:
            openings.problems.append(f"{path.name} is not used: {reason}.")
            continue
        for facade in result.facades[1:]:
            if facade.building_id is not None and facade.azimuth_deg is not None:
                with suppress(InputError):  # Nobody asked for it.
                    add(result, facade)
    if not (openings.sources or openings.problems):
        raise InputError(f"openings.facades: {paths[0]} holds no result of muntin facade.")


def _add_table(openings: Openings, finder: WallFinder, path: Path, margin: float) -> None:
    given: dict[int, bool] = {}  # By wall, whether its line named a direction.
    for line in read_ratio_table(path):
        try:
            ratio = line.ratio(margin)
            walls = finder.walls_facing(line.building_id, line.azimuth_deg)
        except InputError as reason:
            openings.problems.append(f"{line.place} is not used: {reason}.")
            continue
        has_direction = line.azimuth_deg is not None
        for wall in walls.tolist():
            if given.get(wall) != has_direction or ratio.value > openings.ratio[wall]:
                given[wall] = has_direction
                openings.give(wall, ratio, f"table {path.name}{_UPPER_BOUND * line.is_doubtful}")
