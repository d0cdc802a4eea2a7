"""Rows and columns of boxes, and the choice of those that make up a facade's grid."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from statistics import median
from typing import Literal

from muntin.records.geometry import Box

MIDDLE = attrgetter("middle")
_SAME_LINE_IOU = 0.5


class Line:
    """Boxes that take up about the same stretch of one axis: a row or a column."""

    __slots__ = ("boxes", "end", "length", "middle", "start")

    def __init__(self, start: float, end: float, boxes: Sequence[Box]) -> None:
        self.start, self.end, self.boxes = start, end, boxes
        self.middle, self.length = (start + end) / 2, end - start

    def overlap(self, start: float, end: float) -> float:
        """The length shared with a stretch; the gap to it if negative."""
        return min(self.end, end) - max(self.start, start)

    def share(self, start: float, end: float) -> float:
        """The overlap with a stretch, over the shorter of the two; 0 if they lie apart."""
        if end <= self.start or self.end <= start:
            return 0
        return self.overlap(start, end) / max(min(self.length, end - start), 1e-9)


@dataclass(slots=True)
class _Draft:
    start: float
    end: float
    boxes: list[Box]


def line_up(boxes: Iterable[Box], axis: Literal[0, 1]) -> list[Line]:
    """Group boxes into columns (axis 0) or rows (axis 1), in order along the axis."""
    drafts: list[_Draft] = []
    within_reach: list[_Draft] = []
    for box in sorted(boxes, key=lambda box: (box[axis] + box[axis + 2], box)):
        start, end = box[axis], box[axis + 2]
        # Boxes come in the order of their middles, so a line that ends before this one's is done.
        within_reach = [draft for draft in within_reach if 2 * draft.end >= start + end]
        best, best_iou = None, _SAME_LINE_IOU
        for draft in within_reach:
            shared = min(draft.end, end) - max(draft.start, start)
            iou = shared / max(draft.end - draft.start + end - start - shared, 1e-9)
            if iou > best_iou:
                best, best_iou = draft, iou
        if best is None:
            drafts.append(_Draft(start, end, [box]))
            within_reach.append(drafts[-1])
        else:
            best.boxes.append(box)
            best.start += (start - best.start) / len(best.boxes)
            best.end += (end - best.end) / len(best.boxes)
    lines = [
        Line(
            median([box[axis] for box in draft.boxes]),
            median([box[axis + 2] for box in draft.boxes]),
            draft.boxes,
        )
        for draft in drafts
    ]
    return sorted(lines, key=MIDDLE)


def strongest(
    lines: Sequence[Line],
    weight: Callable[[Line], float],
    may_follow: Callable[[Line, Line], bool],
) -> list[Line]:
    """Of lines in order, the heaviest choice in which each may follow the one before."""
    totals: list[float] = []
    best_so_far: list[float] = []
    before: list[int] = []
    for index, line in enumerate(lines):
        total, previous = 0.0, -1
        for other in reversed(range(index)):
            if best_so_far[other] <= total:
                break
            if totals[other] > total and may_follow(lines[other], line):
                total, previous = totals[other], other
        totals.append(total + weight(line))
        best_so_far.append(max([totals[-1], *best_so_far[-1:]]))
        before.append(previous)
    chosen = []
    index = totals.index(best_so_far[-1]) if lines else -1
    while index >= 0:
        chosen.append(lines[index])
        index = before[index]
    return chosen[::-1]


def weighted_median(values_and_weights: Iterable[tuple[float, float]]) -> float | None:
    """The value that has half of the weight on each side."""
    pairs = sorted(values_and_weights)
    remaining = sum(weight for _, weight in pairs) / 2
    for value, weight in pairs:
        remaining -= weight
        if remaining <= 0:
            return value
    return None
