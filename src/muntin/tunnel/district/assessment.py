"""What one route does to every building."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from muntin.arrays import Bools, Floats, Ints
from muntin.progress import Report, silent
from muntin.tunnel import beam
from muntin.tunnel.district import chances
from muntin.tunnel.district.openings import Openings
from muntin.tunnel.district.outlines import frontages, party_walls
from muntin.tunnel.district.project import Project
from muntin.tunnel.district.route import Route
from muntin.tunnel.district.stock import Stock
from muntin.tunnel.district.sweep import WALL, Beams, sweep

# The columns of strains: the ratio as used, no openings, then the ratios that are tried.
AS_USED, SOLID, TRIED = 0, 1, slice(2, None)


@dataclass(frozen=True)
class Trials:
    """Each wall near the route, and again where it is part of a block's wall. Ordered by owner.

    Attributes:
        wall: The row among the stock's walls.
        wants_photo: Whether its ratio is assumed, and it is not hidden by a neighbour.
    """

    beams: Beams
    wall: Ints
    owner: Ints
    in_block: Bools
    wants_photo: Bools


@dataclass(frozen=True)
class RouteAssessment:
    """One route's result. ``strains`` and ``findings`` have a row a trial, the rest a building.

    Attributes:
        is_near: Whether the ground can move under the building.
        obstacles: By row, why a building is not assessed.
        probabilities: Buildings, categories.
        photo_value: By how many categories photos of its walls are expected to move the answer.
    """

    route: Route
    trials: Trials
    strains: Floats
    findings: np.ndarray
    is_near: Bools
    obstacles: dict[int, str]
    probabilities: Floats
    photo_value: Floats

    def largest(self, values: Floats) -> Floats:
        """Each building's largest value among its trials; 0 without any."""
        return _largest(values, self.trials.owner, len(self.is_near))

    @cached_property
    def is_assessed(self) -> Bools:
        """Whether the building has a category."""
        return ~np.isin(np.arange(len(self.is_near)), list(self.obstacles))

    @cached_property
    def strain(self) -> Floats:
        """The largest tensile strain; NaN if not assessed."""
        return np.where(self.is_assessed, self.largest(self.strains[:, AS_USED]), np.nan)

    @cached_property
    def category(self) -> Ints:
        """0 to 4, and -1 if not assessed."""
        return np.where(self.is_assessed, categories_of(self.strain), -1)

    @cached_property
    def governing(self) -> Ints:
        """The trial with the building's largest strain; -1 if there is no strain."""
        strains, owners = self.strains[:, AS_USED], self.trials.owner
        rows = np.flatnonzero((strains == self.strain[owners]) & (strains > 0))[::-1]
        governing = np.full(len(self.is_near), -1)
        governing[owners[rows]] = rows
        return governing


def categories_of(strains: Floats) -> Ints:
    """The damage category of each strain."""
    return np.searchsorted(beam.STRAIN_LIMITS, strains, side="right")


def assess_route(
    stock: Stock,
    openings: Openings,
    route: Route,
    project: Project,
    *,
    threads: int = 1,
    report: Report = silent,
) -> RouteAssessment:
    """Assess every building alone and in its block, and keep the worse."""
    count, spread = len(stock.ids), project.uncertainty
    is_near = shapely.intersects(route.zone, stock.outlines)
    trials = _trials(stock, openings, is_near & stock.is_assessable, project)

    stage, sweeps = f"Route {route.name}", 3 if spread.trough_width_cov else 1

    def swept(beams: Beams, factor: float, sweeps_done: int) -> tuple[Floats, np.ndarray]:
        def told(_: str, share: float) -> None:
            report(stage, (sweeps_done + share) / sweeps)

        return sweep(beams, route.widened(factor), project.method, threads=threads, report=told)

    strains, findings = swept(trials.beams, 1, 0)
    by_width = np.stack([strains] * 3)
    if spread.trough_width_cov:
        rows = np.flatnonzero(strains.max(axis=1, initial=0) > chances.NEGLIGIBLE_STRAIN)
        narrow, wide = chances.width_factors(spread.trough_width_cov)
        for number, (index, factor) in enumerate(((0, narrow), (2, wide)), start=1):
            other, found = swept(trials.beams.taken(rows), factor, number)
            by_width[index, rows] = np.where(
                np.isnan(found["crown"])[:, None], other, strains[rows]
            )
    report(stage, 1)
    probabilities, photo_value = _chances(by_width, trials, count, spread.volume_loss_cov)

    obstacles = dict(stock.obstacles)
    for row in np.flatnonzero(~np.isnan(findings["crown"])):
        owner = int(trials.owner[row])
        assumed = "assumed " if stock.assumed["foundation_depth"][owner] else ""
        obstacles[owner] = (
            f"its {assumed}foundation_depth_m of {stock.foundation_m[owner]:g} m reaches the "
            f"tunnel's crown at {findings['crown'][row]:.1f} m"
        )
    return RouteAssessment(
        route, trials, strains, findings, is_near, obstacles, probabilities, photo_value
    )


def _trials(stock: Stock, openings: Openings, wanted: Bools, project: Project) -> Trials:
    own = stock.walls
    rows = np.flatnonzero(wanted[own.owner])
    fronts = frontages(np.where(stock.is_assessable, stock.outlines, None), own, wanted)  # type: ignore[call-overload]
    blocks = fronts.block_walls
    wall = np.concatenate([rows, fronts.wall])
    owner = own.owner[wall]

    walls = np.zeros(len(wall), WALL)
    walls["x"], walls["y"] = np.concatenate([own.start[rows], blocks.start]).T
    walls["east"], walls["north"] = np.concatenate([own.unit[rows], blocks.unit]).T
    walls["length"] = walls["last"] = np.concatenate([own.length[rows], blocks.length])
    walls["first"][len(rows) :], walls["last"][len(rows) :] = fronts.span.T
    walls["foundation"] = stock.foundation_m[owner]
    ratios = np.array([beam.E_OVER_G.get(structure, np.nan) for structure in stock.structures])
    walls["e_over_g"] = ratios[owner]

    eaves = np.tile(np.array(project.assumed.eaves_height_m, float), (len(wall), 1))
    is_known = ~stock.assumed["eaves_height"][owner]
    eaves[is_known] = np.nan
    eaves[is_known, 0] = stock.eaves_m[owner[is_known]]
    heights = np.minimum(eaves + walls["foundation"][:, None], project.method.H_cap or np.inf)

    is_hidden = np.zeros(len(own.owner), bool)
    is_hidden[rows] = party_walls(stock.outlines, own, rows)
    is_assumed = openings.is_assumed[wall]
    used, (low, high) = openings.ratio[wall, None], openings.bounds[wall].T[..., None]
    tried = low + chances.RATIO_SHARES * (high - low)
    tried = np.where((is_assumed & is_hidden[wall])[:, None], used, tried)
    factors = stiffness_factors(np.column_stack([used, np.zeros(len(wall)), tried]))
    if project.method.opening_model == "none":
        factors[:] = 1

    order = np.argsort(owner, kind="stable")
    return Trials(
        Beams(walls, heights, factors).taken(order),
        wall[order],
        owner[order],
        order >= len(rows),
        (is_assumed & ~is_hidden[wall])[order],
    )


def stiffness_factors(ratios: Floats) -> Floats:
    """f_alpha of each opening ratio."""
    return np.asarray(np.interp(ratios, beam.OPENING_RATIOS, beam.STIFFNESS_FACTORS))


def _chances(
    by_width: Floats, trials: Trials, count: int, volume_loss_cov: float
) -> tuple[Floats, Floats]:
    """Each building's probabilities, and the worth of photographing it."""
    strains = by_width.transpose(1, 0, 2)
    used, tried = strains[..., :1], strains[..., TRIED]
    photographed = np.where(trials.wants_photo[:, None, None], tried, used)
    used, tried, photographed = (
        _largest(s, trials.owner, count) for s in (used, tried, photographed)
    )
    rows = np.flatnonzero(np.maximum(used, tried).max(axis=(1, 2)) > chances.NEGLIGIBLE_STRAIN)
    used, tried, photographed = (
        chances.chances_of_reaching(each[rows].transpose(1, 0, 2), volume_loss_cov)
        for each in (used, tried, photographed)
    )
    reaching, value = np.zeros((count, len(beam.STRAIN_LIMITS))), np.zeros(count)
    reaching[rows] = tried.mean(axis=1)
    value[rows] = np.abs((used - photographed).sum(axis=2)).mean(axis=1)
    return chances.by_category(reaching), value


def _largest(values: Floats, owners: Ints, count: int) -> Floats:
    largest = np.zeros((count, *values.shape[1:]))
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    largest[owners[firsts]] = np.maximum.reduceat(values, firsts)
    return largest
