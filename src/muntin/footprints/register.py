"""Compare found buildings with a register of known ones.

The network often fails to outline a roof that it sees, or to part houses that touch. So where
outlines differ, its chances decide: the change is clear, doubtful, or none.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from muntin.arrays import Bools, Floats, Ints
from muntin.footprints.differences import are_seen, links_of, middles, parts_beyond, seams
from muntin.footprints.instances import CORE, ROOF
from muntin.footprints.misfit import MAX_SHIFT_M, Misfit, grown, misfit_of, moved
from muntin.io.crs import Geometries

STATUSES = ("unchanged", "changed", "new", "missing", "split", "merged", "not seen")
_LEAST_CHANGE_M2, _CHANGE_SHARE, _SURE_CHANGE_M2 = 6.0, 0.06, 40.0
_DOUBTFUL_SHARE = 0.2
_GONE, _LIKELY, _BUILT = 0.05, 0.5, 0.6  # The mean chance of a roof over a place.
_CLEAR_WALL, _FAINT_WALL = 0.1, 0.8  # Shares for ``_dips``.

Chances = Callable[[Geometries], Floats]
"""For each shape, the mean of each band of ``chances_of`` within it, from 0 to 1."""


@dataclass(frozen=True)
class Comparison:
    """A status for each building on both sides.

    Attributes:
        is_doubtful: For each known building, whether the signs of its change are weak.
        links: Pairs of a known and a found building, as two rows of indices.
        added_m2: For each known building, the area built beyond the slack; NaN without a link.
        roof: For each known building without a link, the mean chance of a roof there.
    """

    known: list[str]
    found: list[str]
    is_doubtful: Bools
    links: Ints
    added_m2: Floats
    removed_m2: Floats
    roof: Floats
    misfit: Misfit


def compare(
    known: Geometries,
    found: Geometries,
    seen: Geometries,
    chances: Chances,
    *,
    min_area_m2: float = 0.0,
) -> Comparison:
    """Compare valid polygons in ground metres, allowing for the imagery's shift and for eaves.

    Args:
        seen: Pieces that do not overlap, and together are what the imagery shows.
        min_area_m2: The size under which buildings were not looked for.
    """
    near = np.unique(shapely.STRtree(known).query(grown(seen, MAX_SHIFT_M))[1])
    near = near[shapely.area(known[near]) > 0]
    misfit = misfit_of(known[near], found)
    site = _Site(moved(known[near], misfit.shifts), found, seen, chances, misfit)
    statuses, measures = np.full(len(known), "not seen", object), np.full((3, len(known)), np.nan)
    is_doubtful = np.zeros(len(known), bool)
    statuses[near], is_doubtful[near], measures[:, near] = site.judged(min_area_m2)
    links = np.stack([near[site.links[0]], site.links[1]])
    of_found = np.full(len(found), "new", object)
    for status in ("not seen", "unchanged", "changed", "merged", "split"):
        of_found[links[1, statuses[links[0]] == status]] = status
    added_m2, removed_m2, roof = np.where(statuses == "not seen", np.nan, measures)
    return Comparison(
        statuses.tolist(), of_found.tolist(), is_doubtful, links, added_m2, removed_m2, roof, misfit
    )


class _Site:
    """Known buildings, moved to where the imagery has them. Answers are for each of those."""

    def __init__(
        self,
        known: Geometries,
        found: Geometries,
        seen: Geometries,
        chances: Chances,
        misfit: Misfit,
    ) -> None:
        self._known, self._found, self._seen, self._chances = known, found, seen, chances
        self._outward_m = misfit.slack_m + max(misfit.overhang_m, 0)
        self._inward_m = misfit.slack_m + max(-misfit.overhang_m, 0)
        self.links = links_of(known, found)
        self._partners = np.bincount(self.links[0], minlength=len(known))

    def judged(self, min_area_m2: float) -> tuple[NDArray[np.str_], Bools, list[Floats]]:
        """Statuses; which are doubtful; and added area, removed area and the chance of a roof."""
        areas_m2, is_linked = shapely.area(self._known), self._partners > 0
        is_seen = are_seen(self._known, self._seen) & (is_linked | (areas_m2 >= min_area_m2))
        roof, is_lost = np.full(len(areas_m2), np.nan), is_seen & ~is_linked
        roof[is_lost] = self._chances(middles(self._known[is_lost]))[:, ROOF]
        (surely_added, added), (surely_removed, removed) = self._added_m2(), self._removed_m2()
        least_m2 = np.clip(areas_m2 * _CHANGE_SHARE, _LEAST_CHANGE_M2, _SURE_CHANGE_M2)
        has_grown, has_shrunk = surely_added > least_m2, surely_removed > least_m2
        may_differ = np.maximum(added, removed) > np.maximum(least_m2, areas_m2 * _DOUBTFUL_SHARE)
        is_in_parts = self._partners > shapely.get_num_geometries(self._known)
        clear = {
            "not seen": ~is_seen,
            "missing": roof < _GONE,
            "split": is_in_parts & (has_shrunk | self._are_parted()),
            "merged": self._are_bridged(has_grown),
            "changed": has_grown | has_shrunk,
        }
        doubtful = {
            "missing": is_lost & ~(roof >= _LIKELY),
            "split": is_in_parts,
            "merged": self._are_joined(),
            "changed": may_differ,
        }
        statuses = np.select(
            [*clear.values(), *doubtful.values()], [*clear, *doubtful], "unchanged"
        )
        is_doubtful = (statuses != "unchanged") & ~np.any(list(clear.values()), axis=0)
        return statuses, is_doubtful, [*np.where(is_linked, [added, removed], np.nan), roof]

    def _added_m2(self) -> tuple[Floats, Floats]:
        """The roof that adjoins a building, and that no other accounts for: the sure, and all."""
        linked, count = np.unique(self.links[1]), len(self._found)
        parts, owners = parts_beyond(self._found[linked], self._known, self._outward_m)
        is_sure = self._chances(parts)[:, ROOF] > _BUILT
        part, row = shapely.STRtree(self._known).query(parts, "dwithin", self._outward_m * 1.01)
        is_own = np.isin(row * count + linked[owners[part]], self.links[0] * count + self.links[1])
        areas = shapely.area(parts)[part] * is_own
        return self._summed(row, areas * is_sure[part]), self._summed(row, areas)

    def _removed_m2(self) -> tuple[Floats, Floats]:
        """The area that is open ground now: surely, and probably."""
        linked = np.flatnonzero(self._partners)
        parts, owners = parts_beyond(self._known[linked], self._found, self._inward_m)
        roof, rows = self._chances(parts)[:, ROOF], linked[owners]
        areas = shapely.area(parts) * are_seen(parts, self._seen)
        return self._summed(rows, areas * (roof < _GONE)), self._summed(
            rows, areas * (roof < _LIKELY)
        )

    def _are_parted(self) -> Bools:
        """Found as several, with a clear gap or wall between them."""
        rows, is_dip = self._dips(self._found, self._known, self.links[::-1], _CLEAR_WALL)
        return self._among(rows[2, is_dip])

    def _are_joined(self) -> Bools:
        """Found as one with neighbours, with no sign of a wall between any two of them."""
        rows, is_dip = self._dips(self._known, self._found, self.links, _FAINT_WALL)
        return self._among(rows[:2, ~np.isin(rows[2], rows[2, is_dip])])

    def _are_bridged(self, has_grown: Bools) -> Bools:
        """Found as one with a neighbour, and both have grown."""
        known, found = self.links[:, has_grown[self.links[0]]]
        return self._among(known[np.bincount(found)[found] > 1])

    def _dips(
        self, parts: Geometries, wholes: Geometries, links: Ints, share: float
    ) -> tuple[Ints, Bools]:
        """The rows of ``seams``, and where a core's chance falls below a share of the parts'."""
        rows, strips = seams(parts, wholes, links, 3 * max(self._outward_m, self._inward_m))
        shapes = np.concatenate([strips, *parts[rows[:2]]])
        on_seam, *on_parts = self._chances(shapes)[:, CORE].reshape(3, -1)
        return rows, on_seam < share * np.minimum(*on_parts)

    def _summed(self, rows: Ints, values: Floats) -> Floats:
        return np.asarray(np.bincount(rows, values, len(self._known)), np.float64)

    def _among(self, rows: Ints) -> Bools:
        return np.isin(np.arange(len(self._known)), rows)
