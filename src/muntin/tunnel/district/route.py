"""Curved tunnels, cut into short steps of the drive.

Each length of tunnel lets the ground sink in a round Gaussian bowl. Summed along a straight
line, the bowls are exactly Peck's trough with Attewell's face; along a curve, they follow it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Final, Literal, NamedTuple, Self

import numpy as np
import shapely

from muntin.arrays import Bools, Floats, Ints
from muntin.errors import InputError
from muntin.tunnel.beam import FACE_STEP_I

Direction = Literal["either", "forward", "backward"]

REACH_I: Final = 6.0
"""Beyond this many trough widths, settlement is under 2e-8 of its maximum and is left out."""
MAX_STEPS: Final = 2_000_000

# The columns of Drive.steps, and of Drive.bowls up to RADIUS.
X, Y, DEPTH, WIDTH_FACTOR, RADIUS, EAST, NORTH, LENGTH, CHAINAGE = range(9)
VOLUME: Final = 5

_GAUSS = (0.5 - 0.5 / 3**0.5, 0.5 + 0.5 / 3**0.5)


@dataclass(frozen=True)
class Bore:
    """One tunnel in true metres. All values are given at its points and are linear between them.

    Attributes:
        chainage_m: Ascending from 0.
        direction: Whether it is driven along its points, against them, or not yet known.
    """

    name: str
    points: Floats
    chainage_m: Floats
    axis_depth_m: Floats
    diameter_m: Floats
    volume_loss: Floats
    trough_width: Floats
    direction: Direction = "either"

    @cached_property
    def line(self) -> shapely.LineString:
        """The axis in plan."""
        return shapely.remove_repeated_points(shapely.LineString(self.points), 1e-9)

    @property
    def reach_m(self) -> float:
        """How far from the axis the ground can move."""
        return REACH_I * float((self.trough_width * self.axis_depth_m).max())

    def widened(self, factor: float) -> Self:
        """The same tunnel with a wider or narrower trough."""
        return replace(self, trough_width=self.trough_width * factor)

    def at(self, chainage_m: Floats) -> Floats:
        """x, y, axis depth, trough width factor, radius, and volume lost a metre, by last axis."""
        x, y, depth, width, diameter, loss = (
            np.interp(chainage_m, self.chainage_m, values)
            for values in (
                *self.points.T,
                *(self.axis_depth_m, self.trough_width, self.diameter_m, self.volume_loss),
            )
        )
        return np.stack([x, y, depth, width, diameter / 2, loss * np.pi * diameter**2 / 4], axis=-1)

    def faces(self, foundation_m: float) -> Floats:
        """Chainages from end to end, a quarter of a trough width apart at this foundation depth."""
        places = np.union1d(self.chainage_m, np.arange(0, self.chainage_m[-1], 5.0))
        at = self.at(places)
        widths = at[:, WIDTH_FACTOR] * np.maximum(at[:, DEPTH] - foundation_m, at[:, RADIUS])
        steps = np.diff(places) / (FACE_STEP_I * np.minimum(widths[1:], widths[:-1]))
        counted = np.concatenate([[0], np.cumsum(steps)])
        if counted[-1] > MAX_STEPS:
            raise InputError(
                f"Tunnel '{self.name}' needs more than {MAX_STEPS:,} steps of the face."
            )
        even = np.linspace(0, counted[-1], int(np.ceil(counted[-1])) + 1)
        return np.asarray(np.interp(even, counted, places))


@dataclass(frozen=True)
class Route:
    """Tunnels that are all built, so that their movements add up."""

    name: str
    bores: tuple[Bore, ...]

    def widened(self, factor: float) -> Self:
        """The same route with wider or narrower troughs."""
        return replace(self, bores=tuple(bore.widened(factor) for bore in self.bores))

    @cached_property
    def zone(self) -> shapely.Geometry:
        """The area in which the ground can move."""
        zone = shapely.union_all([b.line.simplify(0.1).buffer(b.reach_m) for b in self.bores])
        shapely.prepare(zone)
        return zone


class Drive(NamedTuple):
    """A route's steps, bore after bore, as arrays for compiled code.

    Attributes:
        steps: Steps, columns; the values at each step's middle.
        bowls: Steps, 2, columns; at the step's Gauss points, which integrate it to about 1e-6.
        first_steps: Where each bore begins, and where the last one ends.
        directions: Bores, 2; whether to drive forward, and backward.
        longest_step_m: With ``reach_m``, lets a search skip the steps far from a wall.
    """

    steps: Floats
    bowls: Floats
    first_steps: Ints
    directions: Bools
    longest_step_m: float
    reach_m: float


def drive_of(bores: Sequence[Bore], foundation_m: float) -> Drive:
    """Steps short enough for all foundations down to ``foundation_m``."""
    steps, bowls = [], []
    for bore in bores:
        faces = bore.faces(foundation_m)
        lengths = np.diff(faces)
        middles = faces[:-1] + lengths / 2
        chords = np.diff(bore.at(faces)[:, :2], axis=0)
        chords /= np.maximum(np.hypot(*chords.T), 1e-12)[:, None]
        steps.append(np.column_stack([bore.at(middles)[:, :VOLUME], chords, lengths, middles]))
        pairs = bore.at(faces[:-1, None] + np.outer(lengths, _GAUSS))
        pairs[..., VOLUME] *= lengths[:, None] / 2
        bowls.append(pairs)
    return Drive(
        np.concatenate(steps),
        np.concatenate(bowls),
        np.cumsum([0, *map(len, steps)]),
        np.array([[b.direction != "backward", b.direction != "forward"] for b in bores]),
        max(float(each[:, LENGTH].max()) for each in steps),
        max(bore.reach_m for bore in bores),
    )
