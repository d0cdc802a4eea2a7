"""The straight walls that explain an outline best. All lengths are in metres.

An outline is cut where the squared distance to the walls, integrated along it, plus a price for
each wall is least. A wall along or across the building's direction is cheaper than an oblique
one, but one oblique wall is cheaper than a staircase.
"""

import math

import numpy as np

from muntin.arrays import Floats, Ints
from muntin.compiled import compiled

NORMAL_X, NORMAL_Y, OFFSET, LENGTH, KIND, START_X, START_Y, STRETCH, SHEAR = range(9)
"""The columns of a table of walls. A wall's points p have normal · p = offset.

The last two are its outline's central moments xx − yy and 2 xy.
"""
ALONG, ACROSS, OBLIQUE = range(3)

_PRICE = 4.5
_OBLIQUE_PRICE = 3.4
_OBLIQUE_PRICE_A_METRE = 0.1
_OBLIQUE_STRICTNESS = 1.5  # A wall that is really oblique is straight; a rounded corner is not.
_CHORD_IN_DETAILS, _MOST_CHORDS = 8, 4096
_BELL = np.exp(-((np.arange(18) / 6) ** 2) / 2)  # How a chord votes for the degrees near its own.
_LONGEST_WALL = 2000  # In cuts, so that time does not grow with the square of a long line.


@compiled
def fit_walls(points: Floats, direction: float, detail: float) -> Floats:
    """The walls of a line. ``detail`` is about the smallest jog kept; a NaN direction frees all."""
    cuts, sums = _cuts_and_sums(points, detail / 2)
    price = _PRICE * detail**3
    cos, sin = math.cos(direction), math.sin(direction)
    best = np.full((len(cuts), 3), np.inf)
    came_from = np.zeros((len(cuts), 3), np.int64)
    best[0] = 0
    for end in range(1, len(cuts)):
        for start in range(end - 1, max(end - _LONGEST_WALL, -1), -1):
            length, xx, xy, yy = _spread(sums, start, end)
            least = (xx + yy) / 2 - math.sqrt((xx - yy) ** 2 / 4 + xy**2)
            before = min(best[start, ALONG], best[start, ACROSS], best[start, OBLIQUE])
            so_far = min(best[end, ALONG], best[end, ACROSS], best[end, OBLIQUE])
            oblique = _OBLIQUE_PRICE * price + _OBLIQUE_PRICE_A_METRE * detail**2 * length
            if before + least > so_far + oblique + price:
                break  # A longer wall would fit even worse.
            along = sin * sin * xx - 2 * sin * cos * xy + cos * cos * yy
            costs = (
                min(best[start, ACROSS], best[start, OBLIQUE]) + along + price,
                min(best[start, ALONG], best[start, OBLIQUE]) + xx + yy - along + price,
                before + least * _OBLIQUE_STRICTNESS + oblique,
            )
            for kind in range(3):
                if costs[kind] < best[end, kind]:
                    best[end, kind], came_from[end, kind] = costs[kind], start

    walls = np.empty((len(cuts), SHEAR + 1))
    row, end, following = len(cuts), len(cuts) - 1, OBLIQUE
    while end:
        kind = OBLIQUE
        for other in range(OBLIQUE):
            if other != following and best[end, other] < best[end, kind]:
                kind = other
        start = came_from[end, kind]
        length, xx, xy, yy = _spread(sums, start, end)
        angle = math.atan2(2 * xy, xx - yy) / 2 if kind == OBLIQUE else direction + kind * np.pi / 2
        x = (sums[end, 1] - sums[start, 1]) / length + points[0, 0]
        y = (sums[end, 2] - sums[start, 2]) / length + points[0, 1]
        row -= 1
        wall = walls[row]
        wall[NORMAL_X], wall[NORMAL_Y] = -math.sin(angle), math.cos(angle)
        wall[OFFSET], wall[LENGTH], wall[KIND] = (
            wall[NORMAL_X] * x + wall[NORMAL_Y] * y,
            length,
            kind,
        )
        wall[START_X], wall[START_Y] = points[cuts[start], 0], points[cuts[start], 1]
        wall[STRETCH], wall[SHEAR] = xx - yy, 2 * xy
        end, following = start, kind
    return walls[row:]


@compiled
def survey(ring: Floats) -> tuple[Floats, float]:
    """A closed ring restarted at a corner, and its radius if it is a circle, else 0."""
    sums = _cuts_and_sums(ring, np.inf)[1]
    x, y = ring[0, 0] + sums[-1, 1] / sums[-1, 0], ring[0, 1] + sums[-1, 2] / sums[-1, 0]
    count, corner, farthest, nearest = len(ring) - 1, 0, 0.0, np.inf
    for index in range(count):
        nearest = min(nearest, _distance(x, y, ring, index))
        reach = math.hypot(ring[index, 0] - x, ring[index, 1] - y)
        if reach > farthest + 1e-6:  # Rounding must not choose among a box's four corners.
            corner, farthest = index, reach
    restarted = np.empty_like(ring)
    for index in range(count + 1):
        restarted[index, 0] = ring[(corner + index) % count, 0]
        restarted[index, 1] = ring[(corner + index) % count, 1]
    return restarted, farthest if nearest > 0.88 * farthest else 0.0


@compiled
def main_direction(ring: Floats, detail: float) -> tuple[float, float]:
    """The direction that most walls run along or across, and how firmly they fix it.

    All square walls are fitted together: fitted alone, each would lean with its rounded corners.
    """
    guess = _commonest_direction(ring, detail)
    stretch, shear = 1e-12 * math.cos(2 * guess), 1e-12 * math.sin(2 * guess)
    for wall in fit_walls(ring, guess, detail):
        sign = (wall[KIND] == ALONG) - (wall[KIND] == ACROSS) * 1.0
        stretch, shear = stretch + sign * wall[STRETCH], shear + sign * wall[SHEAR]
    return math.atan2(shear, stretch) / 2 % (np.pi / 2), math.hypot(stretch, shear)


@compiled
def _commonest_direction(ring: Floats, detail: float) -> float:
    """Within a right angle, to a degree: that of chords long enough to span the pixels' steps."""
    reached = np.zeros(len(ring))
    for side in range(1, len(ring)):
        dx, dy = ring[side, 0] - ring[side - 1, 0], ring[side, 1] - ring[side - 1, 1]
        reached[side] = reached[side - 1] + max(math.sqrt(dx * dx + dy * dy), 1e-9)
    count = min(max(int(2 * reached[-1] / detail), 8), _MOST_CHORDS)
    points, side = np.empty((count, 2)), 0
    for index in range(count):
        along = index * reached[-1] / count
        while reached[side + 1] < along:
            side += 1
        share = (along - reached[side]) / (reached[side + 1] - reached[side])
        for axis in range(2):
            points[index, axis] = (1 - share) * ring[side, axis] + share * ring[side + 1, axis]
    votes, span = np.zeros(90), min(2 * _CHORD_IN_DETAILS, count // 8)
    for index in range(count):
        start, end = points[index - span], points[index]
        angle = math.atan2(end[1] - start[1], end[0] - start[0])
        votes[round(math.degrees(angle)) % 90] += 1
    best, most = 0, 0.0
    for degree in range(90):
        support = 0.0
        for off in range(1 - len(_BELL), len(_BELL)):
            support += _BELL[abs(off)] * votes[(degree + off) % 90]
        if support > most:
            best, most = degree, support
    return math.radians(best)


@compiled
def corners_of(walls: Floats, is_closed: bool, detail: float, reach: float) -> Floats:
    """Where each wall meets the one before, within ``reach`` of the cut between them."""
    corners = np.empty((2 * len(walls) + 1, 2))
    count = 0
    for index in range(0 if is_closed else 1, len(walls)):
        before, wall = walls[index - 1], walls[index]
        cut_x, cut_y = wall[START_X], wall[START_Y]
        x, y = crossing(before, wall)
        if not math.hypot(x - cut_x, y - cut_y) <= reach:
            (x, y), other = foot(wall, cut_x, cut_y), foot(before, cut_x, cut_y)
            if math.hypot(x - other[0], y - other[1]) > detail:
                corners[count, 0], corners[count, 1] = other
                count += 1
            elif wall[KIND] == OBLIQUE:
                x, y = other
        corners[count, 0], corners[count, 1] = x, y
        count += 1
    if is_closed:
        corners[count, 0], corners[count, 1] = corners[0, 0], corners[0, 1]
    return corners[: count + is_closed]


@compiled
def crossing(first: Floats, second: Floats) -> tuple[float, float]:
    """Where two walls' lines cross; NaN if they are parallel."""
    sine = first[NORMAL_X] * second[NORMAL_Y] - first[NORMAL_Y] * second[NORMAL_X]
    if abs(sine) < 1e-3:
        return np.nan, np.nan
    x = first[OFFSET] * second[NORMAL_Y] - second[OFFSET] * first[NORMAL_Y]
    y = second[OFFSET] * first[NORMAL_X] - first[OFFSET] * second[NORMAL_X]
    return x / sine, y / sine


@compiled
def foot(wall: Floats, x: float, y: float) -> tuple[float, float]:
    """The point of a wall's line nearest to (x, y)."""
    away = wall[NORMAL_X] * x + wall[NORMAL_Y] * y - wall[OFFSET]
    return x - away * wall[NORMAL_X], y - away * wall[NORMAL_Y]


@compiled
def stays_near(first: Floats, second: Floats, limit: float) -> bool:
    """Whether each line's corners and side midpoints lie within ``limit`` of the other line."""
    for points, line in ((first, second), (second, first)):
        side = 0
        for half in range(2 * len(points) - 1):
            x = (points[half // 2, 0] + points[(half + 1) // 2, 0]) / 2
            y = (points[half // 2, 1] + points[(half + 1) // 2, 1]) / 2
            tried = 0
            while _distance(x, y, line, side) > limit:
                side, tried = (side + 1) % (len(line) - 1), tried + 1
                if tried == len(line):
                    return False
    return True


@compiled
def _distance(x: float, y: float, line: Floats, side: int) -> float:
    x, y = x - line[side, 0], y - line[side, 1]
    dx, dy = line[side + 1, 0] - line[side, 0], line[side + 1, 1] - line[side, 1]
    share = min(max((x * dx + y * dy) / (dx * dx + dy * dy + 1e-30), 0.0), 1.0)
    return math.sqrt((x - share * dx) ** 2 + (y - share * dy) ** 2)


@compiled
def _cuts_and_sums(points: Floats, spacing: float) -> tuple[Ints, Floats]:
    """Corners about ``spacing`` apart, and the integrals of 1, x, y, x², xy, y² up to each."""
    cuts, sums = np.zeros(len(points), np.int64), np.zeros((len(points) + 1, 6))
    count = 1
    for index in range(1, len(points)):
        dx, dy = points[index, 0] - points[index - 1, 0], points[index, 1] - points[index - 1, 1]
        x, y = points[index, 0] - dx / 2 - points[0, 0], points[index, 1] - dy / 2 - points[0, 1]
        length = max(math.sqrt(dx * dx + dy * dy), 1e-9)
        means = (1.0, x, y, x * x + dx * dx / 12, x * y + dx * dy / 12, y * y + dy * dy / 12)
        for moment in range(6):
            sums[count, moment] += length * means[moment]
        ahead = np.inf
        if index + 1 < len(points):
            ahead = math.hypot(
                points[index + 1, 0] - points[index, 0], points[index + 1, 1] - points[index, 1]
            )
        if max(sums[count, 0] - sums[count - 1, 0], ahead) >= spacing:
            cuts[count] = index
            count += 1
            for moment in range(6):
                sums[count, moment] = sums[count - 1, moment]
    return cuts[:count], sums[:count]


@compiled
def _spread(sums: Floats, start: int, end: int) -> tuple[float, float, float, float]:
    """Length and central second moments between two cuts."""
    length = max(sums[end, 0] - sums[start, 0], 1e-12)
    x, y = sums[end, 1] - sums[start, 1], sums[end, 2] - sums[start, 2]
    mean_x, mean_y = x / length, y / length
    return (
        length,
        sums[end, 3] - sums[start, 3] - x * mean_x,
        sums[end, 4] - sums[start, 4] - x * mean_y,
        sums[end, 5] - sums[start, 5] - y * mean_y,
    )
