"""The beam method for many walls, at every position of every face."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from muntin.arrays import Floats, Ints
from muntin.compiled import compiled
from muntin.cores import in_order
from muntin.progress import Report, silent
from muntin.tunnel import beam
from muntin.tunnel.beam import END_MARGIN_M, FACE_MARGIN_I, FLAT_M
from muntin.tunnel.case import Method
from muntin.tunnel.district.nearby import cutoff_span, find_steps, is_passing
from muntin.tunnel.district.profile import (
    COLUMNS,
    SAMPLES_PER_I,
    SLOPE,
    U,
    W,
    add_step,
    crossing,
    find_inflections,
    largest,
    value_at,
)
from muntin.tunnel.district.route import CHAINAGE, LENGTH, Drive, Route, drive_of
from muntin.tunnel.wall import cutoffs_of

WALL = np.dtype(
    [(name, float) for name in "x y east north length foundation e_over_g first last".split()]  # noqa: SIM905
)
"""Start, unit direction and length. Only segments that touch ``first`` to ``last`` count."""

FINDING = np.dtype(
    [
        *((name, float) for name in ("settlement", "slope", "crown")),
        *((name, float) for name in ("distance", "chainage", "axis_depth")),
        *((name, float) for name in ("strain", "height", "cutoff", "face", "s1", "s2", "s_delta")),
        *((name, float) for name in ("w1", "w2", "delta", "u1", "u2")),
        *((name, np.int64) for name in ("bore", "backward", "others")),
    ]
)
"""A wall's largest movements, its nearest tunnel, and the stage and segment that govern.

``crown`` is the depth of a crown that the foundation reaches, else NaN. ``face`` is NaN once
``bore`` is finished; ``others`` has a bit for each other bore that is. ``delta`` is negative in
hogging.
"""

_CHUNK = 4000
_DEPTH_CLASS_M = 2.0
_NOISE = 1e-6  # Of the trough's own curvature: below it, a sign means nothing.

_beam_strains = compiled(beam.beam_strains)


class Beams(NamedTuple):
    """The walls to assess.

    Attributes:
        walls: Of type ``WALL``.
        heights: Walls, candidates, padded with NaN; the worst counts.
        factors: Walls, variants; values of f_alpha. The first is the one that findings describe.
    """

    walls: np.ndarray
    heights: Floats
    factors: Floats

    def taken(self, rows: Ints) -> "Beams":
        """Some of the walls."""
        return Beams(self.walls[rows], self.heights[rows], self.factors[rows])


class _Rules(NamedTuple):
    shear_coefficient: float
    whole_wall: bool
    cutoff_i: float
    ignore_compression: bool
    weaken_diagonal: bool


def sweep(
    beams: Beams, route: Route, method: Method, *, threads: int = 1, report: Report = silent
) -> tuple[Floats, np.ndarray]:
    """Each wall's largest strain for each factor, and its ``FINDING``.

    Each bore is driven past the wall, with every choice of the other bores finished or not begun.
    """
    cutoffs = cutoffs_of(method)
    rules = _Rules(
        float(method.shear_coefficient),
        None in cutoffs,
        float(cutoffs[-1] or 0),
        method.compression == "ignore",
        method.opening_model == "inertia",
    )
    strains, findings = np.zeros(beams.factors.shape), np.zeros(len(beams.walls), FINDING)
    findings["distance"], findings["crown"] = np.inf, np.nan

    def run(drive: Drive, rows: Ints) -> int:
        part, found = strains[rows], findings[rows]
        _sweep_walls(beams.taken(rows), drive, rules, part, found)
        strains[rows], findings[rows] = part, found
        return len(rows)

    # Deeper foundations need shorter steps, which the others should not pay for.
    depths = np.ceil(beams.walls["foundation"] / _DEPTH_CLASS_M) * _DEPTH_CLASS_M
    done = 0
    for depth in np.unique(depths):
        drive, rows = drive_of(route.bores, depth), np.flatnonzero(depths == depth)
        chunks = np.array_split(rows, math.ceil(len(rows) / _CHUNK))
        for count in in_order(partial(run, drive), chunks, threads):
            done += count
            report(route.name, done / len(depths))
    return strains, findings


@compiled
def _sweep_walls(
    beams: Beams, drive: Drive, rules: _Rules, strains: Floats, findings: np.ndarray
) -> None:
    steps, bowls, bores = drive.steps, drive.bowls, len(drive.directions)
    near, bounds = np.empty(len(steps), np.int64), np.empty(bores + 1, np.int64)
    spans = np.empty((bores, 2))
    for row in range(len(beams.walls)):
        wall, finding = beams.walls[row], findings[row]
        narrowest, sharpest = find_steps(wall, drive, near, bounds, finding)
        if not sharpest or not math.isnan(finding["crown"]):
            continue
        line = (wall["x"], wall["y"], wall["east"], wall["north"])
        cells = max(math.ceil(wall["length"] / narrowest * SAMPLES_PER_I), 2)
        cell_m = wall["length"] / cells
        noise = _NOISE * sharpest * cell_m**2
        profile, ends = np.empty((cells + 1, COLUMNS)), np.empty(cells + 1)
        heights, factors, worst = beams.heights[row], beams.factors[row], strains[row]
        present = 0
        for bore in range(bores):
            spans[bore, 0], spans[bore, 1] = cutoff_span(
                wall, steps, near[bounds[bore] : bounds[bore + 1]], rules.cutoff_i
            )
            present |= (bounds[bore + 1] > bounds[bore]) << bore
        finished = np.zeros((bores, cells + 1, COLUMNS))
        if present & (present - 1):  # More than one bore is near.
            for bore in range(bores):
                for step in near[bounds[bore] : bounds[bore + 1]]:
                    add_step(finished[bore], bowls, step, line, wall["foundation"], cell_m)

        for stage in range(bores << (bores + 1)):
            bore, others, backward = stage >> (bores + 1), stage >> 1 & (1 << bores) - 1, stage & 1
            built = others | 1 << bore
            if others == built or built & ~present or not drive.directions[bore, backward]:
                continue
            profile[:] = 0
            low, high = math.inf, -math.inf
            for other in range(bores):
                if built >> other & 1:
                    low, high = min(low, spans[other, 0]), max(high, spans[other, 1])
                if others >> other & 1:
                    profile += finished[other]
            cut = (max(low / cell_m, 0.0), min(high / cell_m, float(cells)))
            count = bounds[bore + 1] - bounds[bore]
            for index in range(count):
                step = near[bounds[bore] + (count - 1 - index if backward else index)]
                add_step(profile, bowls, step, line, wall["foundation"], cell_m)
                is_finished = index == count - 1
                if not (is_finished or is_passing(wall, steps, step, FACE_MARGIN_I)):
                    continue
                if is_finished and others >> bore:
                    continue  # The same finished bores come again, with the last of them driven.
                before = finding["strain"]
                _assess(profile, ends, noise, cut, wall, heights, factors, rules, worst, finding)
                if finding["strain"] > before:
                    face = steps[step, CHAINAGE] + steps[step, LENGTH] * (0.5 - backward)
                    finding["face"] = math.nan if is_finished else face
                    finding["bore"], finding["backward"], finding["others"] = bore, backward, others


@compiled
def _assess(
    profile: Floats,
    ends: Floats,
    noise: float,
    cut: tuple[float, float],
    wall: np.void,
    heights: Floats,
    factors: Floats,
    rules: _Rules,
    worst: Floats,
    finding: np.void,
) -> None:
    """Raise ``worst`` and ``finding`` to what this profile does to the wall."""
    cells = float(len(profile) - 1)
    cell_m = wall["length"] / cells
    first, last = wall["first"] / cell_m, wall["last"] / cell_m
    finding["settlement"] = max(finding["settlement"], largest(profile, W, first, last))
    finding["slope"] = max(finding["slope"], largest(profile, SLOPE, first, last) / cell_m)
    count = find_inflections(profile, noise, ends)
    ends[count] = cells
    for is_cut in range(1 - rules.whole_wall, 1 + (rules.cutoff_i > 0)):
        low, high = cut if is_cut else (0.0, cells)
        if is_cut and rules.whole_wall and high - low == cells:
            break
        for index in range(count + 1):
            s1, s2 = max(ends[index - 1] if index else 0.0, low), min(ends[index], high)
            length = (s2 - s1) * cell_m
            if length <= END_MARGIN_M or s2 <= first or s1 >= last:
                continue
            w1, w2 = value_at(profile, W, s1), value_at(profile, W, s2)
            u1, u2 = value_at(profile, U, s1), value_at(profile, U, s2)
            chord = (w2 - w1) / (s2 - s1)
            farthest = crossing(profile, SLOPE, chord, s1, s2)
            delta = value_at(profile, W, farthest) - w1 - chord * (farthest - s1)
            delta = delta if abs(delta) >= FLAT_M else 0.0
            eps_h = max(u2 - u1, 0.0) / length if rules.ignore_compression else (u2 - u1) / length
            for candidate in range(len(heights)):
                height = heights[candidate]
                if math.isnan(height):
                    break
                for variant in range(len(factors)):
                    f = factors[variant]
                    _, _, bending, diagonal = _beam_strains(
                        delta,
                        length,
                        height,
                        eps_h,
                        wall["e_over_g"],
                        rules.shear_coefficient,
                        f,
                        f if rules.weaken_diagonal else 1.0,
                    )
                    worst[variant] = max(worst[variant], bending, diagonal)
                if worst[0] > finding["strain"]:
                    finding["strain"], finding["height"] = worst[0], height
                    finding["cutoff"] = rules.cutoff_i if is_cut else math.nan
                    finding["s1"], finding["s2"] = s1 * cell_m, s2 * cell_m
                    finding["w1"], finding["w2"], finding["u1"], finding["u2"] = w1, w2, u1, u2
                    finding["delta"], finding["s_delta"] = delta, farthest * cell_m
