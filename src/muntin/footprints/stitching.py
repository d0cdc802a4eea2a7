"""Outline a grid of any size block by block, and join the buildings that the blocks cut."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from muntin.arrays import Floats, Ints
from muntin.cores import in_order
from muntin.footprints.answers import Answers
from muntin.footprints.blending import blend
from muntin.footprints.groups import best_pairs, groups_of
from muntin.footprints.instances import evidence_width, label_buildings, outline
from muntin.footprints.tiling import Tile, Tiling
from muntin.io.crs import Geometries
from muntin.segment.manifest import Manifest

BLOCK = 2048
_HALO = 96


@dataclass(frozen=True)
class Strip:
    """The buildings that are whole once a row of blocks is done, on the grid.

    Those still to come lie below ``bottom``, or are the ``unfinished`` ones that reach it.
    """

    polygons: Geometries
    evidence: Floats
    unfinished: Geometries
    bottom: int


@dataclass(frozen=True)
class _Block:
    """``rims`` hold, along the left, top, right and bottom, the piece that goes on, or −1."""

    pieces: Geometries
    evidence: Floats
    rims: list[Ints]


def strips(
    answers: Answers, tiling: Tiling, tiles: Sequence[Tile], manifest: Manifest, threads: int
) -> Iterator[Strip]:
    """Every building once, from the top down."""
    columns_of: dict[int, set[int]] = {}
    for tile in tiles:
        left, top, right, bottom = tiling.share(tile)
        for row in range(top // BLOCK, (bottom - 1) // BLOCK + 1):
            columns_of.setdefault(row, set()).update(range(left // BLOCK, (right - 1) // BLOCK + 1))
    pieces, evidence = np.empty(0, object), np.empty((0, evidence_width(manifest)))
    above: dict[int, Ints] = {}
    for row in sorted(columns_of):
        columns = sorted(columns_of[row])
        work = functools.partial(_outline_block, answers, tiling, manifest, row)
        links = [np.empty((2, 0), np.int64)]
        beside: dict[int, Ints] = {}
        below: dict[int, Ints] = {}
        all_pieces, all_evidence = [pieces], [evidence]
        for column, block in zip(columns, in_order(work, columns, threads), strict=True):
            if block is None:
                continue
            first = sum(map(len, all_pieces))
            rims = [np.where(rim < 0, -1, rim + first) for rim in block.rims]
            for earlier, rim in ((beside.get(column - 1), rims[0]), (above.get(column), rims[1])):
                if earlier is not None:
                    links.append(_links(earlier, rim))
            beside[column], below[column] = rims[2:]
            all_pieces.append(block.pieces)
            all_evidence.append(block.evidence)
        groups = groups_of(sum(map(len, all_pieces)), *np.hstack(links))
        pieces, evidence = _joined(np.concatenate(all_pieces), np.vstack(all_evidence), groups)
        below = below if row + 1 in columns_of else {}
        is_open = np.zeros(len(pieces), bool)
        for rim in below.values():
            is_open[groups[rim[rim >= 0]]] = True
        renumbered = np.append((np.cumsum(is_open) - 1)[groups], -1)
        above = {column: renumbered[rim] for column, rim in below.items()}
        yield Strip(pieces[~is_open], evidence[~is_open], pieces[is_open], (row + 1) * BLOCK)
        pieces, evidence = pieces[is_open], evidence[is_open]


def _outline_block(
    answers: Answers, tiling: Tiling, manifest: Manifest, row: int, column: int
) -> _Block | None:
    left, top = column * BLOCK, row * BLOCK
    width, height = min(BLOCK, tiling.width - left), min(BLOCK, tiling.height - top)
    x, y = min(_HALO, left), min(_HALO, top)
    right, bottom = min(left + BLOCK + _HALO, tiling.width), min(top + BLOCK + _HALO, tiling.height)
    chances = blend(answers, tiling, (left - x, top - y, right, bottom))
    if chances is None:
        return None
    labels = label_buildings(chances, manifest)
    own = np.s_[y : y + height, x : x + width]
    found = outline(labels[own], chances[own], (left, top))
    around = np.pad(labels, 1)[y : y + height + 2, x : x + width + 2]
    rims = [
        np.where(view[0, 1:-1] == view[1, 1:-1], patches[0] - 1, -1).astype(np.int64)
        for view, patches in (
            (around.T, found.patches.T),
            (around, found.patches),
            (around.T[::-1], found.patches.T[::-1]),
            (around[::-1], found.patches[::-1]),
        )
    ]
    return _Block(found.polygons, found.evidence, rims)


def _links(first: Ints, second: Ints) -> Ints:
    """Each piece goes on in the one it faces most, so a stray pixel cannot join two houses."""
    facing = np.stack([first, second])[:, (first >= 0) & (second >= 0)]
    return best_pairs(*np.unique(facing, axis=1, return_counts=True))


def _joined(pieces: Geometries, evidence: Floats, groups: Ints) -> tuple[Geometries, Floats]:
    order = np.argsort(groups, kind="stable")
    _, starts, counts = np.unique(groups[order], return_index=True, return_counts=True)
    whole = pieces[order[starts]]
    for group in np.flatnonzero(counts > 1):
        whole[group] = shapely.union_all(pieces[order[starts[group] :][: counts[group]]])
    return whole, np.add.reduceat(evidence[order], starts)
