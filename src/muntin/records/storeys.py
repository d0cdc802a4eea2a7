"""Which rows of openings are a facade's floors, and where one floor meets the next."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from muntin.records.alignment import MIDDLE, Line, line_up, strongest, weighted_median
from muntin.records.geometry import Box

# All in storey heights.
_LEAST_SPACING = 0.62  # stair windows lie at 0.5 from their neighbours
_TRANSOM_GAP = 0.1
_USUAL_WINDOW_HEIGHT = 0.55
# A slab lies nearer to the window heads below it than to the sills above.
_SLAB_ABOVE_HEADS = 0.4


@dataclass(frozen=True)
class Storeys:
    """Rows that are floors, from the top down, and the height of a usual storey."""

    rows: Sequence[Line]
    pitch: float
    is_pitch_measured: bool

    def row_of(self, box: Box) -> int | None:
        """The row that an opening goes with; ``None`` if it lies between two or spans them."""
        _, top, _, bottom = box
        middle = (top + bottom) / 2
        below = bisect(self.rows, middle, key=MIDDLE)
        near = range(max(below - 2, 0), min(below + 2, len(self.rows)))
        level = [index for index in near if self.rows[index].share(top, bottom) > 0.5]
        if level:
            return level[0] if len(level) == 1 else None
        if below in (0, len(self.rows)):
            return max(below - 1, 0)
        upper, lower = self.rows[below - 1], self.rows[below]
        if any(self._is_transom(box, other) for other in lower.boxes):
            return below
        way_down = (middle - upper.middle) / (lower.middle - upper.middle)
        return None if 0.35 < way_down < 0.65 else below - (way_down < 0.5)

    def _is_transom(self, box: Box, below: Box) -> bool:
        is_over = min(box[2], below[2]) > max(box[0], below[0])
        is_lower = box[3] - box[1] < 0.6 * (below[3] - below[1])
        return is_over and is_lower and below[1] - box[3] < _TRANSOM_GAP * self.pitch

    def levels(self, members: Sequence[Sequence[Box]], top: float, bottom: float) -> list[float]:
        """The edges of all floors from the top down, given each row's openings.

        A stretch of wall with room for a whole storey, such as one behind trees, is a floor too.
        """
        levels = [top]
        for index, (upper, lower) in enumerate(pairwise(self.rows)):
            sill = max([upper.end, *(box[3] for box in members[index])])
            head = min([lower.start, *(box[1] for box in members[index + 1])])
            if head < sill:
                sill, head = upper.end, lower.start
            blank = self._blank_floors(head - sill, upper.length)
            wall = head - sill - blank * self.pitch
            first = sill + (1 - _SLAB_ABOVE_HEADS) * wall
            levels += [first + step * self.pitch for step in range(blank + 1)]
        sill = max([self.rows[-1].end, *(box[3] for box in members[-1])])
        blank = self._blank_floors(bottom - sill, self.rows[-1].length)
        levels += [bottom - step * self.pitch for step in range(blank, 0, -1)]
        return sorted(min(max(level, top), bottom) for level in [*levels, bottom])

    def _blank_floors(self, gap: float, window_height: float) -> int:
        if not self.is_pitch_measured:
            return 0
        usual_gap = max(self.pitch - window_height, 0)
        room = max(math.floor((gap - usual_gap / 2) / self.pitch), 0)
        return room if room < len(self.rows) else 0


def storeys_of(openings: Sequence[Box], columns: Sequence[Line], ground: float) -> Storeys:
    """Choose the rows that hold the most openings and lie a storey apart.

    Low windows just above the ``ground`` light a cellar, and go with the floor above.
    """
    height = weighted_median((box[3] - box[1], box[2] - box[0]) for box in openings) or 1.0
    measured = _measured_pitch(columns)
    pitch = measured or height / _USUAL_WINDOW_HEIGHT

    def weight(row: Line) -> float:
        return sum(box[2] - box[0] for box in row.boxes) * math.sqrt(min(row.length, height))

    def may_follow(upper: Line, lower: Line) -> bool:
        gap = -upper.overlap(lower.start, lower.end)
        shorter, taller = sorted((upper.length, lower.length))
        if gap < -0.2 * shorter or (gap < _TRANSOM_GAP * pitch and shorter < 0.5 * taller):
            return False
        return lower.middle - upper.middle >= _LEAST_SPACING * pitch

    rows = strongest(line_up(openings, 1), weight, may_follow)
    if len(rows) > 1 and rows[-1].length < 0.6 * height and ground - rows[-2].end < 0.9 * pitch:
        rows.pop()
    return Storeys(rows, pitch, bool(measured))


def _measured_pitch(columns: Sequence[Line]) -> float | None:
    """The usual step between like openings above each other, which stair windows keep too."""
    steps = []
    for column in columns:
        boxes = sorted(column.boxes, key=lambda box: box[1])
        for index, upper in enumerate(boxes):
            for lower in boxes[index + 1 : index + 4]:
                shorter, taller = sorted((upper[3] - upper[1], lower[3] - lower[1]))
                if lower[1] >= upper[3] and shorter > 0.6 * taller:
                    step = (lower[1] + lower[3] - upper[1] - upper[3]) / 2
                    # Small windows can be many of their heights apart, but say little.
                    if step < 4 * taller:
                        steps.append((step, shorter * column.length))
                    break
    return weighted_median(steps)
