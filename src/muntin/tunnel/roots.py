"""Where the ground's movement along a wall has its peaks and inflection points.

Importing SciPy, or even NumPy, would take longer than all the rest of ``muntin wall``.
"""

import functools
import itertools
from collections.abc import Callable, Sequence

from muntin.tunnel.case import MAX_TUNNELS
from muntin.tunnel.ground import Trough, movement

_MOST_STEPS = 100


class Scan:
    """A wall sampled at even intervals. Stages of the drives share their tunnels' samples."""

    def __init__(self, length: float, cells: int) -> None:
        places = self._places = [length * step / cells for step in range(cells + 1)]

        @functools.lru_cache(MAX_TUNNELS + 8)
        def sampled(trough: Trough) -> dict[str, Sequence[float]]:
            _, slopes, curvatures, _ = zip(*map(trough.at, places), strict=True)
            return {"slope": slopes, "curvature": curvatures}

        self._sampled = sampled

    def peaks_and_inflections(self, troughs: Sequence[Trough]) -> tuple[list[float], list[float]]:
        """Where the slope of the summed settlement changes its sign, and where the curvature."""
        return self._roots(troughs, "slope"), self._roots(troughs, "curvature")

    def _roots(self, troughs: Sequence[Trough], quantity: str) -> list[float]:
        sums = map(sum, zip(*(self._sampled(each)[quantity] for each in troughs), strict=True))
        signs = [(s, value > 0) for s, value in zip(self._places, sums, strict=True) if value]
        return [
            root(lambda s: getattr(movement(troughs, s), quantity), before, after)
            for (before, was), (after, now) in itertools.pairwise(signs)
            if was != now
        ]


def root(function: Callable[[float], float], first: float, last: float) -> float:
    """Where a function changes its sign, by the Illinois method; ``last`` if it does not."""
    at_first, at_last = function(first), function(last)
    for _ in range(_MOST_STEPS):
        if not at_last or (at_first > 0) == (at_last > 0) or abs(last - first) < 1e-10:
            break
        between = last - (last - first) * (at_last / (at_last - at_first))
        at_between = function(between)
        if (at_between > 0) == (at_last > 0):
            at_first /= 2
        else:
            first, at_first = last, at_last
        last, at_last = between, at_between
    return last
