"""Divide a building into faces, by where its horizontal lines vanish."""

from dataclasses import dataclass

import numpy as np

from muntin.arrays import Bools, Floats, Ints
from muntin.facade import camera
from muntin.facade.vanishing import Segments, find_point, refine_point

_STRIPS = 48
_MOST_DIRECTIONS = 3
_CORNER_COST = 0.06  # Share of all horizontal line length that a corner must explain.
_LEAST_TURN_DEG = 22  # Lens distortion and noise alone make turns nearly as large.


@dataclass(frozen=True)
class Face:
    """A strip of the building between two verticals, given as ``position_along`` values."""

    low: float
    high: float
    horizontal: Floats
    segments: Segments


def find_vertical(segments: Segments) -> Floats | None:
    """Where verticals vanish, for a camera rolled by up to about 30°."""

    def is_plausible(points: Floats) -> Bools:
        upright = np.abs(points[:, 1])
        return np.asarray(
            (np.abs(points[:, 0]) < 0.6 * upright) & (np.abs(points[:, 2]) < 2.2 * upright)
        )

    return find_point(segments.weighted(np.abs(segments.directions[:, 1]) > 0.7), is_plausible)


def position_along(places: Floats, vertical: Floats) -> Floats:
    """Where the verticals through ``places`` cross the picture's middle row."""
    x, y = places.T
    return np.asarray((x * vertical[1] - y * vertical[0]) / (vertical[1] - y * vertical[2]))


def find_faces(segments: Segments, vertical: Floats, focal: float) -> list[Face]:
    """The building's faces from left to right; none if no horizontal lines agree."""
    towards = vertical[:2] - segments.middles * vertical[2]
    cosines = (towards * segments.directions).sum(axis=1) / np.linalg.norm(towards, axis=1)
    level = segments.weighted(np.abs(cosines) < 0.97)
    points = _horizontals(level, vertical, focal)
    if not points:
        return []
    positions = position_along(level.middles, vertical)
    borders = np.linspace(positions.min() - 1e-6, positions.max() + 1e-6, _STRIPS + 1)
    # A long segment speaks for every strip that it crosses.
    reach = np.abs(level.directions[:, 0]) * level.lengths / 2 + 1e-6
    covered = np.diff(np.clip((borders[:, None] - positions + reach) / (2 * reach), 0, 1), axis=0)
    support = covered @ (level.agreement(np.array(points)) * level.weights).T
    choice = _best_path(support, _CORNER_COST * support.max(axis=1).sum())
    starts = [0, *(np.flatnonzero(np.diff(choice)) + 1)]
    cuts = [-np.inf, *borders[starts[1:]], np.inf]

    def face_between(low: float, high: float, guess: Floats) -> Face:
        own = level.weighted((positions >= low) & (positions < high))
        return Face(low, high, refine_point(own, guess), own)

    faces: list[Face] = []
    for start, low, high in zip(starts, cuts, cuts[1:], strict=False):
        face = face_between(low, high, points[choice[start]])
        # Fitted to their own lines, two directions may turn out to be one.
        if faces and not _is_turned(face.horizontal, faces[-1].horizontal, focal):
            stronger = max(face, faces[-1], key=lambda each: each.segments.weights.sum())
            faces[-1] = face_between(faces[-1].low, high, stronger.horizontal)
        elif len(face.segments) >= 4:
            faces.append(face)
    return faces


def _is_turned(points: Floats, known: Floats, focal: float) -> Bools:
    cosines = camera.direction(points, focal) @ camera.direction(known, focal)
    return np.asarray(np.abs(cosines) < np.cos(np.radians(_LEAST_TURN_DEG)))


def _horizontals(segments: Segments, vertical: Floats, focal: float) -> list[Floats]:
    points: list[Floats] = []
    total = segments.weights.sum()

    def is_plausible(trials: Floats) -> Bools:
        plausible = camera.skew(trials, vertical) < 0.1
        for known in points:
            plausible &= _is_turned(trials, known, focal)
        return plausible

    while (
        len(points) < _MOST_DIRECTIONS and (point := find_point(segments, is_plausible)) is not None
    ):
        points.append(point)
        segments = segments.weighted(segments.agreement(point) < 0.15)
        if segments.weights.sum() < 1.5 * _CORNER_COST * total:
            break
    return points


def _best_path(support: Floats, change_cost: float) -> Ints:
    """The direction for each strip with the most support, less a cost for each change (Viterbi)."""
    totals = support.copy()
    for strip in range(1, len(totals)):
        totals[strip] += np.maximum(totals[strip - 1], totals[strip - 1].max() - change_cost)
    path: Ints = totals.argmax(axis=1)
    for strip in range(len(totals) - 2, -1, -1):
        if totals[strip, path[strip + 1]] >= totals[strip].max() - change_cost:
            path[strip] = path[strip + 1]
    return path
