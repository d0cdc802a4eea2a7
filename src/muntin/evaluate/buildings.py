"""Building F1 and pixel IoU, as Bulatitskiy et al. (2019) and SpaceNet count them."""

import itertools
from dataclasses import astuple, dataclass

import numpy as np
import shapely

from muntin.arrays import Bools, Ints
from muntin.evaluate.pixels import fraction
from muntin.io.crs import Geometries

SIZES_M2 = (0, 25, 100, 400, np.inf)
SATELLITE_FROM_M = 0.45


@dataclass(frozen=True)
class Tally:
    """Counts and areas that add up over scenes. A score of nothing is ``None``."""

    hits: int = 0
    false_finds: int = 0
    misses: int = 0
    shared_area: float = 0.0
    either_area: float = 0.0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def precision(self) -> float | None:
        """The share of finds that are buildings."""
        return fraction(self.hits, self.hits + self.false_finds)

    @property
    def recall(self) -> float | None:
        """The share of buildings that were found."""
        return fraction(self.hits, self.hits + self.misses)

    @property
    def f1(self) -> float | None:
        """The harmonic mean of precision and recall."""
        return fraction(2 * self.hits, 2 * self.hits + self.false_finds + self.misses)

    @property
    def pixel_iou(self) -> float | None:
        """Jaccard's index of all built area, whichever building it belongs to."""
        return fraction(self.shared_area, self.either_area)


def match(truth: Geometries, found: Geometries) -> Ints:
    """For each find, the true building that it alone matches at an IoU above 0.5, or −1."""
    finds, trues = shapely.STRtree(truth).query(found, predicate="intersects")
    shared = shapely.area(shapely.intersection(found[finds], truth[trues]))
    either = shapely.area(found[finds]) + shapely.area(truth[trues]) - shared
    is_close = shared > either / 2
    best_first = np.argsort(-shared[is_close] / either[is_close], kind="stable")
    partners, taken = np.full(len(found), -1), set()
    for find, true in zip(finds[is_close][best_first], trues[is_close][best_first], strict=True):
        if partners[find] < 0 and true not in taken:
            partners[find] = true
            taken.add(true)
    return partners


def tally(truth: Geometries, found: Geometries) -> Tally:
    """Score valid polygons in one plane."""
    hits = int((match(truth, found) >= 0).sum())
    true_parts, found_parts = (_dissolved(polygons) for polygons in (truth, found))
    finds, trues = shapely.STRtree(true_parts).query(found_parts, predicate="intersects")
    shared = float(shapely.area(shapely.intersection(found_parts[finds], true_parts[trues])).sum())
    either = float(shapely.area(true_parts).sum() + shapely.area(found_parts).sum()) - shared
    return Tally(hits, len(found) - hits, len(truth) - hits, shared, either)


def tally_by_size(truth: Geometries, found: Geometries) -> dict[str, Tally]:
    """Scores for each range of ``SIZES_M2``. A hit counts at its true building's size."""
    true_m2, found_m2, partners = shapely.area(truth), shapely.area(found), match(truth, found)
    found_m2[partners >= 0] = true_m2[partners[partners >= 0]]
    return {
        f"{low} to {high} m²" if high < np.inf else f"over {low} m²": tally(
            truth[(low <= true_m2) & (true_m2 < high)], found[(low <= found_m2) & (found_m2 < high)]
        )
        for low, high in itertools.pairwise(SIZES_M2)
    }


def is_counted(polygons: Geometries, source_pixel_m: float) -> Bools:
    """The paper's rule, for polygons in metres: over 2 × 1 m, or 4 × 4 m in a satellite's pixels.

    The sides are those of the smallest rectangle around a polygon.
    """
    least_m = (4, 4) if source_pixel_m >= SATELLITE_FROM_M else (1, 2)
    rims = shapely.get_exterior_ring(shapely.oriented_envelope(polygons))
    corners = [shapely.get_point(rims, index) for index in range(3)]
    sides = np.sort([shapely.distance(*pair) for pair in itertools.pairwise(corners)], axis=0)
    return np.asarray((sides[0] > least_m[0]) & (sides[1] > least_m[1]))


def _dissolved(polygons: Geometries) -> Geometries:
    parts: Geometries = shapely.get_parts(shapely.union_all(polygons))
    return parts
